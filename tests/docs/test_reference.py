import pytest

from tests.docs.reference import GENERATORS, generate, path


@pytest.mark.parametrize("name", GENERATORS)
def test_the_generated_page_is_current(name):
    assert path(name).read_text() == generate(name), "Run `make docs`."
