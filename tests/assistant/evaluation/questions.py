"""Plans the questions of questions.yaml, and shows what the model suggests for some that the rules cannot read."""

from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import yaml
from django.conf import settings

from lineage.assistant.questions import model
from lineage.assistant.questions.planner import Planner
from lineage.assistant.questions.plans import Plan, Subject
from tests.assistant.evaluation.gaps import share

NOW = datetime(2026, 4, 16, 12, tzinfo=UTC)
PLANS = yaml.safe_load(Path(__file__).with_name("questions.yaml").read_text())
QUESTIONS = {question: plan for plan, questions in PLANS.items() for question in questions}
FOR_THE_MODEL = {
    "what is the pedigree of margin": "upstream reporting.sales_report.margin",
    "whence cometh order_facts": "upstream mart.order_facts",
    "where does web_events percolate": "downstream raw.web_events",
    "chase unit_cost to the bitter end": "downstream clean.products.unit_cost",
    "would scrubbing raw.orders.currency cause chaos": "impact raw.orders.currency",
    "what goes kaput if clean_orders conks out": "impact job clean_orders",
    "what is the algorithm for buyers": "calculation reporting.sales_report.buyers",
    "which job churns out the sales report": "writers reporting.sales_report",
    "which jobs gobble up order items": "readers raw.order_items",
    "who is the guardian of customer_360": "owners mart.customer_360",
    "sing a ballad about raw.orders": "no",
    "is the sales report pretty": "no",
}


def label(plan):
    if not isinstance(plan, Plan):
        return "choice" if plan.choices else "no"
    parts = [
        plan.intent,
        *(f"job {one.job}" if one.job else one.name for one in plan.subjects),
        plan.target and f"> {'job ' * bool(plan.target.job)}{plan.target.name}",
        plan.tag,
        plan.owner,
        plan.since and f"{plan.since:%Y-%m-%d}",
        plan.kinds and f"[{', '.join(plan.kinds)}]",
        plan.within and f"in {plan.within}",
        plan.direct and "direct",
        plan.with_owners and "owners",
    ]
    return " ".join(filter(None, parts))


def planned(questions):
    """In "A >> B", the subject of A is what B points at."""
    previous = None
    for question in questions.split(" >> "):
        plan = Planner(None, NOW, previous.subject if previous else Subject(), "me", previous).plan(question).plan
        previous = plan if isinstance(plan, Plan) else None
    return plan


def measure():
    """Returns how many of the model's suggestions are right. It has the time limit of a gap, and not a user's."""
    right = 0
    with patch.object(model, "PATIENCE_SECONDS", settings.HEADWATER_MODEL_SECONDS):
        for question, expected in FOR_THE_MODEL.items():
            plan = planned(question)
            suggested = "answered unasked" if isinstance(plan, Plan) else " or ".join(map(label, plan.choices)) or "no"
            right += suggested == expected
            print(f"{question} [{'right' if suggested == expected else suggested}]")
    return right


def report(right):
    print(f"\nQuestions that the rules cannot read: {share(right, len(FOR_THE_MODEL))} right suggestions\n")
