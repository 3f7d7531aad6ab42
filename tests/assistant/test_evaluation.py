"""The evaluation must keep measuring something as the analyser learns more, and must be able to tell good from bad."""

import pytest

from appliance import example
from lineage.assistant.client import served_model
from lineage.assistant.questions import model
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
    assert not {*questions.QUESTIONS, *questions.FOR_THE_MODEL} & model.EXAMPLES.keys()


@pytest.mark.slow
def test_the_rules_read_each_question_on_the_example_estate():
    example.load()
    assert {text: questions.label(questions.planned(text)) for text in questions.QUESTIONS} == questions.QUESTIONS
