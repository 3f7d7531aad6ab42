"""Stands in for an account's SageMaker, since moto neither pages its jobs nor lets a test choose their times."""

from datetime import UTC, datetime, timedelta

PAGE = 2
ROLE = "arn:aws:iam::111122223333:role/sagemaker"


def channel(uri, name="train", type="S3Prefix", **fields):
    return {"ChannelName": name, "DataSource": {"S3DataSource": {"S3DataType": type, "S3Uri": uri, **fields}}}


def training(name, *channels, output="s3://models/out/", **fields):
    """As `DescribeTrainingJob` gives it. A channel may be just its S3 prefix."""
    given = [channel(one, f"data{at}") if isinstance(one, str) else one for at, one in enumerate(channels)]
    return {
        "TrainingJobName": name,
        "TrainingJobStatus": "Completed",
        "SecondaryStatus": "Completed",
        "AlgorithmSpecification": {"TrainingImage": "registry/sagemaker-xgboost:1.7-1", "TrainingInputMode": "File"},
        **({"InputDataConfig": given} if given else {}),
        "OutputDataConfig": {"S3OutputPath": output},
        "ModelArtifacts": {"S3ModelArtifacts": f"{output}{name}/output/model.tar.gz"},
        "StoppingCondition": {},
    } | fields


def processing(name, inputs, outputs, **fields):
    """As `DescribeProcessingJob` gives it. By name, each input is a prefix or a dataset definition."""

    def source(given):
        is_prefix = isinstance(given, str)
        return {"S3Input": {"S3Uri": given, "S3DataType": "S3Prefix"}} if is_prefix else {"DatasetDefinition": given}

    written = [
        {"OutputName": it, "S3Output": {"S3Uri": uri, "S3UploadMode": "EndOfJob"}} for it, uri in outputs.items()
    ]
    return {
        "ProcessingJobName": name,
        "ProcessingJobStatus": "Completed",
        "ProcessingInputs": [{"InputName": it, **source(given)} for it, given in inputs.items()],
        "ProcessingOutputConfig": {"Outputs": written},
        "ProcessingResources": {
            "ClusterConfig": {"InstanceCount": 1, "InstanceType": "ml.m5.large", "VolumeSizeInGB": 1}
        },
        "AppSpecification": {"ImageUri": "registry/sagemaker-scikit-learn:1.2-1"},
    } | fields


class SageMaker:
    def __init__(self, gateway, account):
        self._prefix = f"arn:aws:sagemaker:{account.region}:{account.number}"
        self.jobs = {"Training": {}, "Processing": {}}
        self.errors = {}
        """The code with which describing a job fails, by its name."""
        gateway.stand_in("sagemaker", "ListTags", lambda asked: {"Tags": []})
        for kind in self.jobs:
            gateway.stand_in("sagemaker", f"List{kind}Jobs", lambda asked, kind=kind: self._list(kind, asked))
            gateway.stand_in("sagemaker", f"Describe{kind}Job", lambda asked, kind=kind: self._describe(kind, asked))

    def train(self, name, *channels, at=None, **fields):
        """`train("churn-2026-01-05-02-00-00-000", "s3://lake/features/")` gives the model `churn`."""
        self.add(training(name, *channels, **fields), at)

    def add(self, job, at=None):
        kind = "Training" if "TrainingJobName" in job else "Processing"
        name, jobs = job[f"{kind}JobName"], self.jobs[kind]
        at = at or datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=len(jobs))
        jobs[name] = job | {f"{kind}JobArn": f"{self._prefix}:{kind.lower()}-job/{name}", "CreationTime": at}

    def _list(self, kind, asked):
        start, keys = int(asked.get("NextToken", 0)), (f"{kind}JobName", f"{kind}JobArn", f"{kind}JobStatus")
        jobs = [
            one
            for one in self.jobs[kind].values()
            if one["CreationTime"].timestamp() > asked.get("CreationTimeAfter", 0)
        ]
        page = [{key: one[key] for key in (*keys, "CreationTime")} for one in jobs[start:][:PAGE]]
        return {f"{kind}JobSummaries": page} | ({"NextToken": str(start + PAGE)} if jobs[start + PAGE :] else {})

    def _describe(self, kind, asked):
        name = asked[f"{kind}JobName"]
        return self.errors.get(name) or self.jobs[kind].get(name, "ResourceNotFound")
