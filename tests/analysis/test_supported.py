from tests.analysis.supported import PAGE, page


def test_the_page_of_the_modelled_api_is_current():
    assert PAGE.read_text() == page(), "run `python -m tests.analysis.supported`"
