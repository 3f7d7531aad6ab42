from review.gaps.root_causes import by_root_cause
from tests.review.routes import READERS, STEWARDS, route
from tests.review.routes.hints import hint


def group(world):
    [cause] = by_root_cause(world.job.gaps.open())
    return cause.id


ROUTES = [
    route("gaps", GET=READERS),
    route("gap-group", GET=READERS, query=lambda world: {"id": group(world)}),
    route("every-gap", GET=READERS),
    route("closed-gaps", GET=READERS),
    route("hints", GET=READERS),
    route("new-hint", GET=STEWARDS, query=lambda world: {"dataset": world.dataset.pk}),
    route("hint", hint, GET=READERS),
    route("api-gaps", GET=READERS),
    route("api-gap-groups", GET=READERS),
    route("api-gaps-accept", POST=STEWARDS, body=lambda world: {"gaps": [world.gap.pk], "reason": "It is a test job."}),
    route("api-gaps-restore", POST=STEWARDS, body=lambda world: {"group": group(world)}),
]
