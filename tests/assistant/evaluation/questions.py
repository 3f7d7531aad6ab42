"""The questions of questions.yaml, planned without the model, by the model alone, and as the product does it."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import yaml
from django.conf import settings
from django.db import connection
from django.test import override_settings

from lineage.assistant.client import ModelError
from lineage.assistant.questions.planner import Planner
from lineage.assistant.questions.plans import Outcome, Plan, Subject
from tests.assistant.evaluation.gaps import share

NOW = datetime(2026, 4, 16, 12, tzinfo=UTC)
PLANS = yaml.safe_load(Path(__file__).with_name("questions.yaml").read_text())
QUESTIONS = {question: plan for plan, questions in PLANS.items() for question in questions}


def label(plan):
    if not isinstance(plan, Plan):
        return "ambiguous" if plan.outcome is Outcome.AMBIGUOUS else "no"
    subject = plan.subject
    about = f"job {subject.job}" if subject.job else ":".join(map(str, filter(None, (subject.dataset, subject.column))))
    return " ".join(filter(None, (plan.intent, about, plan.tag, plan.since and f"{plan.since:%Y-%m-%d}")))


def measure():
    """The model's own plans come first, without a user's time limit. The product's way then finds them in the cache."""
    right, planners = Counter(), [Planner(question, None, NOW, Subject()) for question in QUESTIONS]
    with ThreadPoolExecutor(settings.HEADWATER_MODEL_REQUESTS) as pool:
        by_model = list(pool.map(_by_model, planners))
    print()
    for planner, alone, (question, expected) in zip(planners, by_model, QUESTIONS.items(), strict=True):
        with override_settings(HEADWATER_MODEL_URL=""):
            without = label(planner.plan()[0])
        plans = {"without a model": without, "the model alone": alone, "together": label(planner.plan()[0])}
        right.update({way: int(plan == expected) for way, plan in plans.items()})
        wrong = [f"{way}: {plan}" for way, plan in plans.items() if plan != expected]
        print(f"{question} [{'; '.join(wrong) or 'right'}]")
    return right


def _by_model(planner):
    try:
        return label(planner.by_model(settings.HEADWATER_MODEL_SECONDS))
    except ModelError as error:
        return str(error)
    finally:
        connection.close()
        print(".", end="", flush=True)


def report(right):
    print(f"\nQuestions: {len(QUESTIONS)}")
    for way, count in right.items():
        print(f"  {way}: {share(count, len(QUESTIONS))} right plans")
    print()
