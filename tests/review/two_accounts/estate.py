"""Two scanned accounts. Everything of THEIRS holds the marker, and the jobs of OURS touch its data in every way."""

import json

from django.utils import timezone

from lineage import graph, store
from lineage.ingest import scans
from lineage.models import Dataset, Gap, IcebergTable, Job, Owner, Relationship, Run, Snapshot
from lineage.suggested_tags.background import refresh_now
from review.models import Message, Token, User
from tests.connectors.glue.helpers import scan
from tests.ingest.events import helpers as events
from tests.review.notifications import helpers as notifications
from tests.review.users import bearer
from tests.tasks.helpers import propagate_tags

OURS, THEIRS = "111122223333", "444455556666"
MARKER = "zq7"
SPELLED = "yx9"
"""Marks the table of theirs that a script and an event of ours name. Whoever may read those sees it there."""

THEIR_TABLES = {
    "zq7_db.zq7_orders": ("id amount zq7_margin", "s3://shared/orders"),
    "zq7_db.zq7_inbox": ("id zq7_note", "s3://shared/inbox"),
    "zq7_db.zq7_bare": ("", "s3://shared/bare"),
    "zq7_db.zq7_linked": ("id zq7_cost", None),
    "zq7_db.zq7_staff": ("id email zq7_salary", None),
    "zq7_db.zq7_unused": ("zq7_id", "s3://private/unused"),
    "zq7_db.zq7_contacts": ("zq7_id zq7_phone birth_date", None),
    "zq7_db.zq7_moving": ("id", "s3://shared/moving"),
    "yx9_db.yx9_named": ("id zq7_rate", None),
}
HINTED = """\
import boto3
tier = boto3.client("ssm").get_parameter(Name="/app/tier")["Parameter"]["Value"]
spark.read.json("s3://vendor/prices").write.parquet("s3://{0}/prices/" + tier + "/all")
spark.read.json("s3://vendor/rates").write.parquet("s3://{0}/rates")
"""
THEIR_JOBS = {
    "zq7_hinted": HINTED.format("zq7-private"),
    "zq7_drop": """\
zq7_rows = spark.table("zq7_db.zq7_staff")  # zq7 comment
zq7_rows.select("id", "email").write.parquet("s3://shared/drop")
zq7_rows.select("id", "zq7_salary").write.parquet("s3://shared/wide")
zq7_rows.select("id").write.parquet("s3://zq7-private/copy")
zq7_rows.select("id", F.col("email").alias("amount")).write.saveAsTable("zq7_db.zq7_orders")
""",
    "zq7_take": """\
import zq7_vendor
zq7_rows = spark.read.parquet("s3://shared/outbox").select("id", F.sha2("email", 256).alias("zq7_hash"))
zq7_rows.write.saveAsTable("zq7_db.zq7_taken")
zq7_vendor.clean(spark.read.parquet("s3://ours/raw/people")).write.saveAsTable("zq7_db.zq7_cleaned")
spark.table("zq7_db.zq7_inbox").select("id").write.parquet("s3://ours/raw/returned")
""",
}
OUR_JOBS = {
    "hinted": HINTED.format("ours"),
    "written_path": 'spark.read.parquet("s3://shared/drop").write.saveAsTable("mine.people")',
    "some_columns": 'spark.read.parquet("s3://shared/wide").select("id").write.saveAsTable("mine.ids")',
    "location": """\
orders = spark.read.parquet("s3://shared/orders/day=1").where("id > 0")
orders.select("id", (orders.amount * 2).alias("doubled")).write.saveAsTable("mine.doubled")""",
    "shuffle": """\
pairs = spark.read.parquet("s3://shared/orders").join(spark.read.parquet("s3://shared/wide"), "id").select("id").rdd
pairs.map(lambda o: (o.id, 1)).subtract(pairs).toDF(["id", "seen"]).write.parquet("s3://shared/inbox")""",
    "removed": 'spark.table("raw.contacts").select("id").write.parquet("s3://shared/outbox")',
    "no_schema": 'spark.read.parquet("s3://shared/bare").write.saveAsTable("mine.bare")',
    "moved": 'spark.read.parquet("s3://shared/moving").write.saveAsTable("mine.moved")',
    "into_location": """\
import vendor
people = spark.table("raw.people")
people.select(F.abs("id").alias("id")).write.parquet("s3://shared/inbox")
vendor.clean(spark.read.parquet("s3://shared/orders").select("id")).write.parquet("s3://shared/inbox")
people.select("id", "email").write.parquet("s3://shared/outbox")
people.select("id").write.parquet("s3://ours/twin")""",
    "table_link": 'spark.table("shared.linked").select("id").write.saveAsTable("mine.linked")',
    "second_link": 'spark.table("their_link.events").select("id").write.saveAsTable("mine.events")',
    "catalog_id": f"""\
from awsglue.context import GlueContext
source = dict(database="yx9_db", table_name="yx9_named", catalog_id="{THEIRS}")
GlueContext(spark).create_dynamic_frame.from_catalog(**source).toDF().select("id").write.saveAsTable("mine.named")""",
}


def user(name, role, accounts):
    return User.objects.get_or_create(username=name, defaults={"role": role, "accounts": accounts})[0]


def api(name, role, accounts):
    client = bearer(Token.issue(user(name, role, accounts), role)[1])
    client.raise_request_exception = False
    return client


def done(response):
    assert response.status_code < 300, response.content
    return json.loads(response.content or "null")


def named(name):
    return Dataset.objects.get(name=name)


def build(ours, theirs):
    for name, (columns, location) in THEIR_TABLES.items():
        theirs.table(name, columns, location)
    theirs.table("zq7_other.events", "id zq7_kind")
    for name, code in THEIR_JOBS.items():
        theirs.job(name, code, {"--zq7_argument": "zq7"}, Tags={"zq7": "zq7"})
    theirs.trigger("zq7_trigger", "zq7_take", after=["zq7_drop"])
    theirs.run("zq7_drop")
    ours.table("raw.people", "id email", "s3://ours/raw/people")
    ours.table("raw.contacts", "id phone")
    ours.table("raw.returned", "id", "s3://ours/raw/returned")
    link = {"CatalogId": THEIRS, "DatabaseName": "zq7_db", "Name": "zq7_linked"}
    ours.table("shared.linked", "", "", TargetTable=link)
    ours.table("their_link.events", "", "", TargetTable=link | {"DatabaseName": "zq7_other", "Name": "events"})
    for name, code in OUR_JOBS.items():
        ours.job(name, code + "\n")
    sources = [
        scans.add_source(one.region, one.role, external_id=one.external_id, include=["*"]) for one in (theirs, ours)
    ]
    for source in (*sources, sources[0]):
        assert scan(source).state == "done"
    _report_runs()
    for name, accounts in (("Ours", [OURS]), ("zq7 channel", [THEIRS]), ("zq7 and ours", None)):
        _subscribe(name, accounts)
    _review()
    _subscribe("Our team's", [OURS], "Our team")
    _subscribe("zq7 team's", [THEIRS], "zq7 team")
    before_the_move = timezone.now()
    theirs.table("zq7_db.zq7_moving", "id", "s3://zq7-private/moved")
    theirs.table("zq7_db.zq7_staff", "id zq7_salary")
    scan(sources[0])
    store.retire_job(Job.objects.get(name="removed"))  # their job and asset depend on what it wrote
    graph.drain()
    propagate_tags()
    refresh_now()
    _notify()
    return before_the_move


def _subscribe(name, accounts, team=None):
    """The channel's variable is not set, so its first message is written and goes nowhere."""
    admin, owner = api("head_admin", "admin", None), team and Owner.objects.get(name=team).pk
    settings = {"kind": "slack", "url_variable": "HEADWATER_NOTIFY_NOWHERE_URL", "accounts": accounts}
    channel = done(admin.post("/api/v1/channels/", {"name": name, **settings}))
    done(admin.post("/api/v1/subscriptions/", {"channel_id": channel["id"], "owner_id": owner}))


def _notify():
    notifications.work()
    assert Message.objects.exclude(text="").update(state="sent", error="") == 5


def _report_runs():
    def run(job, account, run, reads, writes):
        event = events.event(job, inputs=reads, outputs=writes, run=run)
        event["job"]["namespace"] = f"arn:aws:glue:eu-west-1:{account}"
        events.send(event)

    orders, their_glue = events.data("s3://shared/orders"), f"arn:aws:glue:eu-west-1:{THEIRS}"
    run("zq7_drop", THEIRS, "zq7-run", [events.glue("zq7_db.zq7_staff", their_glue)], [orders])
    run("zq7_take", THEIRS, "zq7-run-2", [orders], [events.data("s3://ours/raw/returned")])
    run("location", OURS, "run-1", [orders, events.glue("yx9_db.yx9_named", their_glue)], [events.data("s3://ours/x")])
    table, now = named("zq7_db.zq7_orders"), timezone.now()
    made = {"snapshot_id": "77", "committed_at": now, "operation": "append", "summary": {"zq7": "zq7"}}
    Snapshot.objects.create(dataset=table, run=Run.objects.get(run_id="zq7-run"), **made)
    IcebergTable.objects.create(dataset=table, current_snapshot_id="77", read_at=now, error="zq7")


def _give_hints(theirs, both, post):
    """Their hint on a path holds for their own jobs. That of a steward of both accounts is cited in each."""

    def gap(job):
        return Gap.objects.open().get(job__name=job, code="ssm_parameter").pk

    earlier = post(theirs, "hints", gap=(their_gap := gap("zq7_hinted")), values=["zq7_old"], reason="zq7 reason")
    post(theirs, f"hints/{earlier['id']}/withdraw", reason="zq7 reason")
    post(theirs, "hints", gap=their_gap, values=["zq7_tier"], reason="zq7 reason")
    post(both, "hints", gap=gap("hinted"), values=["gold"], reason="The runbook says so.")
    post(theirs, "hints", dataset="s3://vendor/prices", columns=[{"name": "zq7_price"}], reason="zq7 reason")
    post(both, "hints", dataset="s3://vendor/rates", columns=[{"name": "rate"}], reason="From the contract.")


def _review():
    theirs, both = api("zq7_steward", "steward", [THEIRS]), api("head_steward", "steward", None)

    def post(client, route, **body):
        return done(client.post(f"/api/v1/{route}/", body, format="json"))

    def confirm(client, edges, comment):
        for edge in edges.filter(status="pending").order_by("job").values_list("job", flat=True).distinct():
            ids = list(edges.filter(job=edge, status="pending").values_list("pk", flat=True))
            for part in (ids[:1], ids[1:]):  # the audit log names an edge that is decided alone
                if part:
                    post(client, "decisions", relationships=part, verdict="confirmed", comment=comment)

    confirm(theirs, Relationship.objects.filter(job__account=THEIRS), "zq7 comment")
    confirm(both, Relationship.objects.exclude(job__name="some_columns"), "Checked.")
    for tag, name, column in [
        ("PII", "zq7_db.zq7_orders", "zq7_margin"),
        ("ZQ7_TAG", "zq7_db.zq7_unused", "zq7_id"),
        ("PII", "zq7_db.zq7_staff", "email"),
        ("PII", "s3://shared/wide", "zq7_salary"),
        ("PII", "s3://shared/drop", "id"),
    ]:
        post(theirs, "tags", name=tag, dataset=name, column=column)
    for name, column in [("raw.people", "email"), ("raw.people", "id"), ("s3://shared/orders", "id")]:
        post(both, "tags", name="PII", dataset=name, column=column)
    masking = Relationship.objects.get(target_column="zq7_hash")
    post(theirs, "tag-stops", name="PII", relationship=masking.pk, reason="zq7 reason")
    doubling = Relationship.objects.get(target_column="doubled")
    post(both, "tag-stops", name="PII", relationship=doubling.pk, reason="It is an amount.")
    done(theirs.patch(f"/api/v1/datasets/{named('zq7_db.zq7_orders').pk}/", {"purpose": "zq7", "owner": "zq7"}, "json"))
    post(theirs, "assets", kind="dashboard", name="zq7 board", consumes=[{"dataset": "s3://shared/outbox"}])
    post(theirs, "policies", name="zq7 policy", min_confidence=0.5, accounts=[THEIRS])
    post(theirs, "owners", name="zq7 team", members=["zq7_steward"], aliases=["zq7"], address="zq7@example.com")
    post(theirs, "owner-rules", owner="zq7 team", patterns=["zq7*"], type="job")
    post(both, "owners", name="Everyone", members=["zq7_steward"])
    post(both, "owner-rules", owner="Everyone", patterns=["mine.*"])
    post(both, "owners", name="Our team", accounts=[OURS])
    post(both, "owner-rules", owner="Our team", patterns=["raw.*", "location"])
    their_gaps = list(Gap.objects.open().filter(job__name="zq7_take").values_list("pk", flat=True))
    post(theirs, "gaps/accept", gaps=their_gaps[:1], reason="zq7 reason")
    our_gaps = Gap.objects.open().filter(job__name="no_schema").values_list("pk", flat=True)
    post(both, "gaps/accept", gaps=list(our_gaps), reason="It is going.")
    post(both, "policies", name="All", min_confidence=0.1, accounts=[OURS])

    _give_hints(theirs, both, post)

    # What a steward of both accounts may do.
    post(both, "merges", alias="s3://ours/twin", into="s3://zq7-private/copy", reason="One is a replica.")
    post(both, "merges", alias="zq7_db.zq7_taken", into="mine.ids", reason="One table.")
    ends = {"source": {"dataset": str(named("zq7_db.zq7_staff").pk), "column": "id"}}
    ends["target"] = {"dataset": "mine.people", "column": "id"}
    post(both, "relationships", job_id=Job.objects.get(name="written_path").pk, kind="direct", reason="Seen.", **ends)
    consumes = [{"dataset": name, "column": "id"} for name in ("mine.people", "zq7_db.zq7_orders")]
    model = post(both, "assets", kind="model", name="Churn", account=OURS, consumes=consumes)
    post(both, "pins", model_id=model["id"], dataset="zq7_db.zq7_orders")
    assert store.find_dataset("s3://shared/orders", None).account == THEIRS
