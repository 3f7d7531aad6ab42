"""An argument's value is stored only where lineage rests on it."""

from functools import partial

import pytest
from django.db import connection

from lineage.analysis import bundle
from lineage.ingest.jobs.argument_keys import key_of
from lineage.models import Analysis, Job, Run
from lineage.store.digests import keyed_digest
from tests.connectors.glue.helpers import copy, counts, edges, scan

LOADER = 'a = getResolvedOptions(sys.argv, ["TABLE"])\n' + copy('"raw." + a["TABLE"]', '"clean." + a["TABLE"]')


@pytest.fixture
def statements():
    """All that is sent to the database, since what is written and then removed stays in its log and its backups."""
    sent = []

    def note(execute, sql, parameters, many, context):
        sent.append(f"{sql} {[getattr(one, 'obj', one) for one in parameters or ()]}")
        return execute(sql, parameters, many, context)

    with connection.execute_wrapper(note):
        yield sent


def targets(status="pending"):
    return {edge.target.name for edge in edges(status).values()}


def test_no_other_value_ever_reaches_the_database(account, source, statements):
    account.job("load", LOADER, {"--TABLE": "orders", "--A": "canary1"}, NonOverridableArguments={"--B": "canary2"})
    account.trigger("nightly", "load", {"--TABLE": "refunds", "--C": "canary3", "--B": "canary4"})
    account.run("load", {"--TABLE": "returns", "--D": "canary5"})
    account.job("not_chosen", LOADER, {"--TABLE": "canary6"})
    account.trigger("other", "not_chosen", {"--TABLE": "canary7"})
    account.job("broken", "def (", {"--TABLE": "canary8"})
    account.run("broken", {"--TABLE": "canary9"})
    assert counts(scan(source, include=["load", "broken"])) == {"analysed": 1, "failed": 1}
    assert "returns" in str(statements) and "canary" not in str(statements)
    run = Run.objects.get(job__name="load")
    assert (run.arguments["--TABLE"], run.arguments["--D"]) == ("returns", "[redacted]")
    analysis = Analysis.objects.get(job__name="load", key="")
    assert analysis.arguments == {"--TABLE": "orders", "--A": "[redacted]", "--B": "[redacted]"}
    assert analysis.digests["--A"] == keyed_digest("canary1")


@pytest.mark.one_database
def test_a_key_is_no_test_for_a_guess(account, source):
    for name in ("one", "two"):
        account.job(name, LOADER)
        account.run(name, overrides := {"--TABLE": "orders", "--PIN_OF": "1234"})
    scan(source)
    keys = set(Analysis.objects.values_list("key", flat=True))
    assert len(keys) == 2 and not any(
        key_of(partial(bundle.Job.from_glue, {"Name": "one"}), overrides) in key for key in keys
    )


@pytest.mark.one_database
def test_a_change_of_a_value_that_is_not_stored_is_noticed(account, source):
    account.job("load", LOADER, {"--TABLE": "orders", "--db_password": "first"})
    scan(source)
    assert counts(scan(source)) == {"unchanged": 1}
    account.job("load", None, {"--TABLE": "orders", "--db_password": "second"})
    assert counts(scan(source)) == {"analysed": 1}


@pytest.mark.one_database
def test_an_argument_that_only_looks_like_a_secret_names_its_column(account, source):
    code = 'a = getResolvedOptions(sys.argv, ["PASSWORD"])\n' + copy('"raw.cards"', '"clean.cards"', 'a["PASSWORD"]')
    account.job("load", code, {"--PASSWORD": "card_ref"})
    for column in ("pin_ref", "cvv_ref"):
        account.run("load", {"--PASSWORD": column})
    scan(source)
    assert {edge.target_column for edge in edges().values()} == {"card_ref", "pin_ref", "cvv_ref"}
    assert counts(scan(source)) == {"unchanged": 1}


@pytest.mark.one_database
def test_runs_that_differ_only_in_a_secret_are_one_set(account, source):
    account.job("load", LOADER)
    for number in range(3):
        account.run("load", {"--TABLE": "orders", "--api_password": f"Xy7!{number}"})
    scan(source)
    assert Analysis.objects.count() == 1


@pytest.mark.one_database
def test_a_worker_that_did_not_discover_the_source_lists_it_once(account, source, gateway, monkeypatch):
    monkeypatch.setattr("lineage.connectors.glue.discovery.cache_listing", lambda *_: None)
    monkeypatch.setattr("lineage.ingest.scans.steps.BATCH", 1)
    for name in ("orders", "refunds"):
        account.job(name, LOADER, {"--TABLE": name})
    account.trigger("nightly", "orders", {"--TABLE": "returns"})
    scan(source)
    assert targets() == {"clean.orders", "clean.refunds", "clean.returns"}
    assert len(gateway.made("GetJobs")) == len(gateway.made("GetTriggers")) == 2


@pytest.mark.one_database
def test_a_set_whose_run_cannot_be_read_follows_the_code_with_what_was_stored(account, source, gateway):
    account.job("load", LOADER, {"--OUT": "clean"})
    account.run("load", {"--TABLE": "orders", "--OUT": "mart"})
    scan(source)
    gateway.deny("glue:GetJobRuns")
    account.script("load", "def (")
    scan(source)
    account.script("load", LOADER.replace("clean.", "tidy."))
    scan(source)
    assert targets() == {"tidy.orders"}

    account.script("load", LOADER.replace('"clean."', 'a["OUT"] + "."').replace("argv, [", 'argv, ["OUT", '))
    scan(source)
    assert Job.objects.get().coverage == "partial" and "clean.orders" not in targets()
    gateway.faults.clear()
    scan(source)
    assert Job.objects.get().coverage == "complete" and targets() == {"mart.orders"}
