import pytest

from tests.review.conftest import api_as, client_as  # noqa: F401
from tests.runtime.spline.server import serving


@pytest.fixture
def spline():
    with serving() as server:
        yield server
