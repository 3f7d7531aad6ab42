"""The shapes of gaps and their groups in requests and answers."""

from rest_framework import serializers

from lineage.analysis.report import Json
from review.gaps.closing import How
from review.gaps.remedies import Action
from review.inventory.gaps_api import CostedGapSerializer
from review.web.api import Comment, Id, Serializer


class StateQuery(Serializer):
    state = serializers.ChoiceField(["open", "closed"], default="open", help_text="An accepted gap is still open.")


class GapAccepted(Serializer):
    by = serializers.CharField()
    reason = serializers.CharField()
    at = serializers.DateTimeField()


class GapClosed(Serializer):
    how = serializers.ChoiceField([how.value for how in How])
    at = serializers.DateTimeField()
    reason = serializers.CharField()
    by = serializers.CharField(allow_blank=True, help_text="Who added or confirmed the edge, or gave the hint.")
    relationship = serializers.IntegerField(allow_null=True)
    hint = serializers.IntegerField(allow_null=True)


class ListedGap(CostedGapSerializer):
    accepted = GapAccepted(allow_null=True)
    closed = GapClosed(allow_null=True)


class HiddenByGaps(Serializer):
    datasets = serializers.IntegerField(help_text="Those that the gaps cover, and all downstream of them.")
    assets = serializers.IntegerField()
    whole_jobs = serializers.IntegerField(help_text="The jobs with a gap that no one dataset bounds.")
    tagged_datasets = serializers.IntegerField(help_text="Those from which tagged data goes into the gaps.")
    tags = serializers.ListField(child=serializers.CharField())


class GapRemedy(Serializer):
    action = serializers.ChoiceField([action.value for action in Action])
    label = serializers.CharField()  # type: ignore[assignment]
    advice = serializers.CharField()
    page = serializers.CharField(allow_blank=True, help_text="Where it is done.")


class GapGroup(Serializer):
    id = serializers.CharField(help_text="Its gaps are at /gaps/?group=.")
    title = serializers.CharField()
    code = serializers.CharField()
    cause = serializers.CharField()
    subject = serializers.CharField(allow_blank=True)
    dataset_id = serializers.IntegerField(allow_null=True, help_text="The subject, if it is a dataset.")
    gaps = serializers.IntegerField()
    accepted = serializers.IntegerField(help_text="How many of those gaps are accepted.")
    jobs = serializers.IntegerField()
    gap = serializers.IntegerField(help_text="A gap with this cause, for which a hint can be given.")
    hides = HiddenByGaps()
    remedies = GapRemedy(many=True, help_text="The best is first.")


class ChosenGaps(Serializer):
    group = serializers.CharField(max_length=64, required=False)
    gaps = serializers.ListField(child=Id(), allow_empty=False, max_length=100_000, required=False)
    reason = Comment()

    def validate(self, attrs: Json) -> Json:
        if ("group" in attrs) == ("gaps" in attrs):
            raise serializers.ValidationError("Give either `group` or `gaps`.")
        return attrs


class Accepting(ChosenGaps):
    reason = Comment(required=True)


class ChangedGaps(Serializer):
    gaps = serializers.IntegerField(help_text="How many were changed.")
