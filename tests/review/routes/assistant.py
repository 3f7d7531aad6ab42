from tests.review.routes import READERS, STEWARDS, route


def question(world):
    return {"question": "Where does this come from?", "dataset": world.dataset.pk, "column": "revenue"}


def asked(world):
    return {"q": "What breaks if I drop this?", "dataset": world.edge.source_id}


ROUTES = [
    route("ask", GET=READERS, query=asked, grows=True),
    route("model", GET=READERS),
    route("api-ask", POST=READERS, body=question),
    route("api-model", GET=READERS),
    route("api-model-gaps", GET=READERS),
    route("api-model-again", POST=STEWARDS),
    route("api-explanation", "edge", POST=STEWARDS),
]
