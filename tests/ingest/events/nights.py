"""The events of one night's run of a Spark job, an Airflow task or a dbt model, in their producers' shapes."""

from datetime import UTC, datetime, timedelta
from uuid import NAMESPACE_OID, uuid5

COLUMNS = 20
GLUE = "arn:aws:glue:eu-west-1:111122223333"
FIRST_NIGHT = datetime.now(UTC).replace(hour=1, minute=0, second=0, microsecond=0) - timedelta(days=60)
_SPECIFICATION = "https://openlineage.io/spec/2-0-2/OpenLineage.json"


def night(jobs, number):
    """A run of each job. Of ten jobs, six are Spark's, two Airflow's and two dbt's."""
    return [(spark, spark, airflow, spark, dbt)[job % 5](job, number) for job in range(jobs)]


def spark(job, night):
    """An application with one action, which joins a day's folder with a table."""
    run = _Run("spark", job, night)
    day = run.dataset("s3://lake", f"landing/feed_{job}/dt={run.day}")
    customers = run.table(f"reference/customers_{job % 7}")
    fields = {f"column_{n}": {"inputFields": [_field(day, n, "DIRECT", "IDENTITY")]} for n in range(COLUMNS - 1)}
    fields["total"] = {"inputFields": [_field(customers, 1, "DIRECT", "AGGREGATION")]}
    lineage = {"fields": fields, "dataset": [_field(one, 0, "INDIRECT", "JOIN") for one in (day, customers)]}
    output = run.table(
        f"mart/facts_{job}", columnLineage=lineage, lifecycleStateChange={"lifecycleStateChange": "OVERWRITE"}
    )
    written = output | {"outputFacets": run.facets(outputStatistics={"rowCount": 1000 + night, "size": 80_000 + night})}
    name, details = f"load_facts_{job}", {"applicationId": f"spark-application-{night}{job:06}"}
    engine = {"spark_applicationDetails": details, "processing_engine": {"name": "spark", "version": "3.5.4"}}
    action = f"{name}.execute_insert_into_hive_table.mart_facts_{job}"
    return [
        run.event("START", name, **engine),
        run.event("START", action, [day, customers], [output], parent=name, **engine),
        run.event("RUNNING", action, [day, customers], [output], parent=name, **engine),
        run.event("COMPLETE", action, [day, customers], [written], parent=name, **engine),
        run.event("COMPLETE", name, **engine),
    ]


def airflow(job, night):
    """A task that copies a table to a day's folder."""
    run = _Run("airflow", job, night)
    source = run.dataset("postgres://orders.example.com:5432", f"shop.public.orders_{job}")
    target = run.dataset("s3://lake", f"exports/orders_{job}/{run.day}")
    task = {"dagRun": {"conf": {"day": run.day}, "run_id": f"scheduled__{run.day}"}, "task": {"retries": 2}}
    dag, name = f"export_{job}", f"export_{job}.copy_orders"
    return [run.event(kind, name, [source], [target], parent=dag, airflow=task) for kind in ("START", "COMPLETE")]


def dbt(job, night):
    """A model, whose column lineage is only in its SQL."""
    run, server = _Run("dbt", job, night), "postgres://warehouse.example.com:5432"
    source, target = (run.dataset(server, f"dw.{schema}.orders_{job}") for schema in ("staging", "marts"))
    sql = f"select {', '.join(f'column_{n}' for n in range(COLUMNS))} from dw.staging.orders_{job} where column_1 > ''"
    name = f"dw.marts.shop.orders_{job}"
    return [run.event(kind, name, [source], [target], parent="dbt-run-shop", sql=sql) for kind in ("START", "COMPLETE")]


def _field(dataset, number, type, subtype):
    step = {"type": type, "subtype": subtype, "description": "", "masking": False}
    return {
        "namespace": dataset["namespace"],
        "name": dataset["name"],
        "field": f"column_{number}",
        "transformations": [step],
    }


class _Run:
    def __init__(self, tool, job, night):
        self._tool, self._night = tool, night
        self._producer = f"https://github.com/OpenLineage/OpenLineage/tree/1.30.0/integration/{tool}"
        self._clock = FIRST_NIGHT + timedelta(days=night, seconds=job)
        self.day = f"{self._clock:%Y-%m-%d}"

    def facets(self, **facets):
        return {name: {"_producer": self._producer, "_schemaURL": _SPECIFICATION} | one for name, one in facets.items()}

    def dataset(self, namespace, name, **facets):
        schema = {"fields": [{"name": f"column_{n}", "type": "string"} for n in range(COLUMNS)]}
        source = {"name": namespace, "uri": namespace}
        return {"namespace": namespace, "name": name, "facets": self.facets(schema=schema, dataSource=source, **facets)}

    def table(self, name, **facets):
        link = {"namespace": GLUE, "name": f"table/{name}", "type": "TABLE"}
        return self.dataset("s3://warehouse", name, symlinks={"identifiers": [link]}, **facets)

    def event(self, kind, name, inputs=(), outputs=(), parent=None, sql=None, **facets):
        self._clock += timedelta(seconds=10)
        if parent:
            facets["parent"] = {"run": {"runId": self._id(parent)}, "job": {"namespace": "prod", "name": parent}}
        about = {"jobType": {"integration": self._tool.upper(), "processingType": "BATCH"}}
        return {
            "eventTime": self._clock.isoformat(),
            "eventType": kind,
            "producer": self._producer,
            "schemaURL": f"{_SPECIFICATION}#/$defs/RunEvent",
            "run": {"runId": self._id(name), "facets": self.facets(**facets)},
            "job": {
                "namespace": "prod",
                "name": name,
                "facets": self.facets(**about, **({"sql": {"query": sql}} if sql else {})),
            },
            "inputs": list(inputs),
            "outputs": list(outputs),
        }

    def _id(self, name):
        return str(uuid5(NAMESPACE_OID, f"{name} {self._night}"))
