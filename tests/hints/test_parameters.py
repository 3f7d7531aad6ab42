"""Hints on a part of a parameter's JSON, and on the parameters under a path."""

import pytest

from tests.hints.helpers import SSM, causes, export, gap_of, post, targets

CONFIG = f"config = json.loads({SSM})\n"
BY_PATH = 'found = boto3.client("ssm").get_parameters_by_path(Path="/app/")["Parameters"]\n'


def test_one_key_of_a_parameters_json_can_be_given_and_so_can_all_of_it(load, steward):
    keys = load("keys", CONFIG + export('config["out"].get("tier") + "/" + config["team"]', "a"))
    loop = load("loop", CONFIG + 'for one in config["zones"]:\n  ' + export("one", "b"))
    secret = load("secret", CONFIG + export('config["password"]', "c"))
    post(steward, gap=gap_of(keys), values=["gold"])
    post(steward, gap=gap_of(loop), values=["east", "west"])
    post(steward, status=400, gap=gap_of(secret), values=["Hunter2xyz"])
    assert causes() == {("keys", "ssm_parameter:/app/tier#team"), ("secret", "ssm_parameter:/app/tier#password")}
    assert targets() > {"s3://lake/gold/{team}/a.id*", "s3://lake/east/b.id*", "s3://lake/west/b.id*"}

    whole = post(steward, gap=gap_of(keys), values=['{"out": {"tier": "tin"}, "team": "risk", "zones": ["north"]}'])
    assert whole["subject"] == "/app/tier"
    assert targets() > {"s3://lake/tin/risk/a.id*", "s3://lake/north/b.id*"}


@pytest.mark.slow
def test_the_parameters_under_a_path_are_given_by_name(load, steward):
    named = BY_PATH + 'config = {one["Name"].split("/")[-1]: one["Value"] for one in found}\n'
    by_key = load("by_key", named + export('config["tier"]', "a"))
    load("alone", export(SSM, "b"))
    tested = load(
        "tested", BY_PATH + 'for p in found:\n  if p["Name"] == "/app/zone":\n    ' + export('p["Value"]', "c")
    )
    post(steward, gap=gap_of(by_key), values=["gold"])
    assert causes() == {("tested", "ssm_parameter:/app/*")}
    assert "one object" in post(steward, status=400, gap=gap_of(tested), values=["east"])["detail"]
    post(steward, gap=gap_of(tested), values=[{"/app/zone": "east", "other": "x"}])
    assert (targets(), causes()) == ({"s3://lake/gold/a.id*", "s3://lake/gold/b.id*", "s3://lake/east/c.id*"}, set())


def test_values_for_a_placeholders_schema_name_the_dataset(load, steward):
    job = load("copy", f'spark.table({SSM}).write.parquet("s3://lake/x")')
    gap = gap_of(job, code="no_schema")
    post(steward, status=400, gap=gap, values=["{tier}"])
    post(steward, status=400, gap=gap, columns=[{"name": "*"}])
    post(steward, gap=gap, values=["raw.orders"])
    assert (targets(), causes()) == ({"s3://lake/x.id*", "s3://lake/x.amount*"}, set())
