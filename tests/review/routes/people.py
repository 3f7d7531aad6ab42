from tests.review.routes import ADMINS, ANYONE, READERS, route
from tests.review.users import BANK, PASSWORD


def person(world):
    return {"name": "new", "role": "viewer", "accounts": [BANK], "password": PASSWORD, "active": True}


ROUTES = [
    route("sign-in", GET=ANYONE, POST=ANYONE),
    route("sign-on", GET=ANYONE),
    route("sign-on-callback", GET=ANYONE),
    route("sign-out", POST=ANYONE),
    route("profile", GET=READERS),
    route("people", GET=ADMINS),
    route("person", "person", GET=ADMINS),
    route("tokens", GET=READERS),
    route("api-me", GET=READERS, POST=READERS, body=lambda world: {"old_password": PASSWORD, "password": PASSWORD}),
    route("api-people", GET=ADMINS, POST=ADMINS, body=person),
    route("api-person", "person", GET=ADMINS, PATCH=ADMINS, body=lambda world: {"accounts": [BANK], "role": "admin"}),
    route("api-tokens", GET=READERS, POST=READERS, body=lambda world: {"label": "CI", "days": 1, "role": "viewer"}),
    route("api-token", "token", DELETE=READERS),
]
