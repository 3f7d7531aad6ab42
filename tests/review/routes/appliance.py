from tests.review.routes import ADMINS, ANYONE, READERS, route

ROUTES = [
    route("healthz", GET=ANYONE),
    route("readyz", GET=ANYONE),
    route("metrics", GET=READERS, grows=True),  # its counts are kept for a while
    route("status", GET=ADMINS),
    route("api-status", GET=ADMINS),
    route("api-schema", GET=ANYONE),
    route("api-docs", GET=ANYONE),
]
