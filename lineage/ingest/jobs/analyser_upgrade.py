"""Keeps verdicts across an upgrade, by analysing the job's earlier code again with the new analyser.

Fingerprints of two versions cannot be compared. With the earlier code's fingerprints made anew, an edge keeps its
verdict exactly when its own code has not changed, even if the job was edited at the time of the upgrade.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple, cast

from lineage.analysis import bundle, sandbox
from lineage.analysis.bundle import Lookups, Unavailable
from lineage.analysis.files import ARCHIVES, CODE
from lineage.analysis.redaction import REDACTED, redact_value
from lineage.ingest.jobs.argument_keys import Variant
from lineage.ingest.jobs.lookups import JobLookups
from lineage.models import Analysis, Claim, Job, Origin, Revision, Verdict
from lineage.store.digests import digester
from lineage.store.fingerprint_upgrade import Replay
from lineage.stored_files import stored_content

EARLIER_VERSIONS = 10
"""How many earlier versions of a job's code keep their verdicts, in case the job is rolled back after an upgrade."""


def analyses_by_other_versions(job: Job, version: int, with_history: bool) -> list[Analysis]:
    """The analyses of other versions that the job's claims rest on, and with history those of its past verdicts."""
    theirs = {"relationship__job": job, "origin": Origin.STATIC}
    others = job.analyses.filter(origin=Origin.STATIC, inputs__has_key="analyser").exclude(inputs__analyser=version)
    found = [*others.filter(pk__in=Claim.objects.filter(**theirs).values("analysis"))]
    if with_history:
        decided = Revision.objects.filter(**theirs).exclude(verdict=Verdict.PENDING).values("analysis")
        past = others.filter(pk__in=decided).exclude(pk__among=[one.pk for one in found])
        found += past.order_by("-pk")[:EARLIER_VERSIONS]
    return found


class _Argument(NamedTuple):
    """An argument as one of the current argument sets has it."""

    value: str | None
    """None if it is withheld."""
    digest: str
    dated: bool


class Replayer:
    def __init__(
        self,
        variants: Sequence[Variant],
        lookups: JobLookups,
        analyse: Callable[[bundle.Job, Lookups], sandbox.Analysis],
    ) -> None:
        """The store keeps few arguments' values and only redacted files, so today's serve where they are the same."""
        self._variants, self._lookups, self._analyse = {one.key: one for one in variants}, lookups, analyse
        self._digest = cache(digester())
        self._known: dict[tuple[str, str], _Argument] = {}
        for variant in variants:
            for spelling, argument in self._spellings(variant).items():
                self._known.setdefault(spelling, argument)

    def replay(self, analysis: Analysis) -> Replay:
        variant = self._variants.get(analysis.key) or next(iter(self._variants.values()))
        own, arguments, exact = self._spellings(variant), {}, True
        for name, stored in analysis.arguments.items():
            digest = analysis.digests.get(name, "")
            value = None if stored == REDACTED else stored
            dated = name in analysis.inputs.get("dated", ())
            same = own.get((name, digest)) or self._known.get((name, digest))
            arguments[name] = same or _Argument(value, digest, dated)
            exact &= same is not None and same.digest == digest
        script = next((asked.arguments[0] for asked in analysis.asked() if asked.method == "read"), variant.job.script)
        job = replace(
            variant.job,
            script=script,
            arguments={name: one.value for name, one in arguments.items() if one.value is not None},
            dated=tuple(name for name, one in arguments.items() if one.dated),
            withheld=tuple(name for name, one in arguments.items() if one.value is None),
        )
        then = _EarlierLookups(analysis, self._lookups, {script: variant.job.script})
        report = self._analyse(job, cast(Lookups, then)).report
        digests = {name: one.digest for name, one in arguments.items()}
        return Replay(analysis, report, digests, exact and then.exact)

    def _spellings(self, variant: Variant) -> dict[tuple[str, str], _Argument]:
        """Each argument by its name and each digest that it may have been stored with.

        Version 0.1 redacted a value before it stored it, so only the digest of what was left is known.
        """
        job, found = variant.job, {}
        for name in (*job.arguments, *job.withheld):
            value = job.arguments.get(name)
            digest = variant.given.get(name) or self._digest(REDACTED if value is None else value)
            redacted = map(self._digest, (REDACTED, redact_value(name, value or REDACTED)))
            for spelling in (digest, *redacted):
                found[name, spelling] = _Argument(value, digest, name in job.dated)
        return found


class _EarlierLookups:
    """`Lookups` that give today's answers, but the stored text of each file that has changed."""

    def __init__(self, analysis: Analysis, today: JobLookups, moved: Mapping[str, str]) -> None:
        self._analysis, self._today, self._moved = analysis, today, moved
        self._digests = {(one.method, one.arguments): one.digest for one in analysis.asked()}
        self._hashes = {one.arguments[0]: one.digest for one in analysis.asked() if one.method == "read"}
        self.exact = True

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def ask(*arguments: Any) -> Any:
            found = sandbox.answer(self._today, method, arguments)
            self.exact &= self._digests.get((method, arguments)) in (None, sandbox.digest(found))
            if isinstance(found, Unavailable):
                raise found
            return found

        return ask

    def read(self, uri: str, limit: int) -> bytes:
        if uri not in self._hashes:  # the earlier version did not ask for it
            return self._today.read(uri, limit)
        for place in dict.fromkeys((uri, self._moved.get(uri, uri))):
            found = sandbox.answer(self._today, "read", (place, limit))
            if sandbox.digest(found) == self._hashes[uri]:
                return self._today.read(place, limit)
        self.exact = False
        if uri in self._today.outside and uri not in self._moved and not uri.lower().endswith((*CODE, *ARCHIVES)):
            raise Unavailable(self._today.outside[uri])  # today's analysis goes without these settings too
        if (content := stored_content(self._texts, uri)) is None:
            raise Unavailable(f"{uri} could not be read then")
        return content

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {file.uri: file.text for file in self._analysis.files.filter(borrowed=False).select_related("artefact")}
