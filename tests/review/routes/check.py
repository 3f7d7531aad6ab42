from tests.review.routes import READERS, route


def place(world):
    return {"account": world.job.account, "region": world.job.region}


def report(world):
    return {**place(world), "report": {"job": world.job.name, "reads": [], "writes": [], "edges": [], "gaps": []}}


ROUTES = [
    route("api-check", POST=READERS, body=report),
    route("api-check-job", GET=READERS, query=lambda world: {"name": world.job.name}),
    route("api-check-catalog", GET=READERS, query=lambda world: {**place(world), "ask": "tables", "database": "raw"}),
]
