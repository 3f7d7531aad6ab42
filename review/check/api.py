"""The API that describes a deployed job and its catalog, and compares a new version's report with stored lineage."""

from collections import defaultdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lineage import graph, store
from lineage.analysis import VERSION, bundle
from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import Json
from lineage.graph.comparison.matching import with_script
from lineage.ingest import scans
from lineage.ingest.jobs.lookups import stored_catalog
from lineage.models import NO_ACCOUNT, Analysis, Artefact, Dataset, File, Job, Origin
from lineage.store.hints import hints_by_name
from lineage.table_json import table_to_json
from review.roles import Permission
from review.web.api import AccountId, Api, Serializer, validated
from review.web.large_body import LargeBodyApi

REPORT_MEGABYTES = 48  # about 200,000 edges
SCRIPTED = (Job.Kind.GLUE.value, Job.Kind.EMR.value)


class AccountAndRegion(Serializer):
    account = AccountId()
    region = serializers.CharField(max_length=64)


class JobQuery(Serializer):
    name = serializers.CharField(max_length=512)
    script = serializers.CharField(max_length=1024, required=False, help_text="A file name, if no job has the name.")
    account = AccountId(required=False)
    region = serializers.CharField(max_length=64, required=False)


class ArgumentSet(Serializer):
    key = serializers.CharField(allow_blank=True, help_text="Tells the job's argument sets apart.")
    defaults = serializers.DictField(child=serializers.CharField())
    overrides = serializers.DictField(child=serializers.CharField(), help_text="A trigger's or a run's.")
    overridden = serializers.ListField(child=serializers.CharField(), help_text="Names of all overrides.")
    files = serializers.DictField(child=serializers.CharField(), help_text="Excerpts that differ between sets.")
    unfetched = serializers.DictField(child=serializers.CharField(), help_text="Why a scan did not fetch each file.")
    dated = serializers.ListField(child=serializers.CharField(), help_text="The arguments that hold a run's date.")
    withheld = serializers.ListField(child=serializers.CharField(), help_text="Those whose values are not stored.")
    outdated = serializers.BooleanField(help_text="Another version of the analyser made its stored lineage.")


class GivenFile(Serializer):
    uri = serializers.CharField(max_length=4096)
    sha256 = serializers.CharField(max_length=64)


class Deployment(AccountAndRegion):
    name = serializers.CharField()
    known = serializers.BooleanField(help_text="False for a job that is new.")
    script = serializers.CharField()
    kind = serializers.CharField(help_text="`glue` or `emr`.")
    command = serializers.CharField()
    dialect = serializers.CharField(required=False, help_text="That of a SQL script on EMR.")
    argument_sets = ArgumentSet(many=True)
    files = serializers.DictField(
        child=serializers.CharField(allow_null=True), help_text="By URI. Null where the caller may not read code."
    )
    analyser = serializers.IntegerField(help_text="The version of the server's analyser.")
    hints = serializers.ListField(child=serializers.DictField(), help_text="Those that hold in its account and Region.")


class CatalogQuery(AccountAndRegion):
    ask = serializers.ChoiceField(["databases", "tables", "table", "table_at", "connection"])
    job = serializers.CharField(max_length=512, default="", help_text="Its own writes are ignored.")
    database = serializers.CharField(max_length=255, default="")
    name = serializers.CharField(max_length=2048, default="", help_text="Of the table or connection, or the path.")
    catalog_id = serializers.CharField(max_length=255, default="")


class CatalogAnswer(Serializer):
    answer = serializers.JSONField(allow_null=True)
    unavailable = serializers.CharField(help_text="Why the scan could not see it, or empty.")


class CheckRequest(AccountAndRegion):
    kind = serializers.ChoiceField(SCRIPTED, default=Job.Kind.GLUE)
    report = serializers.DictField(help_text="As `headwater analyze` gives it, with `outputs` and fingerprints.")
    key = serializers.CharField(
        max_length=255, default=None, allow_null=True, allow_blank=True, help_text="Of the deployed argument set."
    )
    arguments = serializers.DictField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False),
        default=dict,
        help_text="The new values of those that columns are computed with. They are not stored.",
    )
    files = GivenFile(
        many=True,
        default=list,
        help_text="For an outdated set: the new version's, unless its tables differ.",
    )


class CheckResult(Serializer):
    job = serializers.CharField()
    safe = serializers.BooleanField()
    unsafe = serializers.ListField(child=serializers.CharField(), help_text="Why it is not safe.")
    unknown = serializers.ListField(child=serializers.CharField(), help_text="Why the check cannot tell.")
    known = serializers.BooleanField(help_text="Whether the job has been analysed, so that there is a comparison.")
    outdated = serializers.BooleanField(help_text="Another version of the analyser analysed it.")
    failed = serializers.BooleanField(help_text="The new version could not be read.")
    added = serializers.ListField(child=serializers.DictField())
    changed = serializers.ListField(child=serializers.DictField())
    removed = serializers.ListField(child=serializers.DictField())
    unverified = serializers.ListField(child=serializers.DictField())
    spreads = serializers.ListField(child=serializers.DictField())
    stops = serializers.ListField(child=serializers.DictField(), help_text="Tag stops whose code changes.")
    gaps = serializers.ListField(child=serializers.DictField(), help_text="Gaps that the new version adds.")
    hidden = serializers.BooleanField(help_text="Tagged data would reach a place outside the caller's accounts.")
    unnamed_source = serializers.BooleanField(help_text="It passes on data from a source whose name is not known.")
    unnamed_target = serializers.BooleanField(help_text="It breaks a dataset that may have another name here.")
    unscanned = serializers.ListField(child=serializers.CharField(), help_text="Services whose readers may be missing.")


class CheckApi(Api):
    to_write = Permission.VIEW

    def in_scope(self, place: Json) -> tuple[str, str]:
        if self.user.scope is not None and place["account"] not in self.user.scope:
            raise NotFound(f"The account {place['account']} is outside your accounts.")
        return place["account"], place["region"]

    def hints(self, place: Json) -> list[Json]:
        return [hint.to_json() for hint in hints_by_name(place["account"], place["region"], self.user.scope)]

    def places(self, narrowed: Json) -> set[tuple[str, str]]:
        """Up to two accounts and Regions in which a new job may run."""
        if len(narrowed) == 2:
            return {(narrowed["account"], narrowed["region"])}
        jobs = Job.objects.within(self.user.scope).filter(kind__in=SCRIPTED, **narrowed)
        tables = Dataset.objects.within(self.user.scope).filter(catalogued=True, **narrowed)
        of_jobs, of_tables = (rows.values_list("account", "region").distinct()[:2] for rows in (jobs, tables))
        return set(of_jobs or of_tables)


class Check(CheckApi, LargeBodyApi):
    @extend_schema(request=CheckRequest, responses=CheckResult)
    def post(self, request: Request) -> Response:
        """Compares a report on a job's new version with its stored lineage. Stores nothing."""
        given = validated(CheckRequest, self.document(REPORT_MEGABYTES))
        account, region = self.in_scope(given)
        report = store.report_from_json(given["report"])
        started = {"kind": given["kind"], "key": given["key"], "arguments": given["arguments"]}
        started["files"] = {file["uri"]: file["sha256"] for file in given["files"]}
        result = graph.check(report, account=account, region=region, scope=self.user.scope, **started)
        return Response(result.to_json() | {"unscanned": [*map(str, scans.unscanned(self.user.scope))]})


class DeployedJob(CheckApi):
    @extend_schema(parameters=[JobQuery], responses=Deployment)
    def get(self, request: Request) -> Response:
        """Where a job runs and how it is started, for analysing a new version of it."""
        query = self.query(JobQuery)
        narrowed: Json = {key: query[key] for key in ("account", "region") if key in query}
        jobs = Job.objects.within(self.user.scope).filter(kind__in=SCRIPTED, **narrowed)
        found = [*jobs.filter(name=query["name"]).order_by("pk")[:20]]
        if not found and "script" in query:
            found = [*with_script(jobs, query["script"]).filter(deleted_at=None).order_by("pk")[:20]]
        found = [job for job in found if not job.deleted_at] or found
        if len(found) > 1:
            choices = "; ".join(f"{job.name} in {job.account} {job.region}" for job in found[:5])
            raise ValidationError(f"Several jobs match ({choices}): give the job, account or Region.")
        job = self._deployed(found[0]) if found else self._new(query, narrowed)
        return Response({"analyser": VERSION, **job, "hints": self.hints(job)})

    def _deployed(self, job: Job) -> Json:
        started = bundle.Job.from_glue({"Name": job.name, **job.definition})
        dialect = {}
        if job.kind == Job.Kind.EMR:
            started = bundle.Job(job.name, job.definition.get("Script", job.name), {}, bundle.EMR)
            dialect = {"dialect": job.definition.get("Dialect", "spark")}
        analyses = [*job.analyses.filter(origin=Origin.STATIC, current=True).order_by("key")]
        rows = File.objects.filter(analysis__in=analyses, borrowed=False)
        texts = dict(Artefact.objects.filter(pk__in=rows.values("artefact")).values_list("pk", "text"))
        may_read = self.user.may(Permission.READ_CODE)
        files: dict[str, str | None] = {}
        differing = defaultdict[int, dict[str, str]](dict)
        for analysis, uri, sha256, excerpt in rows.order_by("pk").values_list("analysis", "uri", "artefact", "excerpt"):
            text = excerpt or texts[sha256]
            if files.setdefault(uri, text if may_read else None) not in (text, None):
                differing[analysis][uri] = text
        analyses = analyses or [Analysis(arguments=started.arguments)]
        sets = [_argument_set(analysis) | {"files": differing[analysis.pk]} for analysis in analyses]
        return {
            **{"name": job.name, "account": job.account, "region": job.region, "known": True, "kind": job.kind},
            **{"script": started.script, "command": started.command, "argument_sets": sets},
            **{"files": files, **dialect},
        }

    def _new(self, query: Json, narrowed: Json) -> Json:
        places = self.places(narrowed)
        if len(places) > 1:
            raise ValidationError(f"No job is named {query['name']}. If it is new, give its account and Region.")
        account, region = places.pop() if places else (narrowed.get("account", NO_ACCOUNT), "us-east-1")
        self.in_scope(place := {"account": account, "region": region})
        sets = [_argument_set(Analysis())]
        unknown = {"kind": Job.Kind.GLUE, "script": "", "command": "glueetl", "argument_sets": sets, "files": {}}
        return {"name": query["name"], **place, "known": False, **unknown}


class CatalogLookup(CheckApi):
    @extend_schema(parameters=[CatalogQuery], responses=CatalogAnswer)
    def get(self, request: Request) -> Response:
        """One of the analyser's questions about the catalog, answered as the last scan saw it."""
        query = self.query(CatalogQuery)
        account, region = self.in_scope(query)
        reader = Job.objects.filter(account=account, region=region, kind__in=SCRIPTED, name=query["job"]).first()
        catalog = stored_catalog(account, region, reader, self.user.scope)
        arguments = {
            "databases": [],
            "tables": [query["database"]],
            "table": [query["database"], query["name"], query["catalog_id"] or None],
        }.get(query["ask"], [query["name"]])
        try:
            return Response({"answer": _as_json(getattr(catalog, query["ask"])(*arguments)), "unavailable": ""})
        except bundle.Unavailable as refusal:
            return Response({"answer": None, "unavailable": str(refusal)})


def _argument_set(analysis: Analysis) -> Json:
    kept = {name: value for name, value in sorted(analysis.arguments.items()) if value != REDACTED}
    given = analysis.inputs.get("given", ())
    return {
        "key": analysis.key,
        "defaults": {name: value for name, value in kept.items() if name not in given},
        "overrides": {name: value for name, value in kept.items() if name in given},
        "overridden": list(given),
        "files": {},
        "unfetched": analysis.inputs.get("outside", {}),
        "dated": analysis.inputs.get("dated", []),
        "outdated": analysis.inputs.get("analyser", VERSION) != VERSION,
        "withheld": sorted(analysis.arguments.keys() - kept.keys()),
    }


def _as_json(answer: Any) -> Any:
    match answer:
        case list():
            return [*map(_as_json, answer)]
        case bundle.Table():
            return table_to_json(answer)
        case bundle.Connection():
            return {"name": answer.name, "url": answer.url}
    return answer
