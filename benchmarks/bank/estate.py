"""Builds an estate in PostgreSQL: `python -m benchmarks.bank.estate DOMAINS [bare]`, with the appliance's settings.

The first domain is recorded and confirmed by the product's own code. The others are copies of its rows, which
tests/store/test_bank.py holds equal to what that code would have written. A bare estate is only for traversals:
its copies lack the tables that those never read, and it is put in Neo4j with no worker running.
"""

import hashlib
import sys

import django
from django.apps import apps
from django.core.management import call_command
from django.db import connection, models, transaction

from benchmarks.bank import plan
from lineage.analysis.bundle import Table
from lineage.analysis.sandbox import SourceFile

# Ids inside JSON, which no foreign key declares.
_IDS_IN_JSON = {
    "lineage_gap.sources": {"{0,dataset_id}": "lineage_dataset"},
    "review_auditevent.detail": {"{decision}": "review_decision", "{job_id}": "lineage_job"},
}
_DATASET_KEY = (
    """left(encode(sha256(format('["%%s", "%%s", "%%s", null]', {account}, region, {name})::bytea), 'hex'), 32)"""
)
_NOT_TRAVERSED = ("lineage_claim", "lineage_outbox", "lineage_exportchange", "review_ruling", "review_auditevent")


def build(count, without=()):
    first, *others = plan.domains(count)
    record_shared()
    before = last_ids()
    record_domain(first, range(1, plan.LAYERS + 1))
    copy_domain(first, others, before, without)


def record_shared():
    from lineage import store

    store.mirror_catalog(plan.SHARED_ACCOUNT, plan.REGION, [_table(plan.HUB)])
    _confirm(_record(plan.paths_report(), plan.SHARED_ACCOUNT))


def record_domain(domain, layers):
    from lineage import store

    names = [domain.table(at, slot) for at in (0, *layers) for slot in range(plan.WIDTH if at else plan.SOURCES)]
    store.mirror_catalog(domain.account, plan.REGION, map(_table, names))
    for layer in layers:
        for number in range(len(plan.SLOTS_OF_JOBS)):
            proposed = _record(plan.report(domain, layer, number), domain.account)
            if not plan.waits(layer, number):
                _confirm(proposed)
    for column in plan.PERSONAL:
        store.add_tag("PII", store.find_dataset(domain.table(0, 5), None), column, "steward")


def last_ids():
    """By model, the last id that its sequence has given."""
    found = {}
    with connection.cursor() as cursor:
        for model in apps.get_models():
            if model._meta.app_label in ("lineage", "review") and isinstance(model._meta.pk, models.BigAutoField):
                sequence = "pg_get_serial_sequence(%s, 'id')::regclass"
                cursor.execute(f"SELECT coalesce(pg_sequence_last_value({sequence}), 0)", [model._meta.db_table])
                found[model._meta.db_table] = cursor.fetchone()[0]
    return found


@transaction.atomic
def copy_domain(first, others, before, without=()):
    """Repeats the rows that are newer than `before`, with their ids shifted and the domain's names replaced."""
    after = last_ids()
    copied = [one for one in apps.get_models() if after.get(one._meta.db_table) != before.get(one._meta.db_table)]

    def shifted(value, table):
        shift = f"%(n)s * {after[table] - before[table]}"
        return f"{value} + CASE WHEN {value} > {before[table]} THEN {shift} ELSE 0 END"

    def renamed(text):
        return f"replace(replace({text}, '{first.name}', %(name)s), '{first.account}', %(account)s)"

    def value(table, field):
        column, target = f'"{field.column}"', field.related_model or field.model
        if (field.primary_key or field.is_relation) and target._meta.db_table in before:
            return shifted(column, target._meta.db_table)
        if (table, field.name) == ("lineage_edgesummary", "first"):
            return shifted(column, "lineage_relationship")
        if (table, field.name) == ("lineage_dataset", "key"):
            return _DATASET_KEY.format(account=renamed("account"), name=renamed("name"))
        if isinstance(field, models.JSONField):
            result = f"{renamed(f'{column}::text')}::jsonb"
            for path, of in _IDS_IN_JSON.get(f"{table}.{field.name}", {}).items():
                old = f"({column} #>> '{path}')::bigint"
                result = f"jsonb_set({result}, '{path}', coalesce(to_jsonb({shifted(old, of)}), 'null'), false)"
            return result
        return renamed(column) if isinstance(field, models.CharField | models.TextField) else column

    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # no foreign key is checked
        for model in (one for one in copied if one._meta.db_table not in without):
            table, fields = model._meta.db_table, model._meta.concrete_fields
            columns = ", ".join(f'"{field.column}"' for field in fields)
            cursor.executemany(
                f"INSERT INTO {table} ({columns}) SELECT {', '.join(value(table, field) for field in fields)}"
                f" FROM {table} WHERE id > {before[table]} AND id <= {after[table]} ORDER BY id",
                [{"n": n, **domain._asdict()} for n, domain in enumerate(others, 1)],
            )
            last = after[table] + len(others) * (after[table] - before[table])
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
        cursor.execute("SET LOCAL session_replication_role = DEFAULT")


def _table(name):
    database, table = name.split(".")
    columns = tuple((column, "string") for column in plan.COLUMNS)
    return Table(database, table, columns, location=f"s3://lake/{database}/{table}")


def _record(report, account):
    from lineage import store
    from lineage.models import Job

    job = Job.objects.create(account=account, region=plan.REGION, name=report.job)
    script = SourceFile(plan.script_of(job.name), hashlib.sha256(plan.SCRIPT.encode()).hexdigest(), plan.SCRIPT)
    return store.record(job, report, store.Provenance([script])).proposed


def _confirm(ids):
    from lineage.models import Relationship
    from review.models import Decision
    from review.workbench import deciding

    items = deciding.items_of(Relationship.objects.filter(pk__among=ids), "confirmed")
    deciding.make(Decision(actor="steward", verdict="confirmed"), items)


def main(count, bare):
    django.setup()
    from lineage import graph, store
    from lineage.models import Outbox
    from review.models import User

    call_command("migrate", verbosity=0)
    build(count, _NOT_TRAVERSED if bare else ())
    first, *_, last = plan.domains(count)
    store.add_tag("CARD", store.find_dataset(first.table(0, 0), None), "customer_id", "steward")
    User.objects.create(username="scoped", role="steward", accounts=[plan.SHARED_ACCOUNT, last.account])
    User.objects.create(username="early", role="steward", accounts=[first.account])
    with connection.cursor() as cursor:
        cursor.execute(f"TRUNCATE {Outbox._meta.db_table}")  # an empty Neo4j is filled from the publications
        cursor.execute("VACUUM ANALYZE")  # as autovacuum would have done while the estate grew
        cursor.execute("CHECKPOINT")
    if bare:
        graph.drain()


if __name__ == "__main__":
    main(int(sys.argv[1]), "bare" in sys.argv)
