from tests.review.routes import READERS, STEWARDS, route


def decision(world):
    return {"decision": "accept", "suggestions": [world.suggestion.pk], "name": "PII", "comment": "Checked."}


ROUTES = [
    route("tag-suggestions", GET=READERS),
    route("api-tag-suggestions", GET=READERS),
    route("api-tag-suggestion-decisions", POST=STEWARDS, body=decision),
]
