"""The evaluation must keep measuring something as the analyser learns more, and must be able to tell good from bad."""

import pytest

from appliance import example
from lineage.assistant.gaps.verification import Rejection
from lineage.assistant.questions import model
from tests.assistant.evaluation import gaps, questions

pytestmark = pytest.mark.django_db


@pytest.mark.slow
def test_the_checks_find_a_line_for_the_true_edges_and_drop_most_false_ones():
    cases = gaps.load()
    tally = gaps.measure(cases, gaps.every_candidate)
    assert len(cases.true) >= 60 and not tally.errors
    supported = tally.verified | tally.dropped_as(Rejection.GUESSED)
    assert cases.true & set(tally.stated) <= supported and len(supported) < len(tally.stated) / 2


@pytest.mark.slow
def test_the_real_models_recorded_answers_still_pass_the_checks_where_they_are_true():
    cases = gaps.load(gaps.HELD_OUT)
    tally = gaps.measure(cases, gaps.replaying(gaps.HELD_OUT))
    kept, named = tally.verified & cases.true, set(tally.stated) & cases.true
    assert len(named) >= 50 and len(kept) >= 0.9 * len(named) and len(kept) >= 0.9 * len(tally.verified)


def test_no_question_is_an_example_of_the_prompt():
    assert not {*questions.QUESTIONS, *questions.FOR_THE_MODEL} & model.EXAMPLES.keys()


@pytest.mark.slow
def test_the_rules_read_each_question_on_the_example_estate():
    example.load()
    assert {text: questions.label(questions.planned(text)) for text in questions.QUESTIONS} == questions.QUESTIONS
