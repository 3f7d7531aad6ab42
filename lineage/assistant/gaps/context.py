"""Gathers a gap's context from the store: its code, parameters and schemas, and what the analyser already knows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from django.db.models import Q
from django.db.models.functions import Length, Substr

from lineage import store
from lineage.analysis.bundle import s3_uri
from lineage.analysis.gap_codes import Cause, GapCode
from lineage.analysis.naming import prefix_of
from lineage.analysis.report import Endpoint, Evidence, Parameter, Quote
from lineage.analysis.sandbox import SourceFile
from lineage.assistant.gaps.direction import READ, WRITE, direction
from lineage.assistant.gaps.excerpt import LINE_CHARACTERS, Excerpt, Line, excerpt_of, mentions, places
from lineage.assistant.gaps.support import ColumnSupport, column_support, words_in
from lineage.models import Category, Column, Dataset, Gap, Job, Origin, Status
from lineage.store.identity import identify, prefixes, stored
from lineage.store.report_json import evidence_from_json

# A library that is not among the job's files is unavailable, yet the call to it may show what goes where.
# Likewise, the code that takes a value from the data shows which column it takes.
ANSWERABLE = (
    Q(cause__in=[Cause.CODE, Cause.UNREADABLE])
    | Q(code=GapCode.MISSING_MODULE)
    | (Q(code=GapCode.DATA_VALUE) & ~Q(target_column=""))
)
MAX_DATASETS, MAX_PARAMETERS = 24, 20
_NEW_TABLE = re.compile(r"""\b(?:saveAsTable|writeTo)\(\s*["'](\w+\.\w+)["']\s*[,)]""")
_S3_PATH = re.compile(r"s3[an]?://[\w.-]+/[\w./=*-]*")


@dataclass(frozen=True, slots=True)
class OfferedDataset:
    """A dataset that the model may choose."""

    end: Endpoint
    columns: tuple[str, ...] = field(compare=False)
    spellings: tuple[str, ...] = field(compare=False)
    """The ways in which code may name it."""

    @property
    def name(self) -> str:
        return f"{self.end.dataset} in {self.end.account}" if self.end.account else self.end.dataset

    def column(self, name: str) -> Endpoint:
        return replace(self.end, column=name)

    def is_named_in(self, text: str) -> bool:
        return any(mentions(_one_scheme(text), spelling) for spelling in self.spellings)


@dataclass(frozen=True, slots=True)
class GapContext:
    gap: Gap
    files: tuple[SourceFile, ...]
    excerpt: Excerpt
    parameters: dict[str, str]
    datasets: dict[Endpoint, OfferedDataset]
    """What the job is known to use, and what else its code names."""
    target: OfferedDataset | None
    sources: tuple[Endpoint, ...]
    """The datasets or columns that go into the gap. Empty where the analyser cannot tell."""
    static: frozenset[tuple[Endpoint, Endpoint]]
    """The analyser's table and value edges."""
    reads: frozenset[Endpoint]
    written: dict[Endpoint, tuple[str, ...]]
    """Each dataset that the analyser saw written, with the columns that it saw there."""
    end_of: Callable[[Dataset], Endpoint]

    def may_go_in(self, column: Endpoint) -> bool:
        """Where the analyser knows which of a dataset's columns go into a target's gap, no other can."""
        known = {end.column for end in self.sources if end.without_column == column.without_column}
        return not self.target or not known or None in known or column.column in known

    def may_flow(self, source: OfferedDataset, target: OfferedDataset) -> bool:
        """A write that the analyser saw has its own edges. Its gap may hide what goes into it, or an unseen read."""
        if self.gap.target:
            is_unseen = source.end not in self.reads and source.end not in self.written
            goes_in = source != target and any(end.without_column == source.end for end in self.sources)
            return target == self.target and (is_unseen or goes_in) and (source.end, target.end) not in self.static
        return source != target and target.end not in self.written and not (self.sources and target.end in self.reads)

    def support(self, target: OfferedDataset) -> ColumnSupport:
        sources = [one for one in self.datasets.values() if one.end in self.reads or self.reading(one)]
        outputs = {*target.columns, *self.written.get(target.end, ()), self.gap.target_column} - {""}
        return column_support(
            self.files, frozenset(name for one in sources for name in one.columns), frozenset(outputs)
        )

    def reading(self, dataset: OfferedDataset) -> tuple[Evidence, ...]:
        """Returns the evidence that a line reads the dataset, if one may."""
        return self._naming(dataset, READ)

    def writing(self, dataset: OfferedDataset) -> tuple[Evidence, ...]:
        """Returns the evidence that a line writes the dataset. For the gap's target, the analyser has given it."""
        if dataset == self.target:
            return tuple(item for item in evidence_from_json(self.gap.evidence) if isinstance(item, Quote))
        return self._naming(dataset, WRITE)

    def _naming(self, dataset: OfferedDataset, wanted: str) -> tuple[Evidence, ...]:
        """A line names the dataset or a parameter that holds it. One that plainly does what is wanted is best."""
        names: dict[str, tuple[Parameter, ...]] = dict.fromkeys(dataset.spellings, ())
        for name, value in self.parameters.items():
            if dataset.is_named_in(value):
                names |= dict.fromkeys(_spellings(name), (Parameter(name, value),))
        found: dict[str | None, tuple[Evidence, ...]] = {}
        for line in self.excerpt.values():
            code = _one_scheme(line.code[:LINE_CHARACTERS])
            for name, through in names.items():
                if places(code, name) and (through or not name.isidentifier() or self._quotes(line, name)):
                    found.setdefault(direction(code[: places(code, name)[-1]]), (line.quote(), *through))
        other = WRITE if wanted == READ else READ
        return found.get(wanted) or (() if other in found else found.get(None, ()))

    def _quotes(self, line: Line, name: str) -> bool:
        """A variable that is named after a table is not the table."""
        words = words_in(line.file, next(file.text for file in self.files if file.uri == line.file))
        return any(
            word.quoted and word.text == name.lower() for word, its in words.items() if its.number == line.number
        )


def context_of(gap: Gap, size: int) -> GapContext:
    """`size` is the room for code, in bytes. Files and arguments were redacted before they were stored."""
    job, analysis = gap.job, gap.analysis
    visibility = store.Visibility([job.account])  # the job's readers see what the model says

    def node_of(dataset: Dataset) -> Dataset:
        return visibility.node(dataset) or dataset

    def end_of(dataset: Dataset, column: str = "") -> Endpoint:
        return node_of(dataset).endpoint(job, column)

    rows = analysis.files.filter(borrowed=False).order_by("pk").select_related("artefact")
    files = tuple(SourceFile(row.uri, row.artefact_id, row.text) for row in rows)
    cited = [item for item in evidence_from_json(gap.evidence) if isinstance(item, Quote)]
    texts = {file.uri: file.text for file in files}
    excerpt = excerpt_of(texts, cited, [gap.target_column], size)
    code = "\n".join(line.code for line in excerpt.values())
    used = sorted(name for name in analysis.arguments if any(mentions(code, one) for one in _spellings(name)))
    parameters = {name: analysis.arguments[name][:200] for name in used[:MAX_PARAMETERS]}

    accesses = list(job.accesses.filter(origin=Origin.STATIC, current=True).select_related("dataset__merged_into"))
    written = {
        end_of(access.dataset): tuple(name.lower() for name, _ in access.columns)
        for access in accesses
        if access.writes
    }
    edges = job.relationships.filter(origin=Origin.STATIC, category__in=[Category.TABLE, Category.VALUE], unseen=False)
    static = frozenset(
        (end_of(edge.source, edge.source_column), end_of(edge.target, edge.target_column))
        for edge in edges.exclude(status=Status.RETIRED).select_related("source__merged_into", "target__merged_into")
    )
    may_hide_datasets = not gap.target or not gap.sources or gap.code == GapCode.MISSING_MODULE
    named = _named_in("\n".join([code, *parameters.values()]), job) if may_hide_datasets else []
    nodes = [*map(node_of, [*(access.dataset for access in accesses), *named])]
    datasets = {known.end: known for known in _described(nodes, job)}
    going_in = Dataset.objects.filter(pk__among=[end["dataset_id"] for end in gap.sources])
    given = {dataset.pk: dataset for dataset in going_in.select_related("merged_into")}
    return GapContext(
        gap,
        files,
        excerpt,
        parameters,
        dict(sorted(datasets.items(), key=lambda item: item[1].name)),
        datasets.get(end_of(gap.target)) if gap.target else None,
        tuple(
            end_of(given[it["dataset_id"]], it.get("column") or "") for it in gap.sources if it["dataset_id"] in given
        ),
        static,
        frozenset(end_of(access.dataset) for access in accesses if not access.writes),
        written,
        end_of,
    )


def _one_scheme(text: str) -> str:
    return re.sub(r"s3[an]://", "s3://", text)


def _spellings(parameter: str) -> set[str]:
    return {bare := parameter.lstrip("-"), bare.replace("-", "_")}


def _named_in(text: str, job: Job) -> list[Dataset]:
    """Returns the catalog's tables whose database and name are in the text, the tables that it makes, and its paths."""
    words = {*re.findall(r"\w+", text.lower()), *re.findall(r"[\w-]+", text.lower())}
    listed = Dataset.objects.filter(account=job.account, region=job.region, catalogued=True, missing_at=None)
    tables = listed.filter(database__among=words).alias(table=Substr("name", Length("database") + 2))
    found = list(tables.filter(table__among=words).order_by("name")[:MAX_DATASETS])
    for name in sorted(set(_NEW_TABLE.findall(text)))[:MAX_DATASETS]:
        draft = identify(Endpoint(name.lower()), job.account, job.region)
        found.append(stored([draft.key]).get(draft.key, draft))
    # A path that goes on with a variable is only the start of a name.
    paths = {it[0] for it in _S3_PATH.finditer(text) if not re.match(r"""[${%]|["']\s*\+""", text[it.end() :][:9])}
    for path in sorted(paths)[:MAX_DATASETS]:
        table = listed.filter(location__among=prefixes(s3_uri(path))).order_by(Length("location")).last()
        draft = identify(Endpoint(prefix_of(path)), job.account, job.region)
        found.append(table or stored([draft.key]).get(draft.key, draft))
    return found[:MAX_DATASETS]


def _described(nodes: list[Dataset], job: Job) -> Iterable[OfferedDataset]:
    for node in {node.key: node for node in nodes if node.kind != Dataset.Kind.PLACEHOLDER}.values():
        names = node.all_names() if node.pk else [node]
        spellings = [
            spelling
            for one in names
            for spelling in (one.name.removeprefix(f"{one.database}."), one.location)
            if spelling
        ]
        yield OfferedDataset(node.endpoint(job), _columns(node, job), tuple(spellings))


def _columns(node: Dataset, job: Job) -> tuple[str, ...]:
    """Returns the catalog's columns, or else those that its writer shows, or else those that this job uses."""
    listed = Column.objects.filter(dataset=node.pk or 0, dataset__account=job.account, position__isnull=False)
    listed = listed.order_by("position")
    if names := tuple(listed.values_list("name", flat=True)):
        return names
    if node.kind == Dataset.Kind.PATH and (table := store.written_schema(node.name, reader=job, scope=[job.account])):
        return tuple(name.lower() for name, _ in table.columns if name)
    ids = [node.pk or 0, node.merged_into_id or 0]
    read = job.relationships.live().filter(source__in=ids, origin=Origin.STATIC).exclude(source_column="")
    return tuple(sorted(set(read.values_list("source_column", flat=True))))
