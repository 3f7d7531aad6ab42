"""The API that checks the jobs of a repository together."""

from collections import Counter

from django.db.models import Q
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage.analysis import VERSION
from lineage.analysis.report import Json
from lineage.graph.comparison.request import answer
from lineage.ingest import scans
from lineage.models import NO_ACCOUNT, ImportedJob, Job
from review.check.api import REPORT_MEGABYTES, AccountAndRegion, CheckApi, CheckResult
from review.web.api import AccountId, Serializer, validated
from review.web.large_body import LargeBodyApi

MOST_JOBS = 5000


def _texts(max_length: int, **options: object) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(max_length=max_length), **options)  # type: ignore[arg-type]


class PlaceRequest(Serializer):
    jobs = _texts(4096, help_text="The names of the repository's jobs.")
    account = AccountId(required=False)
    region = serializers.CharField(max_length=64, required=False)


class PlaceAnswer(AccountAndRegion):
    analyser = serializers.IntegerField(help_text="The version of the server's analyser.")
    unscanned = _texts(255, help_text="Services whose readers may be missing.")
    hints = serializers.ListField(child=serializers.DictField(), help_text="Those that hold in its account and Region.")


class ProposedJob(Serializer):
    kind = serializers.CharField(max_length=32, help_text="The job's kind, or `table` for a table's definition.")
    report = serializers.DictField(help_text="As for one job. That of a deleted job has only its name.")
    before = serializers.DictField(required=False, help_text="The report to compare with, if not the deployed one.")
    arguments = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField(allow_blank=True, trim_whitespace=False)),
        default=dict,
        help_text="Without `before`, the values of those that columns are computed with. They are not stored.",
    )
    uses = serializers.ListField(child=serializers.DictField(), default=list, help_text="Inputs that have no edge.")
    edited = serializers.BooleanField(default=True, help_text="False if only its inputs have changed.")
    adapted = serializers.ListField(child=serializers.DictField(), required=False, help_text="Inputs with edited code.")
    files = _texts(64, default=list, help_text="Without `before`, the SHA-256 of its files.")
    script = serializers.CharField(
        max_length=1024, default="", allow_blank=True, help_text="Its file name, if the job's name is generated."
    )


class OtherJob(Serializer):
    kind = serializers.CharField(max_length=32)
    name = serializers.CharField(max_length=4096)
    datasets = _texts(4096)
    script = serializers.CharField(max_length=1024, default="", allow_blank=True)


class RepositoryRequest(AccountAndRegion):
    jobs = serializers.ListField(child=ProposedJob(), max_length=MOST_JOBS)
    others = serializers.ListField(
        child=OtherJob(), max_length=MOST_JOBS, default=list, help_text="Unchanged jobs whose datasets have symbols."
    )


class JobResult(CheckResult):
    kind = serializers.CharField()
    unscanned = None  # type: ignore[assignment]


class RepositoryResult(Serializer):
    jobs = JobResult(many=True)


class Place(CheckApi, LargeBodyApi):
    @extend_schema(request=PlaceRequest, responses=PlaceAnswer)
    def post(self, request: Request) -> Response:
        """The account and Region in which most of a repository's jobs are deployed. Stores nothing."""
        given = validated(PlaceRequest, self.document(REPORT_MEGABYTES))
        narrowed: Json = {key: given[key] for key in ("account", "region") if key in given}
        imported = ImportedJob.objects.filter(outline__name__in=given["jobs"][:500]).values("job")
        named = Q(name__among=given["jobs"]) | Q(pk__in=imported)
        jobs = Job.objects.within(self.user.scope).filter(named, deleted_at=None, **narrowed)
        counts = Counter(jobs.values_list("account", "region"))
        places = {place for place, count in counts.items() if count == max(counts.values())} or self.places(narrowed)
        if len(places) > 1:
            choices = "; ".join(" ".join(place) for place in sorted(places)[:5])
            raise ValidationError(
                f"The repository may be deployed in several places ({choices}): give the account and Region."
            )
        account, region = (
            places.pop() if places else (narrowed.get("account", NO_ACCOUNT), narrowed.get("region", "us-east-1"))
        )
        self.in_scope(place := {"account": account, "region": region})
        unscanned = [*map(str, scans.unscanned(self.user.scope))]
        return Response(place | {"analyser": VERSION, "unscanned": unscanned, "hints": self.hints(place)})


class CheckRepository(CheckApi, LargeBodyApi):
    @extend_schema(request=RepositoryRequest, responses=RepositoryResult)
    def post(self, request: Request) -> Response:
        """Judges new versions of several jobs in the graph that they make together. Stores nothing."""
        given = validated(RepositoryRequest, self.document(REPORT_MEGABYTES))
        account, region = self.in_scope(given)
        return Response({"jobs": answer(given, account=account, region=region, scope=self.user.scope)})
