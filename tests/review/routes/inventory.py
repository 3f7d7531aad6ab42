from tests.review.routes import ADMINS, READERS, STEWARDS, route


def asset(world):
    return {"kind": "metric", "name": "Margin", "consumes": [{"dataset": world.dataset.pk, "column": "revenue"}]}


def merge(world):
    return {"alias": world.edge.source_id, "into": world.dataset.pk, "reason": "One table."}


ROUTES = [
    route("overview", GET=READERS),
    route("jobs", GET=READERS),
    route("job", "job", GET=READERS),
    route("datasets", GET=READERS),
    route("dataset", "dataset", GET=READERS),
    route("merge-suggestions", GET=READERS),
    route("drifts", GET=READERS),
    route("drift", "drift", GET=READERS),
    route("assets", GET=READERS),
    route("asset", "asset", GET=READERS),
    route("api-overview", GET=READERS),
    route("api-jobs", GET=READERS),
    route("api-job", "job", DELETE=ADMINS, GET=READERS, PATCH=STEWARDS, body=lambda world: {"owner": "Risk"}),
    route("api-datasets", GET=READERS),
    route("api-dataset", "dataset", GET=READERS, PATCH=STEWARDS),
    route("api-merges", GET=READERS, POST=STEWARDS, body=merge),
    route("api-merge", "merge", DELETE=STEWARDS),
    route("api-merge-suggestions", GET=READERS),
    route("api-merge-dismiss", POST=STEWARDS, body=merge),
    route("api-graph", GET=READERS, query=lambda world: {"dataset": world.dataset.pk, "direction": "both"}),
    route("api-drifts", GET=READERS),
    route("api-drift", "drift", GET=READERS),
    route("api-drift-dependents", "drift", GET=READERS),
    route("api-drift-acknowledge", "drift", POST=STEWARDS),
    route("api-assets", GET=READERS, POST=STEWARDS, body=asset),
    route("api-asset", "asset", GET=READERS, PUT=STEWARDS, DELETE=STEWARDS, body=asset),
]
