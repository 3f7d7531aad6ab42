"""The jobs of a gaps file go through the analyser, the store, the model and verification, as a customer's do."""

import json
from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import yaml
from django.conf import settings

from lineage.analysis.report import VALUE_KINDS, Edge, Kind
from lineage.analysis.sandbox import Analyser
from lineage.assistant.client import ModelError
from lineage.assistant.gaps import queue, suggestions
from lineage.assistant.gaps.asking import ask_about
from lineage.assistant.gaps.context import context_of
from lineage.assistant.gaps.verification import Rejection
from lineage.assistant.replies import ask_all
from tests.assistant.jobs import analysed

DEVELOPMENT, HELD_OUT = (Path(__file__).with_name(name) for name in ("gaps.yaml", "held_out.yaml"))
ROOM_FOR_CODE = 6000


@dataclass
class Cases:
    """Edges are (job, source, target). `true` holds those that the analyser did not find in jobs that have a gap."""

    jobs: int = 0
    without_gap: int = 0
    contexts: list = field(default_factory=list)
    true: set = field(default_factory=set)


@dataclass
class Tally:
    prompts: int = 0
    stated: dict = field(default_factory=dict)
    """Each edge that was named, with the reason if it was dropped."""
    verified: set = field(default_factory=set)
    errors: Counter = field(default_factory=Counter)
    with_effects: list = field(default_factory=list)

    def dropped_as(self, rejection):
        return {edge for edge, outcome in self.stated.items() if outcome == rejection}


def load(file=DEVELOPMENT):
    data, cases = yaml.safe_load(file.read_text()), Cases()
    tables = {name: columns.split(", ") for name, columns in data["tables"].items()}
    for name, given in data["jobs"].items():
        language = given.get("language", "python")
        job = analysed(given["code"], name, tables, language, given.get("arguments"), given.get("files"))
        if not (gaps := job.gaps.order_by("pk")):
            cases.without_gap += 1
            continue
        cases.jobs += 1
        cases.contexts += [context_of(gap, ROOM_FOR_CODE) for gap in queue.waiting(gaps)]
        static = {(str(source), str(target)) for source, target in context_of(gaps[0], ROOM_FOR_CODE).static}
        cases.true |= {(name, *edge) for edge in set(_true_edges(given["truth"], tables)) - static}
    return cases


def _true_edges(truth, tables):
    for target, columns in truth.items():
        yield from ((source, target) for source in columns["from"])
        for column in columns.keys() - {"from"}:
            for name in columns[column]:
                [source] = [name] if "." in name else [f"{t}.{name}" for t in columns["from"] if name in tables[t]]
                yield source, f"{target}.{column}"


def measure(cases, ask):
    tally = Tally()
    for result in ask_about(cases.contexts, ask):
        tally.prompts += result.asked
        tally.with_effects += [result] if result.effects else []
        tally.errors.update(map(str, result.errors))
        for one in result.statements:
            edge = result.context.gap.job.name, str(one.source), str(one.target)
            if isinstance(one.outcome, Edge):
                tally.verified.add(edge)
            tally.stated[edge] = "" if edge in tally.verified else one.outcome
    return tally


def hinted_edges(tally):
    """Returns the suggested hints, and the edges that the analyser would add if all were accepted."""
    suggested, edges = {}, set()
    with Analyser() as analyser:
        for result in tally.with_effects:
            if trial := suggestions.tried(result, analyser):
                job, found = result.context.gap.job.name, trial.report.edges
                suggested |= {(job, call.function): draft.hint.content for call, draft in trial.drafts.items()}
                pairs = {(it.source, it.target) for it in found if it.kind in (Kind.TABLE, *VALUE_KINDS)}
                edges |= {(job, str(source), str(target)) for source, target in pairs - result.context.static}
    return suggested, edges


def asking(model):
    return lambda prompts: ask_all(model, prompts, settings.HEADWATER_MODEL_SECONDS)


def recording(model, file):
    """Asks the model, and keeps its answers beside the gaps file, so that the checks can be measured without it."""
    kept = {}

    def ask(prompts):
        answers = asking(model)(prompts)
        kept.update((_key(prompt), it) for prompt, it in zip(prompts, answers, strict=True) if isinstance(it, dict))
        rows = (f"{json.dumps(key)}: {json.dumps(answer)}" for key, answer in kept.items())
        _answers_of(file).write_text("{\n" + ",\n".join(rows) + "\n}\n")
        return answers

    return ask


def replaying(file):
    kept = json.loads(_answers_of(file).read_text())
    return lambda prompts: [kept.get(_key(prompt), ModelError("No answer was recorded.")) for prompt in prompts]


def every_candidate(prompts):
    """Stands in for no model at all: it names everything that it is offered."""
    return [_everything(prompt.schema) for prompt in prompts]


def _everything(schema):
    if schema["type"] == "object":
        return {key: _everything(one) for key, one in schema["properties"].items()}
    if schema["type"] != "array":
        return schema["enum"][0]
    if not (fields := schema["items"].get("properties")):
        return schema["items"]["enum"]
    choices = (one.get("enum") or [_everything(one)] for one in fields.values())
    return [dict(zip(fields, row, strict=True)) for row in product(*choices)]


def _answers_of(file):
    return file.with_suffix(".answers.json")


def _key(prompt):
    """The question, after the name of the script if the prompt has one."""
    first, *rest = prompt.turns[-1].splitlines()
    return " ".join([first, *rest[-1:]])


def report(cases, ask):
    model, no_model = measure(cases, ask), measure(cases, every_candidate)
    for edge in sorted(cases.true | set(model.stated)):
        outcome = "not named" if edge not in model.stated else model.stated[edge] or "kept"
        print(f"{edge[0]}: {edge[1]} > {edge[2]} is {'true' if edge in cases.true else 'false'}: {outcome}")
    suggested, hinted = hinted_edges(model)
    for (job, function), effect in suggested.items():
        print(f"{job}: the hint on {function} is {effect}")
    print(f"\n{cases.jobs} jobs with {len(cases.contexts)} gaps that code could answer, in {model.prompts} prompts")
    print(f"{cases.without_gap} more jobs have no gap, and are left out")
    stages = {
        "every candidate, unchecked": set(no_model.stated),
        "every candidate with a supporting line": no_model.verified | no_model.dropped_as(Rejection.GUESSED),
        "every candidate, checked": no_model.verified,
        "the model, unchecked": set(model.stated),
        "the model, checked": model.verified,
        f"its {len(suggested)} hints, if accepted": hinted,
        "its edges and its hints": model.verified | hinted,
    }
    for stage, edges in stages.items():
        right = len(edges & cases.true)
        print(f"  {stage}: precision {share(right, len(edges))}, recall {share(right, len(cases.true))}")
    for fault, count in (Counter(filter(None, model.stated.values())) + model.errors).most_common():
        print(f"  dropped {count}: {fault}")


def share(part, whole):
    return f"{part}/{whole} ({part / whole:.0%})" if whole else "0/0"
