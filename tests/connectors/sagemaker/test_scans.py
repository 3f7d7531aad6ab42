from datetime import UTC, datetime, timedelta

import pytest

from lineage import graph, store
from lineage.ingest import scans
from lineage.models import Dataset, IcebergTable, Job, Pin, Snapshot
from lineage.owners import Owners
from tests.connectors.glue.helpers import confirm_all, counts, edges, log, scan
from tests.connectors.sagemaker.account import ROLE, SageMaker, channel, processing
from tests.store.helpers import dataset

pytestmark = pytest.mark.slow

FEATURES = "s3://lake-111122223333/ml/features/"


def day(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number)


def run(number, base="churn"):
    return f"{base}-{day(number):%Y-%m-%d}-02-00-00-000"


@pytest.fixture(autouse=True)
def switched_on(source, account):
    scans.change_source(source, connectors={"glue": {}, "sagemaker": {}})
    account.table("ml.features", "age email")


@pytest.fixture
def sagemaker(account, gateway):
    return SageMaker(gateway, account)


def reached(found):
    return [item.name for item in found if item.type == "asset"]


def test_a_tag_reaches_the_model_through_a_path_that_a_job_writes(source, account, gateway):
    """On moto. The writer is analysed only by the second scan, which must update the model too."""
    account.job("write", 'spark.table("ml.features").select("email").write.parquet("s3://out/train/")')
    account.client("sagemaker").create_training_job(
        TrainingJobName=run(0),
        AlgorithmSpecification={"TrainingInputMode": "File"},
        RoleArn=ROLE,
        InputDataConfig=[channel("s3://out/train/")],
        OutputDataConfig={"S3OutputPath": "s3://models/"},
        ResourceConfig={"InstanceType": "ml.m5.large", "InstanceCount": 1, "VolumeSizeInGB": 1},
        StoppingCondition={"MaxRuntimeInSeconds": 60},
        Tags=[{"Key": "team", "Value": "Science"}],
    )
    scans.change_source(source, exclude=["write"])
    scan(source)
    assert not edges()
    scans.change_source(source, exclude=[])
    assert counts(scan(source)) == {"analysed": 2}
    assert [one.name for one in Owners().of_datasets([dataset("churn").pk]).values()] == ["Science"]
    confirm_all()
    store.add_tag("PII", dataset("ml.features"), "email", "steward")
    assert reached(graph.tagged_data("PII").items) == ["churn"]
    assert not reached(graph.impact(dataset("ml.features"), "age").items)
    assert Dataset.objects.get(kind="model").location.endswith(f"?region=eu-west-1#/jobs/{run(0)}")
    assert counts(scan(source)) == {"unchanged": 2} and scans.try_connection(source)["ok"]
    calls, policy = (
        [call for call in gateway.calls if call.service == "sagemaker"],
        scans.policies(source)["permissions"],
    )
    assert all(
        call.operation.startswith(("List", "Describe")) and call.allowed_by(policy, account.number) for call in calls
    )


def test_runs_are_read_once_and_outlive_the_history(source, account, gateway, sagemaker, api_as):
    for number in range(5):
        sagemaker.train(run(number), f"{FEATURES}day={number}/", at=day(number))
    sagemaker.train(run(5), "s3://other/data", at=day(5), TrainingJobStatus="InProgress")
    sagemaker.add(processing(run(0, "prep"), {"in": FEATURES}, {"out": "s3://out/prepared"}))
    gateway.fail("sagemaker:*", "ThrottlingException", times=3)
    assert counts(scan(source)) == {"analysed": 2}
    job = Job.objects.get(name="training churn")
    assert (job.runs.count(), job.last_run_state) == (6, "RUNNING")
    confirm_all()
    confirmed = {"ml.features.age -> churn.age", "ml.features.email -> churn.email"}
    assert set(edges("confirmed")) == confirmed
    assert "s3://out/prepared" in [item.name for item in graph.impact(dataset("ml.features"), "age").possible]

    sagemaker.jobs = {"Training": {}, "Processing": {}}
    sagemaker.train(run(5), "s3://other/data", at=day(5), TrainingJobStatus="Failed")
    gateway.calls.clear()
    assert counts(scan(source)) == {"unchanged": 2}
    assert len(gateway.made("DescribeTrainingJob")) == 1 and job.runs.first().state == "FAILED"
    gateway.deny("sagemaker:ListTrainingJobs")
    assert "sagemaker:ListTrainingJobs was denied" in log(scan(source))
    gateway.faults.clear()
    assert set(edges("confirmed")) == confirmed

    model = Dataset.objects.get(kind="model")
    assert api_as("steward").delete(f"/api/v1/assets/{model.pk}/").status_code == 204
    scan(source)
    assert not edges("confirmed")
    sagemaker.train(run(200), "s3://other/data", at=day(200))
    scan(source)
    assert [*job.accesses.filter(current=True, writes=False).values_list("dataset__name", flat=True)] == [
        "s3://other/data"
    ]
    assert Dataset.objects.get(kind="model", missing_at=None) == model


def test_a_run_that_cannot_be_described_is_a_gap_until_it_can(source, sagemaker):
    sagemaker.train(run(0), FEATURES)
    sagemaker.train(run(1, "other"), FEATURES)
    sagemaker.errors[run(0)] = "AccessDeniedException"
    scan(source)
    assert [gap.job.name for gap in graph.impact(dataset("ml.features")).gaps] == ["training churn"]
    sagemaker.errors.clear()
    scan(source)
    assert not graph.impact(dataset("ml.features")).gaps and "ml.features.age -> churn.age" in edges()


def test_each_training_pins_the_snapshot_that_was_current_if_that_is_known(source, sagemaker):
    scan(source)
    table = dataset("ml.features")
    IcebergTable.objects.create(dataset=table, current_snapshot_id="9", read_at=day(10))
    # The parent of 5 was never seen, and 7 was rolled back.
    for id, parent in (("1", ""), ("3", "1"), ("5", "4"), ("7", "5"), ("9", "5")):
        Snapshot.objects.create(
            dataset=table, snapshot_id=id, parent_id=parent, committed_at=day(int(id)), aside=id == "7"
        )
    for number in range(0, 13, 2):
        sagemaker.train(run(number), FEATURES, at=day(number))
    for _ in range(2):
        scan(source)
        assert set(Pin.objects.values_list("version", "snapshot__snapshot_id")) == {
            (run(2), "1"),
            (run(6), "5"),
            (run(10), "9"),
        }
