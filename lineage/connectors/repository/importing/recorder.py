"""Records the lineage of one job of an import, unless it is stored already."""

from lineage import models, store
from lineage.analysis.report import Endpoint
from lineage.connectors.repository.importing.entries import Entries
from lineage.connectors.repository.importing.names import StoredNames
from lineage.connectors.repository.importing.outlines import Found
from lineage.ingest.jobs.refresh import UNREADABLE, Outcome
from lineage.models import ImportedJob, Job, Origin
from lineage.store import real_names, takeover
from lineage.store.datasets import add_endpoints
from lineage.store.drafts import ends_of
from lineage.store.identity import Names
from lineage.store.text import storable
from lineage.store.withdrawing import keep_reporters


class Recorder:
    def __init__(self, stored: models.Repository, names: StoredNames, entries: Entries) -> None:
        self._stored, self._names, self._entries = stored, names, entries

    def record(self, job: Job, found: Found, before: ImportedJob | None) -> Outcome:
        entries, command = self._entries.of(found), {"ScriptLocation": storable(found.result.job.script)}
        if not job.source_id or job.deleted_at:  # the definition of one that a scan has only listed is the scan's
            definition = {"Name": job.name, "Command": command, "Import": self._stored.place}
            Job.objects.filter(pk=job.pk).update(definition=definition, source=None, fingerprint="")
        origin = (
            Origin.DECLARED if job.kind in (Job.Kind.DMS, Job.Kind.FIREHOSE, Job.Kind.QUICKSIGHT) else Origin.STATIC
        )
        current = dict(job.analyses.filter(origin=origin, current=True).values_list("key", "inputs"))
        due = [entry for entry in entries if current.get(entry.key) != entry.provenance.inputs]
        outcome = Outcome()
        if failed := [entry.report for entry in entries if entry.report.failed]:
            outcome.failure = next((gap.reason for gap in failed[-1].gaps), UNREADABLE)
        if due:
            if before and not before.job.source_id:
                reports = [entry.report for entry in entries]
                add_endpoints({job: {end for report in reports for end in ends_of(report)}}, {}, None)
                symbols = {*before.repository.symbols.values()} - self._names.in_use
                takeover.hand_over(before, job, entries, symbols)
            recorded = store.record_all(job, due, origin)
            outcome.reasons, outcome.reports = ["it changed" if current else "new"], [one.report for one in entries]
            outcome.proposed, outcome.retired = {*recorded.proposed}, {*recorded.retired}
        if not failed and (retired := keep_reporters(job, origin, [entry.key for entry in entries])):
            outcome.reasons = outcome.reasons or ["arguments no longer in use"]
            outcome.retired.update(retired)
        return outcome

    def connect(self, found: Found, job: Job) -> None:
        """A scanned job shows which real datasets the repository's other jobs mean by its symbolic names."""
        outline, stored = found.outline, self._stored
        ends = {(Endpoint(self._names.of(name)), False) for name in outline.reads}
        ends |= {(Endpoint(self._names.of(name)), True) for name in outline.writes}
        names = Names.of((end for end, _ in ends), stored.account, stored.region, job)
        for number, unsaved in enumerate(names.unsaved(), 1):  # no other job uses it, yet it rules out a wrong pair
            unsaved.pk = -number
        uses = {(names[end], writes) for end, writes in ends}
        real = real_names.real_datasets(uses, takeover.uses_of(job), self._names.in_use)
        real_names.join({old: new for old, new in real.items() if old.pk > 0})
