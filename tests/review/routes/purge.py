from tests.review.routes import ADMINS, route

ROUTES = [
    route("purge", GET=ADMINS),
    route("api-purge-preview", POST=ADMINS, body=lambda world: {"text": "Zq8-no-such-text"}),
    route("api-purges", POST=ADMINS, body=lambda world: {"text": "Zq8-no-such-text", "reason": "Leaked."}),
]
