"""One of everything in the account BANK, with markup in every text that a user or a job can choose."""

from dataclasses import replace

from django.utils import timezone

from lineage import store
from lineage.models import Drift, File, Job, Relationship, Run, Scan, Source, Trigger
from review.models import Decision, Policy, Token
from review.workbench import deciding
from tests.review.users import BANK, person
from tests.store.helpers import REGION, dataset, edge, gap, record, table

MARKUP = "<img src=x onerror=alert(1)>\"'"
"""Also marks what belongs to BANK."""
CODE = "confidential_logic"


def decide(relationships, verdict="confirmed", actor="steward", comment=""):
    items = deciding.items_of(Relationship.objects.filter(pk__among=relationships), verdict)
    return deciding.make(Decision(actor=actor, verdict=verdict, comment=comment), items)


class World:
    """Another number makes a second estate beside the first, and `width` more columns."""

    def __init__(self, number=0, width=1):
        now, mark = timezone.now(), f"{MARKUP}{number}"
        raw, mart, region = f"raw.orders{mark}", f"mart.sales{mark}", REGION if not number else f"eu-west-{number + 1}"
        self.source = Source.objects.create(
            name=mark, account=BANK, region=region, role_arn=f"arn:aws:iam::{BANK}:role/headwater", include=[mark]
        )
        self.job = self._job(f"load{mark}", raw, mart, width)
        Job.objects.filter(pk=self.job.pk).update(source=self.source, tags={mark: mark}, last_run_at=now)
        Run.objects.create(job=self.job, run_id=mark, state="SUCCEEDED", trigger=mark, started_at=now)
        starts = [{"kind": "job", "name": self.job.name, "arguments": {}}]
        Trigger.objects.create(source=self.source, name=mark, workflow=mark, type="SCHEDULED", starts=starts)
        self.scan = Scan.objects.create(source=self.source, started_by=mark, state="failed", error=mark, ended_at=now)
        self.scan.lines.create(job=self.job, text=mark)

        self.dataset = dataset(mart)
        self.edge = self.job.relationships.get(target_column="revenue")
        self.gap = self.job.gaps.open().get()
        self.file = File.objects.get(analysis=self.edge.revision.analysis)
        self.merge = store.merge(store.dataset_named(f"mart.twin{mark}", self.job), self.dataset, mark, "steward")
        self.tag = store.add_tag("PII", dataset(raw), "amount", "steward")
        reasons = [{"kind": "name", "text": mark, "relationship": self.edge.pk, "accounts": [BANK]}]
        found = {"category": "email", "confidence": 0.9, "reasons": reasons, "changed_at": now}
        self.suggestion = dataset(raw).tag_suggestions.create(name="PII", column=f"c0{MARKUP}", **found)
        self.asset, edges = store.save_asset(
            "dashboard", mark, account=BANK, region=REGION, consumes=[(self.dataset, "revenue")], author="steward"
        )
        decide(edges)
        store.mirror_catalog(BANK, REGION, [table(raw, "amount bigint")])
        self.drift = Drift.objects.get(dataset=dataset(raw), column="amount")
        self.person = person("steward", [BANK])
        self.token = Token.issue(self.person, "viewer", mark)[0]
        rule = {"origins": ["static"], "min_confidence": 0.5, "accounts": [BANK], "untagged": False}
        self.policy = Policy.objects.create(name=mark, author=self.person, **rule)

    def _job(self, name, raw, mart, width):
        """It was confirmed, and then the code of `revenue` changed."""
        store.mirror_catalog(BANK, REGION, [table(raw, "amount int")])

        def analyse(version):
            revenue = edge(f"{raw}:amount", f"{mart}:revenue", fingerprint=version, transformation=MARKUP + version)
            others = [edge(f"{raw}:c{at}{MARKUP}", f"{mart}:c{at}{MARKUP}") for at in range(width)]
            unknown = gap(f"{mart}:score", MARKUP, sources=[f"{raw}:amount"])
            code, arguments = f"{CODE} = {version!r}  # {MARKUP}\n", {MARKUP: MARKUP}
            parts = [edge(raw, mart), revenue, *others]
            quoted = [replace(part, evidence=(replace(part.evidence[0], snippet=code.strip()),)) for part in parts]
            return record(*quoted, unknown, name=name, code=code, arguments=arguments)

        self.decision = decide(analyse("one").proposed, comment=MARKUP)
        return analyse("two").analysis.job
