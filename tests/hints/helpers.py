from lineage.analysis.report import hints_cited
from lineage.models import Gap, Relationship

SSM = 'boto3.client("ssm").get_parameter(Name="/app/tier")["Parameter"]["Value"]'


def argument(name):
    return f'getResolvedOptions(sys.argv, ["{name}"])["{name}"]'


def export(value, name):
    return f'spark.table("raw.orders").select("id").write.parquet("s3://lake/" + {value} + "/{name}")'


def post(client, route="", status=201, **body):
    response = client.post(f"/api/v1/hints/{route}", {"reason": "The runbook says so.", **body}, format="json")
    assert response.status_code == status, response.content
    return response.json()


def withdraw(client, hint):
    return post(client, f"{hint['id']}/withdraw/", 200)


def gap_of(job, **filters):
    return Gap.objects.open().filter(job=job, **filters).order_by("pk").first().pk


def causes():
    return {(gap.job.name, gap.root_cause) for gap in Gap.objects.open()}


def targets(**filters):
    """Where the live column edges end. A star marks those that cite a hint."""
    edges = Relationship.objects.live().filter(category="value", **filters).shown()
    return {f"{one.target}.{one.target_column}" + "*" * bool(hints_cited(one.revision.evidence)) for one in edges}
