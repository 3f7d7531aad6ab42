"""The jobs of gaps.yaml go through the analyser, the store, the model and verification, as a customer's do."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from django.conf import settings

from lineage.analysis.report import Edge
from lineage.assistant.gaps import queue
from lineage.assistant.gaps.asking import ask_about
from lineage.assistant.gaps.context import context_of
from lineage.assistant.replies import ask_all
from tests.assistant.jobs import analysed

DATA = yaml.safe_load(Path(__file__).with_name("gaps.yaml").read_text())
TABLES = {name: columns.split(", ") for name, columns in DATA["tables"].items()}
JOBS_AT_ONCE = 5


@dataclass
class Tally:
    """Edges are (job, source, target). `true` holds those that the analyser did not find."""

    gaps: int = 0
    prompts: int = 0
    true: set = field(default_factory=set)
    stated: set = field(default_factory=set)
    verified: set = field(default_factory=set)
    dropped: Counter = field(default_factory=Counter)
    errors: Counter = field(default_factory=Counter)


def true_edges(truth):
    for target, columns in truth.items():
        yield from ((source, target) for source in columns["from"])
        for column in columns.keys() - {"from"}:
            for name in columns[column]:
                [source] = [name] if "." in name else [f"{t}.{name}" for t in columns["from"] if name in TABLES[t]]
                yield source, f"{target}.{column}"


def measure(model):
    """A few jobs at a time: enough for the server to batch, and for a run that is cut short to have shown something."""
    tally, jobs = Tally(), list(DATA["jobs"].items())
    for start in range(0, len(jobs), JOBS_AT_ONCE):
        cases = [
            case for name, given in jobs[start : start + JOBS_AT_ONCE] for case in _cases(name, given, model, tally)
        ]
        for finding in ask_about(cases, lambda prompts: ask_all(model, prompts, settings.HEADWATER_MODEL_SECONDS)):
            tally.gaps += bool(finding.asked)
            tally.prompts += finding.asked
            tally.dropped += finding.dropped
            tally.errors.update(map(str, finding.errors))
            for one in finding.statements:
                tally.stated.add(edge := (finding.context.gap.job.name, str(one.source), str(one.target)))
                tally.verified |= {edge} if isinstance(one.outcome, Edge) else set()
                verdict = "kept" if isinstance(one.outcome, Edge) else f"dropped: {one.outcome}"
                print(
                    f"{edge[0]}: {one.source} > {one.target} is {'true' if edge in tally.true else 'false'}, {verdict}"
                )
    return tally


def _cases(name, given, model, tally):
    job = analysed(given["code"], name, TABLES, given.get("language", "python"), given.get("arguments"))
    cases = [context_of(gap, queue.room_for_code(model)) for gap in queue.waiting(job.gaps.order_by("pk"))]
    if cases:
        static = {(str(source), str(target)) for source, target in cases[0].static}
        tally.true |= {(name, *edge) for edge in set(true_edges(given["truth"])) - static}
    return cases


def report(tally):
    print(f"\nGaps: {tally.gaps} asked about, in {tally.prompts} prompts, with {len(tally.true)} true edges")
    for stage, edges in {"before verification": tally.stated, "after verification": tally.verified}.items():
        right = len(edges & tally.true)
        print(f"  {stage}: precision {share(right, len(edges))}, recall {share(right, len(tally.true))}")
    for fault, count in (tally.dropped + tally.errors).most_common():
        print(f"  dropped {count}: {fault}")


def share(part, whole):
    return f"{part}/{whole} ({part / whole:.0%})" if whole else "0/0"
