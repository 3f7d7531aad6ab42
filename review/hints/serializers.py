"""The shapes of hints in requests and answers."""

from collections.abc import Iterable
from typing import Any

from rest_framework import serializers

from lineage.analysis.hints import HintKind
from lineage.analysis.report import Json
from lineage.models import Hint, Job
from review.web.api import Comment, Id, Serializer

KINDS = [kind.value for kind in HintKind]
_CONTENTS = ("values", "rows", "columns", "effect", "text")


class HintColumn(Serializer):
    name = serializers.CharField(max_length=255)
    type = serializers.CharField(allow_blank=True, allow_null=True, default="")


class Columns(Serializer):
    columns = HintColumn(many=True)


class Pasted(Serializer):
    text = serializers.CharField(max_length=500_000, trim_whitespace=False)


class Remark(Serializer):
    reason = Comment()


class NewHint(Serializer):
    reason = Comment(help_text="How you know. It is shown with every edge that rests on the hint.")
    gap = Id(required=False)
    dataset = serializers.CharField(max_length=2048, required=False, help_text="A name or an id.")
    values = serializers.ListField(required=False, help_text="With `gap`. Several values mean all of them.")
    rows = serializers.ListField(child=serializers.DictField(), required=False, help_text="Of a control table.")
    columns = HintColumn(many=True, required=False)
    text = serializers.CharField(
        max_length=500_000,
        trim_whitespace=False,
        required=False,
        help_text="DDL or a header row in place of `columns`, or a header with rows in place of `rows`.",
    )
    function = serializers.CharField(max_length=255, required=False, help_text="As in `helpers.clean`.")
    effect = serializers.DictField(required=False, help_text="`keeps`, `adds`, `drops`, `renames` and `filters`.")
    scope = serializers.ChoiceField(Hint.Scope.values, required=False, help_text="The gap's offer has the default.")
    jobs = serializers.ListField(child=Id(), max_length=5000, required=False, help_text="Beside the gap's own.")

    def validate(self, attrs: Json) -> Json:
        contents = [key for key in _CONTENTS if key in attrs]
        if "gap" not in attrs and "dataset" not in attrs:
            raise serializers.ValidationError({"gap": "Give a gap or a dataset."})
        if "dataset" in attrs and contents not in (["columns"], ["text"]):
            raise serializers.ValidationError({"columns": "Give the dataset's `columns`, or else `text`."})
        if len(contents) != 1:
            raise serializers.ValidationError({"values": f"Give one of {', '.join(_CONTENTS)}."})
        is_limited = attrs.get("scope", Hint.Scope.DATASET) != Hint.Scope.DATASET or attrs.get("jobs")
        if is_limited and (contents == ["columns"] or "dataset" in attrs):
            raise serializers.ValidationError({"scope": "A dataset has the same columns for every job."})
        return attrs


class HintJob(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()


class HintSerializer(Serializer):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(KINDS)
    subject = serializers.CharField(help_text="The argument, parameter, variable, dataset or function.")
    root_cause = serializers.CharField()
    dataset_id = serializers.IntegerField(allow_null=True)
    values = serializers.ListField(child=serializers.CharField(), required=False)
    rows = serializers.ListField(child=serializers.DictField(), required=False)
    columns = HintColumn(many=True, required=False)
    effect = serializers.DictField(required=False)
    summary = serializers.CharField()
    scope = serializers.ChoiceField(Hint.Scope.values)
    account = serializers.CharField()
    region = serializers.CharField()
    limited_to = HintJob(many=True, help_text="With the scope `jobs`.")
    jobs = HintJob(many=True, help_text="Those whose lineage rests on it.")
    state = serializers.ChoiceField(Hint.State.values)
    suggested_by = serializers.CharField(allow_null=True, help_text="`run` or `model`.")
    author = serializers.CharField()
    reason = serializers.CharField()
    created_at = serializers.DateTimeField()
    ended_by = serializers.CharField()
    ended_at = serializers.DateTimeField(allow_null=True)
    contradicted = serializers.BooleanField()
    contradiction = serializers.CharField(help_text="What the catalog or a run says against it.")

    def to_representation(self, instance: Any) -> Json:
        jobs = _named(analysis.job for analysis in instance.uses)
        return {**instance.to_json(), "limited_to": _named(instance.named_jobs), "jobs": jobs}


class ChangedHint(HintSerializer):
    waiting = serializers.IntegerField(help_text="The jobs that the workers have still to analyse again.")
    notice = serializers.CharField(allow_blank=True, help_text="Names the jobs to import or scan again, if any.")


class OfferSerializer(Serializer):
    kind = serializers.CharField(allow_null=True, help_text="Null if no hint can answer the gap.")
    subject = serializers.CharField()
    column = serializers.CharField(help_text="Of a control table.")
    scope = serializers.CharField(allow_null=True, help_text="The default.")
    scopes = serializers.ListField(child=serializers.CharField())
    why = serializers.CharField(help_text="The reason for the default, or for there being no hint.")
    jobs = HintJob(many=True, help_text="Up to 200 that share the root cause.")


def _named(jobs: Iterable[Job]) -> list[Json]:
    return [{"id": job.pk, "name": job.name} for job in sorted({*jobs}, key=lambda job: job.name)]
