from lineage.models import Owner, OwnerRule
from tests.review.routes import ADMINS, READERS, STEWARDS, route
from tests.review.users import BANK


def team():
    return Owner.objects.get_or_create(kind="team", name="Risk", defaults={"accounts": [BANK]})[0]


def new_team(world):
    return {"name": "Audit", "address": "audit@example.com", "members": [world.person.username], "aliases": ["aud"]}


def rule(world):
    return [OwnerRule.objects.get_or_create(owner=team(), accounts=[BANK])[0].pk]


def new_rule(world):
    return {"owner": team().name, "type": "job", "kind": "glue", "patterns": ["x*"], "accounts": [BANK], "priority": 1}


ROUTES = [
    route("owners", GET=READERS),
    route("owner", lambda world: [team().pk], GET=READERS),
    route("owner-queue", GET=READERS, query=lambda world: {"owner": "none"}),
    route("owner-rules", GET=READERS),
    route("unknown-owners", GET=READERS),
    route("api-owners", GET=READERS, POST=STEWARDS, body=new_team),
    route("api-owner", lambda world: [team().pk], GET=READERS, PATCH=STEWARDS, DELETE=STEWARDS, body=new_team),
    route("api-own-address", GET=READERS, PATCH=READERS, body=lambda world: {"address": "me@example.com"}),
    route("api-owner-aliases", POST=STEWARDS, body=lambda world: {"name": "risk-eu", "owner": team().name}),
    route("api-owner-queue", GET=READERS, query=lambda world: {"owner": "none"}),
    route("api-unknown-owners", GET=READERS),
    route("api-owner-tag-keys", GET=READERS, PUT=ADMINS, body=lambda world: {"tag_keys": ["squad"]}),
    route("api-owner-rules", GET=READERS, POST=STEWARDS, body=new_rule),
    route("api-owner-rule", rule, GET=READERS, PUT=STEWARDS, DELETE=STEWARDS, body=new_rule),
]
