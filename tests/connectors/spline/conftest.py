import pytest

from tests.connectors.spline.server import serving


@pytest.fixture
def spline():
    with serving() as server:
        yield server
