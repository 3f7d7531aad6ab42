"""Stores the files that an analysis read, and compares them with those of earlier analyses."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import Quote
from lineage.analysis.sandbox import SourceFile
from lineage.models import Access, Analysis, Artefact, File, Job, origins_where, rules_of
from lineage.store.folders import paths_around
from lineage.store.provenance import Entry
from lineage.store.text import storable


@dataclass(frozen=True, slots=True)
class FileChange:
    """A file's text before and after. A new file has no text before, and one that is no longer read has none after."""

    uri: str
    before: str
    after: str


def attach_files(analyses: Collection[tuple[Analysis, Entry]]) -> None:
    texts = _save_texts([file for _, entry in analyses for file in entry.provenance.files])
    files = []
    for row, (_, _, provenance) in analyses:
        for uri, file in {storable(file.uri): file for file in provenance.files}.items():
            # Jobs and argument sets that share a configuration file each keep the names that they use.
            own = storable(file.text) if file.is_excerpt else ""
            fields = {"excerpt": "" if own == texts.get(file.sha256) else own, "borrowed": uri in provenance.borrowed}
            files.append(File(analysis=row, uri=uri, artefact_id=file.sha256, **fields))
    File.objects.bulk_create(files, batch_size=2000)
    File.objects.bulk_create((file for row, entry in analyses for file in _cited_files(row, entry)), batch_size=2000)


def _save_texts(files: Sequence[SourceFile]) -> dict[str, str]:
    """Returns the stored texts of the files that are excerpts, by their SHA-256."""
    if not files:
        return {}
    first = {file.sha256: file.text for file in reversed(files)}
    known = set(Artefact.objects.filter(sha256__among=first).values_list("sha256", flat=True))
    new = [Artefact(sha256=sha256, text=storable(first[sha256])) for sha256 in sorted(first.keys() - known)]
    Artefact.objects.bulk_create(new, batch_size=50, ignore_conflicts=True)
    # One job may show a value to be a secret where another, with the same file, did not.
    redacted = {(file.sha256, file.text) for file in files if not file.is_excerpt and REDACTED in file.text}
    safest = dict(sorted(redacted, key=lambda one: (one[1].count(REDACTED), one)))
    for artefact in Artefact.objects.filter(sha256__among=safest).order_by("pk") if safest else ():
        if safest[artefact.sha256].count(REDACTED) > artefact.text.count(REDACTED):
            Artefact.objects.filter(pk=artefact.pk).update(text=storable(safest[artefact.sha256]))
    reduced = {file.sha256 for file in files if file.is_excerpt}
    return dict(Artefact.objects.filter(sha256__among=reduced).values_list("sha256", "text")) if reduced else {}


def _cited_files(row: Analysis, entry: Entry) -> Iterator[File]:
    """A schema learned from another job cites that job's code. Only its own account gets to see the whole file."""
    cited = {item.file for edge in entry.report.edges for item in edge.evidence if isinstance(item, Quote)}
    if foreign := storable(sorted(cited - {storable(file.uri) for file in entry.provenance.files})):
        accesses = row.job.accesses.filter(key=row.key) if rules_of(row.origin).reads_definition else row.job.accesses
        used = paths_around(set(accesses.values_list("dataset__name", flat=True)))
        writers = Access.objects.filter(dataset__name__among=used, writes=True, job__account=row.job.account)
        others = File.objects.filter(analysis__job__in=writers.values("job"), analysis__current=True, borrowed=False)
        latest = dict(others.filter(uri__in=foreign[:500]).order_by("analysis").values_list("uri", "artefact"))
        yield from (File(analysis=row, uri=uri, artefact_id=sha256, borrowed=True) for uri, sha256 in latest.items())


def code_of(analysis: Analysis) -> dict[str, str]:
    """Returns the hash of each of the job's own files, by URI."""
    return dict(analysis.files.filter(borrowed=False).values_list("uri", "artefact"))


def code_changes(job: Job, since: Analysis | None = None) -> list[FileChange]:
    """Compares the job's files with those of `since`, or else with the last version that was different."""
    read = origins_where(lambda rules: rules.reads_definition)
    analyses = job.analyses.filter(origin__in=read).defer("lookups").order_by("-current", "-pk")
    latest = (analyses.filter(key=since.key, current=True).first() if since else None) or analyses.first()
    if latest is None:
        return []
    after = code_of(latest)
    earlier = [since] if since else analyses.filter(key=latest.key, failed=False, pk__lt=latest.pk)
    before = next((code for analysis in earlier if (code := code_of(analysis)) != after), after)
    gone, new = sorted(before.keys() - after.keys()), sorted(after.keys() - before.keys())
    if len(gone) == len(new) == 1:  # each deployment may put the script under a new key
        before[new[0]] = before.pop(gone[0])
    uris = [uri for uri in sorted(before.keys() | after.keys()) if before.get(uri) != after.get(uri)]
    hashes = {code[uri] for code in (before, after) for uri in uris if uri in code}
    texts = dict(Artefact.objects.filter(sha256__among=hashes).values_list("sha256", "text"))
    return [FileChange(uri, texts.get(before.get(uri, ""), ""), texts.get(after.get(uri, ""), "")) for uri in uris]
