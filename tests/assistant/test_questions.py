import html
import re
from datetime import UTC

import pytest

from lineage import graph, store
from lineage.assistant.questions import model
from lineage.assistant.questions.reading import times
from lineage.ingest import scans
from lineage.models import Dataset, Job, Relationship
from tests.assistant.evaluation import questions
from tests.assistant.evaluation.questions import NOW, label
from tests.assistant.server import completion, hang, raw
from tests.store.helpers import ACCOUNT, OTHER, REGION, dataset, edge, end, gap, publish, record, table

pytestmark = pytest.mark.django_db

REVENUE = "reporting.sales_report:revenue"


@pytest.fixture(autouse=True)
def estate(db):
    catalog = [table("raw.orders", "id", "amount", "status", "email", "source", location="s3://lake/orders")]
    store.mirror_catalog(ACCOUNT, REGION, catalog)
    publish(
        edge("raw.orders", "mart.customer_360"),
        edge("raw.orders:amount", "mart.customer_360:amount_eur", transformation="amount * rate"),
        edge("raw.orders:email", "mart.customer_360:email", "direct"),
        edge("raw.orders:id", "mart.customer_360:orders", "aggregation"),
        edge("raw.orders:status", "mart.customer_360"),
        name="customer_360",
    )
    publish(
        edge("mart.customer_360", "reporting.sales_report"),
        edge("mart.customer_360:amount_eur", REVENUE, "aggregation", transformation="sum(amount_eur)"),
        gap("reporting.sales_report:score", sources=["mart.customer_360:email"]),
        name="Build-Sales",
    )
    record(edge("mart.customer_360", "s3://exports/CRM/mailing-list"), name="export")
    store.add_tag("PII", dataset("raw.orders"), "email", "steward")


@pytest.fixture
def ask(api_as):
    clients = {}

    def ask(question=None, accounts=None, status=200, **body):
        key = str(accounts)
        clients[key] = clients.get(key) or api_as("viewer", accounts)
        response = clients[key].post("/api/v1/ask/", body | ({"question": question} if question else {}), format="json")
        assert response.status_code == status, response.json()
        return response.json()

    return ask


def planned(question):
    return label(questions.planned(question))


def cited(answer):
    return [".".join(filter(None, (one["source"]["dataset"], one["source"]["column"]))) for one in answer["citations"]]


PLANS = {
    "upstream reporting.sales_report.revenue": [
        "where does revenue in the sales report come from?",
        "  Where  does “Revenue” come from ?? ",
        "Please show me the lineage of `reporting.sales_report.revenue`.",
        "where does the SalesReport's revenue column come from",
        "where does revenue come from in the sales report",
        "can you tell me where sales report revenue comes from",
        "where does the revenue figure in the sales report come from",
        "upstream, for my notes, as regards revenue",
    ],
    "upstream raw.orders.source": ["what is the source of source in orders", "where does orders.source come from"],
    "upstream job Build-Sales direct": ["what does build sales read?"],
    "downstream job customer_360 direct": ["what does the job customer_360 write"],
    "downstream raw.orders": ["what is downstream of orders", "where does s3a://lake/orders/ go"],
    "downstream mart.customer_360.orders": ["where does the orders column go"],
    "impact raw.orders.amount": [
        "what breaks if I drop orders.amount?",
        "What would break if we renamed the amount column of raw orders to total?",
        "is it safe to remove amount from the order table",
        "impact of dropping RAW.ORDERS.AMOUNT",
        "if I change amount, what breaks?",
    ],
    "writers mart.customer_360": [
        "who writes customer_360?",
        "which jobs write to Customer 360",
        "who loads customer360",
    ],
    "writers s3://exports/CRM/mailing-list": [
        "who writes the mailing list",
        "who writes s3://exports/CRM/mailing-list/",
    ],
    "readers raw.orders.status": ["who uses orders.status", "where is status used?"],
    "calculation mart.customer_360.amount_eur": ["how is amount_eur calculated?", "How's Amount EUR computed"],
    "tagged PII": ["where does PII end up?", "where is personal data stored"],
    "tagged raw.orders PII": ["where does PII from orders end up"],
    "tags mart.customer_360 PII": ["does customer 360 contain PII?", "is there any pii in customer_360"],
    "changes 2026-04-13": ["what changed since Monday?", "What's new this week?", "since monday, what has changed?"],
    "changes raw.orders 2026-04-01": [
        "what changed in orders since April 1st",
        "changes since 2026-04-01 to raw.orders",
        "could you list the changes made to orders since 1 April",
    ],
    "changes 2026-04-09": ["what changed?", "what changed in the last 7 days"],
    "impact job Build-Sales": ["What breaks if the build sales job fails?", "build-sales is late, what's stale?"],
    "impact raw.orders.amount raw.orders.status": ["can we drop amount and status from orders?"],
    "impact raw.orders.amount [job] direct": ["which jobs directly depend on orders.amount"],
    "reaches raw.orders > reporting.sales_report": [
        "does orders feed the sales report",
        "is the sales report built from orders?",
        "is orders upstream of sales_report",
        "show the path from orders to the sales report",
    ],
    "owners mart.customer_360": ["who should I talk to about customer 360?", "customer_360 owner"],
    "readers raw.orders": ["where does orders.amount go >> who reads this table?", "wich jbos raed raw.orders"],
    "upstream mart.customer_360": [
        "I'm new here. what is customer 360 fed by",
        "which data is used to build customer 360",
    ],
    "jobs mart.customer_360": ["who reads and writes customer 360"],
    "choice": [
        "where does email come from",
        "what breaks if we drop the email column",
        "what breaks if I drop orders.amount_usd",
    ],
    "no": [
        "where does profit come from",
        "where does revenue in the finance report come from",
        "where does profit in the sales report come from",
        "what breaks if I drop staging.orders",
        "my boss asks about the impact that orders.tax has",
        "we want to get rid of the discount in raw orders, any trouble?",
        "where does the state in orders come from",
        "Which jobs do not read raw orders?",
        "who reads customer 360 apart from build sales",
        "which jobs only read raw.orders",
        "who read raw.orders yesterday",
        "who reads raw.orders in account 999999999999",
        "who writes the tables that feed the sales report",
        "who can read raw.orders",
        "what's still fine if build sales fails?",
        "which tables are safe if I drop raw.orders",
        "who reads raw.orders >> how is this column calculated",
        "who reads raw.orders >> what does this job write",
        "where does PHI end up",
        "how is this column calculated?",
        "who writes build sales",
        "what changed since the release",
        "what is the total revenue?",
        "drop table raw.orders",
        "MATCH (n) DETACH DELETE n",
        "?",
    ],
}


def test_common_forms_need_no_model():
    expected = {question: plan for plan, wordings in PLANS.items() for question in wordings}
    assert {question: planned(question) for question in expected} == expected


def test_periods():
    def of(text):
        moments = times.period(text, NOW) or ()
        return " to ".join(f"{moment.astimezone(UTC):%y-%m-%d %H}" for moment in moments if moment) or "unclear"

    periods = {
        "since thursday": "26-04-16 00",
        "since last thursday": "26-04-09 00",
        "since fri": "26-04-10 00",
        "yesterday": "26-04-15 00 to 26-04-16 00",
        "today": "26-04-16 00",
        "since three days ago": "26-04-13 12",
        "in the past 24 hours": "26-04-15 12",
        "since last month": "26-03-16 12",
        "since the start of the month": "26-04-01 00",
        "since 20 december": "25-12-20 00",
        "since march 3, 2026": "26-03-03 00",
        "since 2026-04-01t08:00+02:00": "26-04-01 06",
        "between monday and wednesday": "26-04-13 00 to 26-04-15 00",
        "between wednesday and monday": "unclear",
        "in march": "26-03-01 00 to 26-04-01 00",
        "on 3 april": "26-04-03 00 to 26-04-04 00",
        "since 3/4": "unclear",
        "since 2026-02-30": "unclear",
        "since 2031-01-01": "unclear",
        "since 9999 years ago": "unclear",
    }
    assert {text: of(text) for text in periods} == periods


def test_the_graph_answers_and_cites_its_edges(ask, each_graph):
    graph.drain()
    answer = ask("where does revenue in the sales report come from?")
    assert answer["answer"].splitlines() == [
        "reporting.sales_report.revenue comes from mart.customer_360.amount_eur.",
        "It starts at raw.orders.amount.",
    ]
    assert answer["plan"].items() >= {"intent": "upstream", "dataset": "reporting.sales_report"}.items()
    assert cited(answer) == ["mart.customer_360.amount_eur", "raw.orders.amount"]
    assert answer["citations"][0]["evidence"] == [{"file": "s3://etl/job.py", "line": 1, "end_line": 1, "snippet": ""}]


def test_each_kind_of_answer(ask, client_as):
    expected = {
        "what breaks if I drop orders.amount?": ("Columns: mart.customer_360.amount_eur and reporting.sales_rep", 2),
        "what breaks if I drop orders.status?": ("Jobs: customer_360 and Build-Sales.", 3),
        "who writes customer_360?": ("mart.customer_360 is written by customer_360.", 5),
        "who reads customer_360": ("by Build-Sales.\nEdges that wait for review say that it is read by export.", 2),
        "where does PII end up?": ("is not known.\nIt may go on to reporting.sales_report.score", 1),
        "does customer 360 hold PII": ("mart.customer_360 holds PII in email.", 1),
        "how is revenue calculated": ("mart.customer_360.amount_eur: sum(amount_eur)\ncustomer_360 makes", 2),
        "what changed since yesterday?": ("has had 7 edges added", 7),
        "what does build sales write": ("1 dataset that the job Build-Sales writes: reporting.sales_report.", 1),
        "where does the mailing list come from": (
            "No confirmed edge leads to s3://exports/CRM/mailing-list.\nIt may also come from mart.customer_360",
            0,
        ),
    }
    client = client_as("steward")
    for question, (text, citations) in expected.items():
        answer = ask(question)
        assert text in answer["answer"] and len(answer["citations"]) == citations, answer["answer"]
        for url in (answer["url"], *(one["url"] for one in answer["citations"][:1])):
            assert client.get(url).status_code == 200, url


def test_this_column_is_the_one_given(ask):
    answer = ask("How is this column calculated?", dataset="reporting.sales_report", column="Revenue")
    assert answer["plan"]["column"] == "revenue" and "sum(amount_eur)" in answer["answer"]
    assert ask("who writes orders", dataset="reporting.sales_report")["plan"]["dataset"] == "raw.orders"
    assert ask("tell us about the origins the moon has", dataset="reporting.sales_report")["outcome"] == "unknown"
    assert ask("what changed?", dataset="reporting.sales_report")["plan"]["dataset"] is None
    assert ask("where does email go", dataset="reporting.sales_report")["outcome"] == "ambiguous"


def test_an_ambiguous_name_gets_a_choice_that_can_be_sent_back(ask):
    publish(edge("raw.orders", "mart.copy"), name="copy", account=OTHER)
    answer = ask("who reads raw.orders")
    assert (answer["outcome"], answer["plan"], answer["citations"]) == ("ambiguous", None, [])
    assert [choice["place"] for choice in answer["choices"]] == [f"{ACCOUNT} {REGION}", f"{OTHER} {REGION}"]
    assert ask(plan=answer["choices"][1]["plan"])["answer"] == "raw.orders is read by copy."
    assert ask(f"who reads raw.orders in account {OTHER}")["answer"] == "raw.orders is read by copy."
    assert ask("who reads raw.orders", [OTHER])["answer"] == "raw.orders is read by copy."


def test_a_near_name_is_offered_and_never_assumed(ask):
    for question, near in {
        "who writes custmer_360": "mart.customer_360",
        "who writes sales": "reporting.sales_report",
        "what breaks if I drop orders.amont": "raw.orders.amount",
    }.items():
        answer = ask(question)
        assert (answer["outcome"], [choice["name"] for choice in answer["choices"]]) == ("unknown", [near])


def test_nothing_outside_the_scope_is_found_offered_or_sent(ask, server):
    server.answer = lambda request: {"intent": "upstream"}
    for question in ("where does revenue come from", "who writes sales", "unearth revenue for me", "what changed"):
        assert "sales_report" not in str(ask(question, [OTHER]))
    assert server.requests == []
    assert ask("where does PII end up", [OTHER])["outcome"] == "unknown"
    ask(accounts=[OTHER], status=404, plan={"intent": "impact", "dataset_id": dataset("raw.orders").pk})


def test_a_link_does_not_name_its_table_in_another_account(ask):
    store.link(end(f"linked.shared@{OTHER}"), end("raw.orders"), "A resource link.", account=ACCOUNT, region=REGION)
    assert ask("who reads linked.shared")["plan"]["dataset"] == "raw.orders"
    assert "raw.orders" not in str(ask("who reads linked.shared", [OTHER]))


def test_a_word_that_is_a_tag_and_a_column():
    store.add_tag("revenue", dataset("raw.orders"), "amount", "steward")
    assert planned("where does revenue end up") == "tagged REVENUE"
    assert planned("where does revenue come from") == "upstream reporting.sales_report.revenue"
    assert planned("where does sales_report.revenue end up") == "downstream reporting.sales_report.revenue"


def test_a_bad_request_is_refused(ask):
    for body in (
        {},
        {"question": "x" * 501},
        {"question": "who writes this", "column": "id"},
        {"plan": {"intent": "cypher"}},
        {"plan": {"intent": "impact"}},
        {"plan": {"intent": "tags", "job_id": 1}},
        {"plan": {"intent": "changes"}},
    ):
        assert ask(status=400, **body)["detail"]


def test_a_jobs_failure_touches_all_that_depends_on_what_it_writes(ask):
    answer = ask("What breaks if the customer_360 job fails?")
    assert answer["reading"] == "Read as: what depends on the job customer_360, and so may break."
    assert "Jobs: Build-Sales.\nDatasets: mart.customer_360 and reporting.sales_report." in answer["answer"]
    assert "It may go on to" in answer["answer"] and "s3://exports/CRM/mailing-list" in answer["answer"]
    unreviewed = ask("what breaks if the export job fails")
    assert unreviewed["answer"].startswith("No confirmed edge depends on the job export.")
    assert [item["name"] for item in unreviewed["possible"]] == ["s3://exports/CRM/mailing-list"]


def test_a_tag_is_followed_on_from_a_table_that_inherited_it(ask):
    [copy] = publish(edge("mart.customer_360:email", "crm.people:mail", "direct"), name="crm")
    publish(edge("raw.orders:email", "other.copy:email", "direct"), name="elsewhere")
    answer = ask("Where does the PII in customer 360 end up?")["answer"]
    assert "holds PII in email." in answer and "Columns: crm.people.mail." in answer and "other.copy" not in answer
    assert (
        "Yes: PII from mart.customer_360 reaches crm.people, in mail."
        in ask("does PII in customer 360 reach people")["answer"]
    )
    store.stop_tag("PII", Relationship.objects.get(pk=copy), "It is hashed.", "steward")
    answer = ask("Where does the PII in customer 360 end up?")["answer"]
    assert "Columns:" not in answer and "stopped the tag before crm.people.mail" in answer


def test_limits_narrow_the_answer(ask):
    expected = {
        "what breaks if I drop amount and email from orders": "email and reporting.sales_report.revenue.",
        "which tables does raw.orders feed": "mart.customer_360 (directly); reporting.sales_report (indirectly).",
        "which tables does raw.orders feed directly": "1 dataset directly downstream of raw.orders: mart.customer_360.",
        "which raw tables feed the sales report": "1 dataset in raw upstream of reporting.sales_report: raw.orders (",
        "how many jobs feed the sales report": "2 jobs upstream of reporting.sales_report: Build-Sales (directly); cus",
        "which columns does build sales write": "1 column that the job Build-Sales writes: reporting.sales_report.rev",
        "which dashboards use orders.amount": "No confirmed edge shows any dashboard depending on raw.orders.amount.",
        "does raw.orders feed the sales report directly": "Not directly",
        "does build sales read customer 360": "Yes, directly: the job Build-Sales reads mart.customer_360.",
    }
    for question, text in expected.items():
        answer = ask(question)
        assert text in answer["answer"] and ask(plan=answer["plan"])["answer"] == answer["answer"], answer["answer"]


def test_a_no_to_reaching_is_earned(ask, monkeypatch):
    def says(question, *accounts):
        return ask(question, list(accounts) or None)["answer"]

    assert says("does orders.amount reach the sales report").splitlines() == [
        "Yes: raw.orders.amount reaches reporting.sales_report, in revenue.",
        "Path: raw.orders.amount -[customer_360: calculation]-> mart.customer_360.amount_eur "
        "-[Build-Sales: aggregation]-> reporting.sales_report.revenue",
    ]
    assert "which decides its rows" in says("does orders.status reach customer 360")
    assert says("does orders.email reach the sales report").startswith("Possibly")
    assert says("does orders reach the mailing list").startswith("Possibly")
    publish(edge("a.one", "a.two"), name="one")
    question, unsure = "does a.one reach raw.orders", "No known path leads from a.one to raw.orders, but one cannot be"
    assert says(question).startswith(unsure) and "Not scanned" in says(question)
    monkeypatch.setattr(scans, "unscanned", lambda scope: [])
    assert says(question).startswith("No: a.one does not reach raw.orders.")
    publish(edge(f"a.two@{ACCOUNT}", "b.three"), name="theirs", account=OTHER)
    assert says(question).startswith("No:") and says(question, ACCOUNT).startswith(unsure)
    record(edge("a.two", "a.four"), name="unreviewed")
    assert says(question).startswith(unsure)
    publish(edge("c.one", "c.two"), gap("c.three", sources=["c.one"]), name="gappy")
    assert "1 gap" in says("does c.one reach raw.orders") and "cannot be ruled out" in says(
        "does c.one reach raw.orders"
    )


def test_runs_and_gaps(ask):
    assert ask("when did build sales last run")["answer"].startswith("No run of the job Build-Sales")
    Job.objects.get(name="Build-Sales").runs.create(run_id="1", state="FAILED", started_at=NOW)
    assert "2026-04-16 12:00 UTC (failed)" in ask("recent runs of build sales")["answer"]
    assert ask("open gaps")["answer"].startswith("The jobs that you can see have 1 open gap, in Build-Sales.")
    assert [len(ask(f"gaps in {name}")["gaps"]) for name in ("the sales report", "revenue", "build sales")] == [1, 0, 1]
    assert ask("open gaps", [OTHER])["gaps"] == []


def test_runs_of_all_jobs(ask):
    assert ask("failed runs")["answer"].startswith("No failed run has been scanned")
    for name, state in (("Build-Sales", "TIMEOUT"), ("export", "SUCCEEDED")):
        Job.objects.get(name=name).runs.create(run_id="1", state=state, started_at=NOW)
    failed = ask("which jobs failed?")["answer"]
    assert "1 failed run." in failed and "Build-Sales at 2026-04-16 12:00 UTC (timeout)" in failed
    assert "2 runs in that time" in ask("which jobs ran on 2026-04-16")["answer"]
    assert ask("failed runs", [OTHER])["answer"].startswith("No failed run")


def test_entries_links_and_the_nearest_questions(ask):
    assert ask("where does PII enter?")["answer"].startswith("PII is tagged in raw.orders, on email.")
    assert "Yes: raw.orders reaches" in ask("is the sales report connected to raw.orders")["answer"]
    assert planned("who writes the sales report >> when did that job last run") == "runs job Build-Sales"
    refused = ask("which jobs do not read raw.orders")
    assert refused["plan"] is None and [one["plan"]["intent"] for one in refused["choices"]] == ["readers"]


def test_owners(ask):
    Job.objects.filter(name="Build-Sales").update(owner="Finance")
    Dataset.objects.filter(name="mart.customer_360").update(owner="Data Platform")
    assert ask("who owns customer 360")["answer"] == "mart.customer_360 is owned by Data Platform. It was set directly."
    assert "written by the job Build-Sales, which Finance owns." in ask("who owns the sales report")["answer"]
    assert ask("what does the finance team own")["answer"] == "Finance owns 1 job: Build-Sales."
    assert (
        "Data Platform owns mart.customer_360.\nFinance owns the job" in ask("who do I warn if I drop orders")["answer"]
    )
    assert ask("what does finance own", [OTHER])["plan"] is None


def test_the_page_says_how_it_read_the_question_and_its_choices_lead_to_answers(client_as):
    client = client_as("viewer")
    page = client.get("/ask/", {"q": "does email reach the sales report"}).text
    link = re.findall(r'href="(\?q=[^"]*)"', page)[-1]
    assert "Read as: whether data from raw.orders.email reaches" in client.get(f"/ask/{html.unescape(link)}").text
    page = client.get("/ask/", {"q": "I am lost. waht does build sales read"}).text
    assert "Took “waht” as “what”. Left aside: “i am lost”." in page
    previous = html.unescape(re.findall(r'name="previous" value="([^"]+)"', page)[0])
    assert "the job export comes from" in client.get("/ask/", {"q": "same for export", "previous": previous}).text
    assert "depends on the job Build-Sales" in client.get("/ask/", {"q": "what if it fails", "previous": previous}).text
    assert client.get("/ask/", {"plan": "{"}).status_code == 400


def test_the_models_plan_is_only_offered(ask, server):
    server.answer = lambda request: {"intent": "impact"}
    assert ask("who writes customer_360")["planned_by"] == "rules" and server.requests == []
    answer = ask("would scrubbing orders.amount cause chaos?")
    assert (answer["planned_by"], answer["outcome"], answer["citations"]) == ("model", "ambiguous", [])
    [choice] = answer["choices"]
    assert cited(ask(plan=choice["plan"])) == ["raw.orders.amount", "mart.customer_360.amount_eur"]


def test_the_model_does_not_excuse_an_unknown_name_or_a_limit(server):
    server.answer = lambda request: {"intent": "impact"}
    for question in (
        "unearth the roots of orders.tax",
        "unearth the roots of the moon",
        "would scrubbing tax in orders cause chaos",
        "which jobs do not gobble raw.orders",
        "which jobs gobbled raw.orders yesterday",
    ):
        assert planned(question) == "no", question


@pytest.mark.parametrize(
    "nonsense", [hang, raw(b"", 500), completion("MATCH (n) RETURN n"), {"intent": "delete"}, {"intent": ["writers"]}]
)
def test_a_failing_model_is_as_none(server, monkeypatch, nonsense):
    monkeypatch.setattr(model, "PATIENCE_SECONDS", 0.2)
    server.answer = lambda request: nonsense
    assert planned("sing about raw.orders") == "no"
