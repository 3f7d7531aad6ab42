"""Stores the files that an analysis read, and compares them with those of earlier analyses."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from lineage.analysis.redaction import REDACTED
from lineage.analysis.report import Quote, Report
from lineage.analysis.sandbox import SourceFile
from lineage.models import Access, Analysis, Artefact, File, Job, origins_where, rules_of
from lineage.store.folders import paths_around
from lineage.store.text import storable


@dataclass(frozen=True, slots=True)
class FileChange:
    """A file's text before and after. A new file has no text before, and one that is no longer read has none after."""

    uri: str
    before: str
    after: str


def attach_files(row: Analysis, report: Report, sources: Sequence[SourceFile], borrowed: Collection[str] = ()) -> None:
    texts = {file.sha256: file.text for file in sources}
    known = set(Artefact.objects.filter(sha256__among=texts).values_list("sha256", flat=True)) if texts else set()
    new = [Artefact(sha256=sha256, text=storable(texts[sha256])) for sha256 in sorted(texts.keys() - known)]
    Artefact.objects.bulk_create(new, batch_size=50, ignore_conflicts=True)
    # One job may show a value to be a secret where another, with the same file, did not.
    reduced = {file.sha256 for file in sources if file.is_excerpt}
    again = [sha256 for sha256 in sorted(known - reduced) if REDACTED in texts[sha256]]
    for artefact in Artefact.objects.filter(sha256__among=again).order_by("pk") if again else ():
        if texts[artefact.sha256].count(REDACTED) > artefact.text.count(REDACTED):
            Artefact.objects.filter(pk=artefact.pk).update(text=storable(texts[artefact.sha256]))
    # Jobs and argument sets that share a configuration file each keep the names that they use.
    shared = Artefact.objects.filter(sha256__among=reduced).values_list("sha256", "text") if reduced else ()
    excerpts = {sha256: text for sha256, first in shared if (text := storable(texts[sha256])) != first}
    own = {storable(file.uri): file.sha256 for file in sources}
    files = [
        File(analysis=row, uri=uri, artefact_id=sha256, excerpt=excerpts.get(sha256, ""), borrowed=uri in borrowed)
        for uri, sha256 in own.items()
    ]

    # A schema learned from another job cites that job's code. Only its own account gets to see the whole file.
    cited = {item.file for edge in report.edges for item in edge.evidence if isinstance(item, Quote)}
    if foreign := storable(sorted(cited - own.keys())):
        accesses = row.job.accesses.filter(key=row.key) if rules_of(row.origin).reads_definition else row.job.accesses
        used = paths_around(set(accesses.values_list("dataset__name", flat=True)))
        writers = Access.objects.filter(dataset__name__among=used, writes=True, job__account=row.job.account)
        others = File.objects.filter(analysis__job__in=writers.values("job"), analysis__current=True, borrowed=False)
        latest = dict(others.filter(uri__in=foreign[:500]).order_by("analysis").values_list("uri", "artefact"))
        files += (File(analysis=row, uri=uri, artefact_id=sha256, borrowed=True) for uri, sha256 in latest.items())
    File.objects.bulk_create(files)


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
