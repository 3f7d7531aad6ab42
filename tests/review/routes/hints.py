from lineage import hints
from lineage.models import Hint
from tests.review.routes import READERS, STEWARDS, route
from tests.review.sample_account import MARKUP


def hint(world):
    draft = hints.for_columns(world.dataset, [{"name": MARKUP[:40]}])
    hints.suggest(draft, by="run", reason=MARKUP)
    return [Hint.objects.filter(dataset=world.dataset).first().pk]


def columns(world):
    return {"dataset": world.dataset.pk, "columns": [{"name": "id", "type": "int"}], "reason": "The supplier says so."}


ROUTES = [
    route("api-hints", GET=READERS, POST=STEWARDS, body=columns),
    route("api-hint-columns", POST=STEWARDS, body=lambda world: {"text": "id,name"}),
    route("api-hint", hint, GET=READERS),
    route("api-hint-accept", hint, POST=STEWARDS),
    route("api-hint-withdraw", hint, POST=STEWARDS),
    route("api-gap-hint", "gap", GET=READERS),
]
