from tests.review.conftest import api_as, client_as  # noqa: F401
