from tests.review.routes import ANYONE, route

ROUTES = [
    route("healthz", GET=ANYONE),
    route("readyz", GET=ANYONE),
    route("api-schema", GET=ANYONE),
]
