"""`headwater check`, against a live server that has the example estate."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.apps import apps

from appliance import example
from appliance.check.formats import as_markdown, as_text
from appliance.cli import main
from lineage.analysis.sandbox import Analyser
from lineage.connectors.folder.importer import Importer
from lineage.models import Relationship
from review.models import User
from review.people.credentials import token_for

CODE = example.ESTATE / "s3/shop-glue"
LIBRARY = ["--py-files", CODE / "lib/shoplib.py"]


@pytest.fixture
def check(live_server, monkeypatch, capsys, tmp_path):
    """Checks a job's script with one text replaced, and gives the exit status and what was printed."""
    monkeypatch.setenv("HEADWATER_TOKEN", token_for("viewer", "viewer"))

    def check(job, old="", new="", options=LIBRARY, *, format="text", path=None, server=live_server.url):
        if path is None:
            code, path = (CODE / f"jobs/{job}.py").read_text(), tmp_path / f"{job}.py"
            assert old in code
            path.write_text(code.replace(old, new))
        status = main(["check", str(path), "--server", server, "--format", format, *map(str, options)])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if format == "json" else printed.out + printed.err

    return check


def stored():
    return {model: model.objects.count() for model in apps.get_models()}


def test_what_a_new_version_would_do(check, tmp_path):
    example.load()
    before = stored()
    assert check("clean_orders") == (0, "clean_orders: safe to deploy.\n")

    amount = '("amount", "string", "amount", "decimal(12,2)"),'
    status, result = check("clean_orders", amount, amount.replace('g", "amount', 'g", "total'), format="json")
    assert status == 1 and [change["column"] for change in result["added"]] == ["total"]
    [removed] = result["removed"]
    users = {(item["name"], item["column"]) for item in removed["impact"]["results"]}
    assert removed["column"] == "amount" and {("order_facts", None), ("reporting.sales_report", "revenue")} < users
    status, text = check("clean_orders", amount, format="markdown")
    assert (
        status == 1 and "#### Removed\n\n- `clean.orders.amount`" in text and "`reporting.sales_report.revenue`" in text
    )

    status, text = check("clean_order_lines", '    "category",\n')
    assert status == 0 and "clean.order_lines.category: No longer written.\n    nothing uses it" in text
    status, text = check("customer_360", '"birth_date", "phone", ', '"birth_date", ')
    assert status == 1 and "PII reaches mart.customer_360.phone" in text
    status, text = check("clean_orders", "typed =", "typed = =")
    assert status == 1 and "it cannot be read" in text

    # What is given wins over the server's arguments, and a bundle brings its own.
    assert "No longer written" in check("clean_orders", options=[*LIBRARY, "--arg", "TARGET_DB=other"])[1]
    bundles = {bundle.name: bundle for bundle in example.bundles(tmp_path / "bundles")}
    (bundles["order_facts"] / "catalog.json").unlink()
    assert check("order_facts", options=[], path=bundles["order_facts"])[0] == 0
    (bundles["order_facts"] / "s3/shop-glue/jobs/order_facts.py").write_text("def (")
    status, text = check("order_facts", options=[], path=bundles["order_facts"])
    assert status == 1 and "cannot be parsed" in text and "Give s3://" not in text

    # A library that is not given comes from the server only for those who may read code.
    status, text = check("clean_orders", options=[])
    assert status == 1 and "Give s3://shop-glue/lib/shoplib.py" in text
    User.objects.filter(username="viewer").update(reads_code=True)
    assert check("clean_orders", options=[])[0] == 0

    status, text = check("", path=CODE / "sql/order_facts.sql")
    assert status == 2 and "is not the script of order_facts" in text
    User.objects.filter(username="viewer").update(accounts=["999999999999"])
    assert check("clean_orders", options=["--account", example.ACCOUNT, "--region", example.REGION])[0] == 2
    assert stored() == before


def test_a_job_of_many_edges_is_checked_or_refused_by_name(check, tmp_path, monkeypatch):
    script = tmp_path / "wide.py"
    script.write_text(
        "from pyspark.sql import SparkSession, functions as F\n"
        "rows = SparkSession.builder.getOrCreate().table('raw.wide')\n"
        "every = F.coalesce(*(f'source_column_{n}' for n in range(105)))\n"
        "rows.select(*(every.alias(f'target_column_{n}') for n in range(140))).write.saveAsTable('mart.wide')\n"
    )
    with Analyser() as analyser:
        Importer(analyser, example.ACCOUNT, example.REGION).add(script)
    assert Relationship.objects.count() > 14_700
    assert check("wide", options=[], path=script) == (0, "wide: safe to deploy.\n")
    monkeypatch.setattr("review.check.api.REPORT_MEGABYTES", 1)
    status, text = check("wide", options=[], path=script)
    assert status == 2 and "over the limit of 1 MB" in text


def test_what_cannot_be_checked_is_refused(check, monkeypatch):
    def refusal(**options):
        status, text = check("clean_orders", **options)
        assert status == 2 and text.count("\n") == 1
        return text

    assert "name the job, new or not, with --job" in refusal()
    assert "treated as new" in check("clean_orders", options=[*LIBRARY, "--job", "new"])[1]
    assert "must be Headwater's address" in refusal(server="headwater.example")
    monkeypatch.setenv("HEADWATER_TOKEN", "hw_wrong")
    assert "answered 401" in refusal()
    monkeypatch.delenv("HEADWATER_TOKEN")
    assert "Set HEADWATER_TOKEN" in refusal()


def test_the_token_does_not_follow_a_redirect(monkeypatch, capsys):
    asked = []

    class Moved(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response_only(302)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    monkeypatch.setenv("HEADWATER_TOKEN", "hw_secret")
    with HTTPServer(("127.0.0.1", 0), Moved) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        status = main(
            ["check", str(CODE / "jobs/clean_orders.py"), "--server", f"http://127.0.0.1:{server.server_port}"]
        )
        server.shutdown()
    assert (status, len(asked)) == (2, 1) and "It redirects to /elsewhere" in capsys.readouterr().err


def test_names_stay_text():
    added = [{"dataset": "a.b", "column": "x` <img>\n::error::", "detail": "From <b>[c](d) @team.", "impact": None}]
    empty = dict.fromkeys(("notes", "spreads", "removed", "unverified", "changed", "gaps"), ())
    empty |= dict.fromkeys(("unsafe", "unknown", "stops"), ())
    result = {"job": "j", "safe": True, "hidden": False, "failed": False, "added": added, **empty}
    assert as_markdown(result).endswith(r"- `` a.b.x` <img> ::error:: ``: From \<b\>\[c\](d) `@team`.")
    assert "\n::error::" not in as_text(result)
