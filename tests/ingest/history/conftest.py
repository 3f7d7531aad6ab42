import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from lineage.ingest.events import inbox
from lineage.models import Event
from review.models import Token
from tests.review.users import bearer, person


@pytest.fixture
def api(db):
    return lambda role="viewer", accounts=None: bearer(Token.issue(person(role, accounts), role)[1])


@pytest.fixture
def report(db):
    """Reports one Spark action as OpenLineage's listener does, `ago` minutes ago. Datasets are as `used` gives them."""

    def report(job, *, ago=0, ends="COMPLETE", reads=(), writes=(), application="", account="111122223333", **facets):
        at, run = timezone.now() - timedelta(minutes=ago), str(uuid.uuid4())
        facets |= {"spark_applicationDetails": {"applicationId": application}} if application else {}

        def placed(dataset):
            return {"namespace": f"arn:aws:glue:eu-west-1:{account}", **dataset}

        event = {
            "job": placed({"name": job}),
            "run": {"runId": run, "facets": facets},
            "inputs": [*map(placed, reads)],
            "outputs": [*map(placed, writes)],
        }
        times = {"START": at - timedelta(seconds=50), **({ends: at} if ends else {})}
        inbox.accept(
            "openlineage", [event | {"eventType": kind, "eventTime": at.isoformat()} for kind, at in times.items()]
        )
        inbox.drain()
        assert not Event.objects.exclude(state="done").exists()
        return run

    return report


@pytest.fixture
def used():
    def used(table, operation="", rows=None, partitions=(), **facets):
        if operation:
            facets["lifecycleStateChange"] = {"lifecycleStateChange": operation.upper()}
        if rows is not None:
            facets["outputStatistics"] = facets["inputStatistics"] = {"rowCount": rows, "size": rows * 10}
        if partitions:
            condition = {"partitions": [{"dimensions": {"dt": day}} for day in partitions]}
            facets["subset"] = {"inputCondition": condition, "outputCondition": condition}
        return {"name": f"table/{table.replace('.', '/')}", "facets": facets}

    return used
