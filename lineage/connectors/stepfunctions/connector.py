"""The Step Functions connector. Each state machine is a job that holds its gaps, and its work is other jobs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from lineage import store
from lineage.analysis import bundle
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.report import Gap, Json, Report
from lineage.aws.access import Access, AwsError, Identity
from lineage.aws.policies import Permission, TrialContext
from lineage.connectors.emr import jobs as emr
from lineage.connectors.statements.history import bundle_of
from lineage.connectors.stepfunctions.listing import SERVICE, Listing, Machine, cached_listing, memory_before
from lineage.connectors.stepfunctions.order import store_order
from lineage.connectors.stepfunctions.reader import DefinitionError, read_tasks
from lineage.connectors.stepfunctions.work import programs_of
from lineage.ingest.connector import Fetched, JobList, ScanConnector
from lineage.ingest.jobs.declarations import Declaration
from lineage.ingest.jobs.run_history import History
from lineage.ingest.scans.aws_tags import Tags, as_mapping, read_tags
from lineage.ingest.scans.control import log
from lineage.models import Job
from lineage.store.text import storable

STARTED_BY = "StateMachines"
"""The field of an Athena or an EMR job's definition that lists the state machines which start it."""
_OWN = "arn:${partition}:states:*:${account}:"
_ABSENT = "headwater-connection-test"


def _arn(test: TrialContext, resource: str) -> str:
    return f"arn:{test.identity.partition}:states:{test.region}:{test.identity.account}:{resource}"


def _machine(test: TrialContext) -> Json:
    """An Express machine has no executions to list."""
    listed = test.responses["states:ListStateMachines"].get("stateMachines") or ()
    standard = (machine["stateMachineArn"] for machine in listed if machine.get("type") != "EXPRESS")
    return {"stateMachineArn": next(standard, _arn(test, f"stateMachine:{_ABSENT}"))}


def _execution(test: TrialContext) -> Json:
    listed = test.responses["states:ListExecutions"].get("executions")
    return {"executionArn": listed[0]["executionArn"] if listed else _arn(test, f"execution:{_ABSENT}:none")}


class StepFunctionsConnector(ScanConnector):
    title = "Step Functions"
    job_kinds = (Job.Kind.STEPFUNCTIONS,)
    shared_kinds = (Job.Kind.ATHENA, Job.Kind.EMR)
    permissions = (
        Permission({"states:ListStateMachines": {}}),
        Permission(
            {
                "states:DescribeStateMachine": _machine,
                "states:ListExecutions": _machine,
                "states:ListTagsForResource": lambda test: {"resourceArn": _machine(test)["stateMachineArn"]},
            },
            (f"{_OWN}stateMachine:*",),
        ),
        Permission(
            {"states:DescribeExecution": _execution, "states:GetExecutionHistory": _execution}, (f"{_OWN}execution:*",)
        ),
        Permission({"kms:Decrypt": None}, ("${key}",), "each_key", {"StringLike": {"kms:ViaService": ["states.*"]}}),
    )
    endpoints = {"states": tuple(sorted(action for permission in permissions[:-1] for action in permission.actions))}

    @classmethod
    def jobs_with_code(cls, access: Access) -> Iterable[bundle.Job]:
        with suppress(AwsError):  # the test has reported it
            for machine in access.call(SERVICE, "list_state_machines")["stateMachines"]:
                described = access.call(SERVICE, "describe_state_machine", stateMachineArn=machine["stateMachineArn"])
                with suppress(DefinitionError):
                    steps = (task for task in read_tasks(described["definition"]) if task.kind == "emr")
                    yield from (program.job() for task in steps for program in programs_of(task))

    def list_jobs(self, identity: Identity) -> Iterator[JobList]:
        if isinstance(listing := cached_listing(self.scan, self.access), AwsError):
            raise listing
        self.shortfalls += [*dict.fromkeys(listing.warnings)][:5]
        store_order(self.source, listing.machines.values())
        log(self.scan, f"Found {len(listing.machines)} state machines.")
        definitions = {name: _definition(one) for name, one in listing.machines.items()}
        tags = read_tags(self.scan, definitions, lambda name: self._tags(listing.machines[name].arn))
        yield JobList(Job.Kind.STEPFUNCTIONS, definitions, tags=tags)
        for kind in self.shared_kinds:
            yield JobList(kind, self._started(listing, kind), complete=False)
        self.bookmark = {"scan": self.scan.pk, "before": memory_before(self.scan), "after": listing.memory}

    def fetch(self, job: Job) -> Fetched:
        if job.kind == Job.Kind.ATHENA:
            return bundle_of(self, job)
        if job.kind == Job.Kind.EMR:
            return emr.fetched(self, job, [*job.runs.filter(scanned=True)], History())
        gaps = (Gap(None, reason, GapCode(code), subject=job.name) for code, reason in job.definition["Gaps"])
        return Declaration.of(Report(job.name, gaps=tuple(gaps), failed=job.definition["Failed"]))

    def _tags(self, arn: str) -> Tags:
        return as_mapping(
            self.access.call(SERVICE, "list_tags_for_resource", resourceArn=arn).get("tags"), "key", "value"
        )

    def _started(self, listing: Listing, kind: str) -> dict[str, Json]:
        """Returns the jobs of a kind that state machines start, and retires those that nothing shows any longer."""
        stored = {job.name: job for job in self.source.jobs.filter(kind=kind, deleted_at=None)}
        definitions, machines = {name: job.definition for name, job in stored.items()}, defaultdict(set)
        for machine in listing.machines.values():
            for work in (work for request in machine.requests for work in request.work):
                if work.kind == kind and work.definition:
                    definitions.setdefault(work.name, work.definition)
                    machines[work.name].add(machine.name)
            for name in (name for found in machine.earlier.values() for its, name in found if its == kind):
                machines[name].add(machine.name)
        unread = {machine.name for machine in listing.machines.values() if machine.failure}
        listed = {}
        for name, definition in definitions.items():
            if starting := machines[name] | unread.intersection(definition.get(STARTED_BY, ())):
                listed[name] = definition | {STARTED_BY: sorted(starting)}
            elif STARTED_BY in definition:
                self._release(stored[name])
        return listed

    def _release(self, job: Job) -> None:
        """The job stays if its own service knows of it."""
        del job.definition[STARTED_BY]
        job.fingerprint = ""
        job.save(update_fields=["definition", "fingerprint"])
        if not {"Runs", "SavedAs"} & job.definition.keys() and not job.runs.exists():
            store.retire_job(job)
            log(self.scan, f"No state machine starts {job.name} any longer, so its lineage is retired.", job)


def _definition(machine: Machine) -> Json:
    """Nothing of the definition itself is stored, since it may hold secrets and data."""
    gaps = {
        (work.gap[0].value, f"The state {request.task.state} {work.gap[1]}.")
        for request in machine.requests
        for work in request.work
        if work.gap
    }
    if machine.failure:
        gaps = {(GapCode.MISSING_INPUT.value, machine.failure)}
    stored: Json = storable({"Gaps": [[*gap] for gap in sorted(gaps)], "Failed": bool(machine.failure)})
    return stored
