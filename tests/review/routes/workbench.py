from tests.review.routes import READERS, STEWARDS, route


def decision(world):
    seen = {str(world.edge.pk): {"revision": world.edge.revision_id, "status": world.edge.status}}
    return {"relationships": [world.edge.pk], "verdict": "confirmed", "expected": seen, "seen_at": "2999-01-01T00:00Z"}


def manual_edge(world):
    ends = {"source": {"dataset": "raw.new", "column": "a"}, "target": {"dataset": "mart.new", "column": "b"}}
    return {"job_id": world.job.pk, **ends, "kind": "rename", "reason": "Seen in the ticket."}


ROUTES = [
    route("queue", GET=READERS),
    route("review-job", "job", GET=READERS),
    route("edge-pane", "edge", GET=READERS),
    route("gap-pane", "gap", GET=READERS),
    route("file", "file", GET=STEWARDS, query=lambda world: {"since": "last"}),
    route("decision", "decision", GET=READERS),
    route("api-queue", GET=READERS),
    route("api-relationships", GET=READERS, POST=STEWARDS, body=manual_edge),
    route("api-relationship", "edge", GET=READERS, PATCH=STEWARDS, DELETE=STEWARDS),
    route("api-decisions", GET=READERS, POST=STEWARDS, body=decision),
    route("api-decision", "decision", GET=READERS),
    route("api-undo", "decision", POST=STEWARDS),
    route("api-rulings", GET=READERS),
    route("api-rulings-csv", GET=READERS),
    route("api-files", GET=STEWARDS),
    route("api-file", "file", GET=STEWARDS),
    route("api-job-changes", "job", GET=STEWARDS),
    route("policies", GET=READERS),
    route("policy", "policy", GET=READERS),
    route("api-policies", GET=READERS, POST=STEWARDS, body=lambda world: {"name": "New", "min_confidence": 0.5}),
    route("api-policy", "policy", GET=READERS, PUT=STEWARDS, DELETE=STEWARDS),
    route("api-policy-preview", "policy", GET=READERS),
    route("api-policy-switch", "policy", POST=STEWARDS, body=lambda world: {"enabled": True}),
    route("audit", GET=READERS),
    route("api-audit", GET=READERS),
    route("api-audit-csv", GET=READERS),
]
