"""What a scan of Glue finds out about owners, and about what has been removed."""

import pytest

from lineage.models import Dataset, Drift, Job
from lineage.owners import Owners
from tests.connectors.configurations import refused_calls
from tests.connectors.glue.helpers import log, scan

pytestmark = pytest.mark.slow


def owners():
    found = Owners()
    jobs, datasets = Job.objects.in_bulk(), Dataset.objects.in_bulk()
    named = [(jobs[pk], one) for pk, one in found.of_jobs([*jobs]).items()]
    named += [(datasets[pk], one) for pk, one in found.of_datasets([*datasets]).items()]
    return {str(thing): one.name for thing, one in named}


def test_a_scan_reads_owners_and_notices_what_is_no_longer_written(account, source, gateway):
    def job(columns):
        code = f'spark.table("raw.orders").select({columns}).write.saveAsTable("mart.sales")'
        account.job("load", code, Tags={"Team": "Sales"})

    account.table("raw.orders", "id amount", Owner="owner")
    account.table("raw.people", "id", Owner="People")
    arn = f"arn:aws:glue:{account.region}:{account.number}:database/raw"
    account.glue.tag_resource(ResourceArn=arn, TagsToAdd={"owner": "Lake"})
    job('"id", "amount"')
    scan(source)
    assert owners() == (expected := {"load": "Sales", "raw.orders": "Lake", "raw.people": "People"})
    assert not refused_calls(gateway, source)

    job('"id"')
    gateway.deny("glue:GetTags")
    done = scan(source)
    assert (done.state, owners()) == ("done", expected) and "The tags stay as they were" in log(done)
    account.glue.delete_job(JobName="load")
    scan(source)
    assert [one.summary for one in Drift.objects.order_by("pk")] == [
        "The job load no longer writes mart.sales.amount.",
        "The job load, which wrote mart.sales, was removed.",
    ]
