from lineage import store
from tests.review.routes import ADMINS, READERS, STEWARDS, route


def column(world):
    return {"dataset": world.edge.source_id, "column": "amount"}


def view(world):
    sides = dict.fromkeys(["upstream", "downstream", "show"], world.dataset.pk)
    return {**column(world), **sides, "pending": "true"}


def tag(world):
    return {"tag": "PII"}


def new_stop(world):
    return {"name": "PII", "relationship": world.edge.pk, "revision": world.edge.revision_id, "reason": "Hashed."}


def stop(world):
    return [store.stop_tag("PII", world.edge, "Hashed.", "steward").pk]


ROUTES = [
    route("search", GET=READERS, query=lambda world: {"q": "img"}),
    route("graph", GET=READERS, query=column),
    route("impact", GET=READERS, query=column),
    route("tags", GET=READERS),
    route("tagged", GET=READERS, query=tag),
    route("history", GET=READERS),
    route("api-search", GET=READERS, query=lambda world: {"q": "img"}),
    route("api-names", GET=READERS, query=lambda world: {"q": "img", "type": "job"}),
    route("api-drawing", GET=READERS, query=view),
    route("api-drawn-edge", "edge", GET=READERS),
    route("api-impact", GET=READERS, query=column),
    route("api-tags", GET=READERS, POST=STEWARDS, body=lambda world: {"name": "Money", **column(world)}),
    route("api-tag", "tag", DELETE=STEWARDS),
    route("api-tag-stops", GET=READERS, POST=STEWARDS, body=new_stop),
    route("api-tag-stop", stop, DELETE=STEWARDS),
    route("api-tagged", GET=READERS, query=tag),
    route("api-dataset-tags", "dataset", GET=READERS),
    route("api-propagations", GET=READERS),
    route("graph-store", GET=ADMINS),
    route("api-graph-store", GET=ADMINS),
    route("api-rebuild", POST=ADMINS),
    route("api-history", GET=READERS, query=lambda world: {"since": "2020-01-01"}),
]
