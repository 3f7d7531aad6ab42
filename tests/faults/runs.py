"""Runs as producers report them. Neither of a run's two messages will do without the other."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

SOURCE = "s3://runs/in"


@dataclass
class Reported:
    number: int

    @property
    def id(self):
        return str(UUID(int=self.number))

    @property
    def job(self):
        return f"reported {self.number // 10}"

    @property
    def target(self):
        return f"s3://runs/out/{self.number}"

    @property
    def uses(self):
        """Datasets, with the rows written."""
        return (SOURCE, None), (self.target, self.number)

    def openlineage(self):
        source = {"namespace": "s3://runs", "name": "in"}
        output = {
            "namespace": "s3://runs",
            "name": f"out/{self.number}",
            "facets": {"columnLineage": {"fields": {"b": {"inputFields": [{**source, "field": "b"}]}}}},
            "outputFacets": {"outputStatistics": {"rowCount": self.number}},
        }
        run = {"run": {"runId": self.id}, "job": {"namespace": "drill", "name": self.job}}
        return [
            {**run, "eventType": kind, "eventTime": datetime.now(UTC).isoformat(), **datasets}
            for kind, datasets in (("START", {"inputs": [source]}), ("COMPLETE", {"outputs": [output]}))
        ]

    def spline(self):
        write = {"id": "write", "outputSource": self.target, "childIds": ["read"]}
        operations = {"write": write, "reads": [{"id": "read", "inputSources": [SOURCE], "output": ["b"]}]}
        plan = {"id": self.id, "name": self.job, "operations": operations, "attributes": [{"id": "b", "name": "b"}]}
        extra = {"appId": self.id, "writeMetrics": {"numOutputRows": self.number}}
        return plan, {"planId": self.id, "timestamp": int(time.time() * 1000), "extra": extra}
