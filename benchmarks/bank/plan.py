"""What the estate looks like. It is made of like domains, and a larger estate has more of them in more accounts.

A domain has 100 jobs, 250 tables and 5,000 column edges: 10 sources, then 20 layers of 12 tables. Each table is made
from two of the layer before, so there are diamonds throughout, and one job closes a cycle. One hub feeds 25 tables of
every domain. Eight jobs of each domain wait for review.
"""

import random
import string
from typing import NamedTuple

from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Edge, Endpoint, Gap, Kind, Output, Quote, Report

DOMAINS, DOMAINS_IN_ACCOUNT = 200, 10
LAYERS, SOURCES, WIDTH = 20, 10, 12
COLUMNS = ("amount", "rate", "status", "email", "phone", "postcode", "branch", "currency", "opened_at", "customer_id")
SLOTS_OF_JOBS = ((0, 1), (2, 3), (4, 5), (6, 7, 8), (9, 10, 11))
PERSONAL = ("email", "phone", "postcode")
REGION, SHARED_ACCOUNT = "eu-west-1", "100000000000"
HUB = "reference.rates"
SCRIPT = "".join(f'frame = frame.withColumn("{name}", F.coalesce("a.{name}", "b.{name}"))\n' for name in COLUMNS)


class Domain(NamedTuple):
    name: str
    account: str

    def table(self, layer, slot):
        return f"{self.name}.t{layer:02}_{slot:02}"

    def job(self, layer, number):
        return f"{self.name}_load_{layer:02}_{number}"


def domains(count):
    """The last is the same at every size, and comes last by name and by id, where a scan finds it latest."""
    chance = random.Random(9)
    names = sorted("".join(chance.choices(string.ascii_lowercase, k=8)) for _ in range(DOMAINS))
    numbered = [*((at, f"a{count + at:07}") for at in range(DOMAINS - count, 0)), *enumerate(names)]
    return [Domain(name, str(200000000000 + at // DOMAINS_IN_ACCOUNT)) for at, name in numbered][-count:]


def waits(layer, number):
    return number == 4 and 3 <= layer <= 10


def script_of(job):
    return f"s3://etl/jobs/{job}.py"


def report(domain, layer, number):
    job = domain.job(layer, number)
    edges, outputs, gaps = [], [], []
    for slot in SLOTS_OF_JOBS[number]:
        target = domain.table(layer, slot)
        parents = [domain.table(layer - 1, (slot + step) % (WIDTH if layer > 1 else SOURCES)) for step in (0, 1)]
        if (layer, slot) == (15, 0):
            parents.append(domain.table(18, 0))
        for parent in parents:
            edges.append(_edge(job, Endpoint(parent), Endpoint(target), Kind.TABLE))
            edges += (_edge(job, Endpoint(parent, name), Endpoint(target, name), Kind.CALCULATION) for name in COLUMNS)
        if slot < 7:
            edges.append(_edge(job, Endpoint(parents[0], "status"), Endpoint(target), Kind.FILTER))
        if layer > 15 and slot % 2 and slot < 10:
            edges += [
                _edge(job, Endpoint(HUB, None, SHARED_ACCOUNT, REGION), Endpoint(target), Kind.TABLE),
                _edge(job, Endpoint(HUB, "rate", SHARED_ACCOUNT, REGION), Endpoint(target, "rate"), Kind.CALCULATION),
                _edge(job, Endpoint(HUB, "currency", SHARED_ACCOUNT, REGION), Endpoint(target), Kind.JOIN),
            ]
        outputs.append(Output(Endpoint(target), tuple((name, "string") for name in COLUMNS), True, None, ()))
    if number == 1 and layer % 2:
        reason = "The function `score` comes from a library that was not found."
        gaps.append(
            Gap(Endpoint(target, "branch"), reason, GapCode.NOT_MODELLED, sources=(Endpoint(parents[0], "branch"),))
        )
    if (layer, number) == (2, 2):
        gaps.append(Gap(None, "A frame is passed to a call that is not modelled.", GapCode.NOT_MODELLED))
    return Report(job, edges=tuple(edges), gaps=tuple(gaps), outputs=tuple(outputs))


def paths_report():
    """Two graphs of 20 layers: `braid` has 78 edges and 2^20 paths, and `rails` has 80 edges and 4 paths."""
    edges = []
    for layer in range(1, LAYERS + 1):
        before, after = f"paths.t{layer - 1:02}", f"paths.t{layer:02}"
        pairs = [(f"braid{a}", f"braid{b}") for a in range(2) for b in range(2)]
        pairs += [(f"rails{a}", f"rails{a}") for a in range(4)]
        for source, target in pairs:
            source = source[:-1] if layer == 1 else source
            edges.append(_edge("paths", Endpoint(before, source), Endpoint(after, target), Kind.CALCULATION))
    return Report("paths", edges=tuple(edges))


def _edge(job, source, target, kind):
    line = COLUMNS.index(target.column) + 1 if target.column in COLUMNS else 1
    text = SCRIPT.splitlines()[line - 1]
    quotes = (Quote(script_of(job), line, line, text),)
    confidence = 0.8 if target.column == "branch" else 0.99
    return Edge(source, target, kind, confidence, quotes, fingerprint=str(line), transformation=text)
