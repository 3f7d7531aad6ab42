"""The API that previews and runs a purge. Both are POSTs, so that the text appears in no URL or log."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import PermissionDenied
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.purging.files import StoredFile
from lineage.purging.texts import Text
from review.models import User
from review.purge import purging
from review.roles import Permission
from review.web.api import Api, Comment, Serializer
from review.web.errors import in_field


def require_every_account(user: User) -> None:
    if user.scope is not None:
        raise PermissionDenied("A purge affects every account, so only an admin of all accounts may run one.")


class PurgeSubjectSerializer(Serializer):
    text = serializers.CharField(required=False, help_text="Give this or `file`.")
    file = serializers.CharField(required=False, max_length=2000, help_text="A stored file's URI or id.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if ("text" in given) == ("file" in given):
            raise serializers.ValidationError({"file" if "file" in given else "text": "Give either a text or a file."})
        return given


class NewPurgeSerializer(PurgeSubjectSerializer):
    reason = Comment(help_text="For the audit log.")


class PurgeMatchSerializer(Serializer):
    place = serializers.CharField(help_text="A table and its column.")
    rows = serializers.IntegerField()
    jobs = serializers.ListField(child=serializers.CharField(), help_text=f"The first {purging.JOBS_NAMED}.")


class PurgePreviewSerializer(Serializer):
    rows = serializers.IntegerField()
    places = PurgeMatchSerializer(many=True)


class PurgeSerializer(PurgePreviewSerializer):
    compacted = serializers.BooleanField(help_text="If false, the database's files still hold old rows: purge again.")


class PurgeApi(Api):
    to_read = to_write = Permission.ADMINISTER

    @contextmanager
    def subject(self, given: dict[str, Any]) -> Iterator[Text | StoredFile]:
        """A refusal meanwhile names the field that gave the subject."""
        with in_field("text" if "text" in given else "file"):
            yield Text(given["text"]) if "text" in given else StoredFile(given["file"])

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        require_every_account(self.user)


class Preview(PurgeApi):
    serializer_class = PurgePreviewSerializer

    @extend_schema(request=PurgeSubjectSerializer)
    def post(self, request: Request) -> Response:
        """Where a text or a file is stored. It changes nothing."""
        given = self.body(PurgeSubjectSerializer)
        with self.subject(given) as subject:
            return self.show(purging.preview(subject))


class Purges(PurgeApi):
    serializer_class = PurgeSerializer

    @extend_schema(request=NewPurgeSerializer, responses={201: PurgeSerializer})
    def post(self, request: Request) -> Response:
        """Redacts a text or a file everywhere, history included, and keeps it from being stored again."""
        given = self.body(NewPurgeSerializer)
        with self.subject(given) as subject:
            return self.show(purging.purge(subject, self.user, given["reason"]), 201)
