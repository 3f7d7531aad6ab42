"""The Firehose connector, which lists the streams and describes each."""

from collections.abc import Iterable, Iterator
from functools import partial

from lineage.analysis.bundle import Lookups
from lineage.analysis.naming import Server
from lineage.analysis.report import Json
from lineage.analysis.sandbox import Analysis
from lineage.aws.access import AwsError, Identity, Missing, attempt
from lineage.aws.policies import Permission, TrialContext
from lineage.connectors.configuration.translation import Context
from lineage.connectors.firehose.definitions import definition_of
from lineage.connectors.firehose.streams import translate_stream
from lineage.ingest.connector import JobList, ScanConnector
from lineage.ingest.jobs.declarations import Analyse, Declaration
from lineage.ingest.scans.aws_tags import Tags, as_mapping, read_tags
from lineage.ingest.scans.control import warn
from lineage.models import Job


def _first_stream(test: TrialContext) -> Json:
    listed = test.responses["firehose:ListDeliveryStreams"].get("DeliveryStreamNames")
    return {"DeliveryStreamName": listed[0] if listed else "headwater-connection-test"}


class FirehoseConnector(ScanConnector):
    title = "Firehose"
    job_kinds = (Job.Kind.FIREHOSE,)
    permissions = (
        Permission({"firehose:ListDeliveryStreams": {"Limit": 1}, "kafka:GetBootstrapBrokers": None}),
        Permission(
            {"firehose:DescribeDeliveryStream": _first_stream, "firehose:ListTagsForDeliveryStream": _first_stream},
            ("arn:${partition}:firehose:*:${account}:deliverystream/*",),
        ),
    )
    endpoints = {
        "kinesis-firehose": (
            "firehose:DescribeDeliveryStream",
            "firehose:ListDeliveryStreams",
            "firehose:ListTagsForDeliveryStream",
        ),
        "kafka": ("kafka:GetBootstrapBrokers",),
    }

    def list_jobs(self, identity: Identity) -> Iterable[JobList]:
        described = {name: attempt(partial(self._definition, name)) for name in self._names()}
        definitions = {name: one for name, one in described.items() if not isinstance(one, AwsError)}
        errors = {
            name: one for name, one in described.items() if isinstance(one, AwsError) and not isinstance(one, Missing)
        }
        if errors and not definitions:
            raise next(iter(errors.values()))
        self.shortfalls += (f"{error} Its lineage stays as it was." for error in errors.values())
        yield JobList(Job.Kind.FIREHOSE, definitions, hidden=errors, tags=read_tags(self.scan, definitions, self._tags))

    def fetch(self, job: Job) -> Declaration:
        def translate(lookups: Lookups, analyse: Analyse) -> Analysis:
            return translate_stream(job.name, job.definition, Context(lookups, analyse, job.account, job.region))

        return Declaration(translate, self.lookups(job))

    def _tags(self, name: str) -> Tags:
        """A stream has at most 50."""
        answer = self.access.call("firehose", "list_tags_for_delivery_stream", name, DeliveryStreamName=name, Limit=50)
        return as_mapping(answer.get("Tags"))

    def _names(self) -> Iterator[str]:
        after: Json | None = {}
        while after is not None:
            page = self.access.call("firehose", "list_delivery_streams", Limit=1000, **after)
            yield from (names := page["DeliveryStreamNames"])
            after = (
                {"ExclusiveStartDeliveryStreamName": names[-1]} if names and page["HasMoreDeliveryStreams"] else None
            )

    def _definition(self, name: str) -> Json:
        described = self.access.call("firehose", "describe_delivery_stream", name, DeliveryStreamName=name)
        definition = definition_of(described["DeliveryStreamDescription"])
        if (cluster := definition["Source"].get("MSKClusterARN")) and (brokers := self._brokers(name, cluster)):
            definition["Source"]["Brokers"] = brokers
        return definition

    def _brokers(self, stream: str, cluster: str) -> str:
        """Jobs name a topic by its brokers. A cluster keeps those for life, so they are asked for only once."""
        earlier = self.stored.get(stream, {}).get("Source", {})
        if earlier.get("MSKClusterARN") == cluster and "Brokers" in earlier:
            return str(earlier["Brokers"])
        answer = attempt(lambda: self.access.call("kafka", "get_bootstrap_brokers", cluster, ClusterArn=cluster))
        if isinstance(answer, AwsError):
            warn(self.scan, f"{answer} So the topic that {stream} reads has a placeholder for its brokers.")
            return ""
        lists = (answer[key] for key in sorted(answer, key=len) if key.startswith("BootstrapBrokerString"))
        return next((Server.at(brokers, "kafka").authority for brokers in lists if brokers), "")
