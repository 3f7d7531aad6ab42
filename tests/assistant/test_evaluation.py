"""The evaluation must keep measuring something as the analyser learns more, and must be able to tell good from bad."""

import pytest

from lineage.assistant.client import served_model
from lineage.assistant.questions import phrasings, planner
from tests.assistant.evaluation import gaps, questions

pytestmark = pytest.mark.django_db


def test_a_model_that_guesses_is_measured_as_one(server):
    def first_of_everything(request):
        key = next(iter(request.schema))
        fields = request.schema[key]["items"]["properties"]
        item = {name: field["enum"][-1 if name.startswith("written") else 0] for name, field in fields.items()}
        return {key: [item], "step": "copy", "verdict": "shown"}

    server.answer = first_of_everything
    tally = gaps.measure(served_model())
    assert tally.gaps >= 30 and not tally.errors
    assert tally.verified < tally.stated
    assert 0 < len(tally.stated & tally.true) < len(tally.true) / 2


def test_no_question_is_an_example_of_the_prompt():
    asked = {phrasings.tidied(question) for question in questions.QUESTIONS}
    assert len(asked) >= 60 and not asked & {question for _, question, _ in planner._EXAMPLES}
