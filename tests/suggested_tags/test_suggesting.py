from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from lineage import store
from lineage.analysis import bundle, engine
from lineage.analysis.bundle import Table
from lineage.models import Column, Relationship, TagSuggestion
from lineage.suggested_tags import background, reviewing
from tests.connectors.configurations import Lookups
from tests.store.helpers import ACCOUNT, REGION, SCRIPT, dataset, edge, job, record, table

pytestmark = pytest.mark.django_db


def suggestions():
    background.refresh_if_due()
    assert background.is_up_to_date()
    return {f"{one.dataset}.{one.full_column}": one for one in TagSuggestion.objects.pending()}


def catalog(*tables, **options):
    store.mirror_catalog(ACCOUNT, REGION, tables, **options)


def analysed(code, *tables):
    catalog(*tables)
    analysis = engine.analyse(bundle.Bundle(bundle.Job("load", SCRIPT, {}), Lookups(tables, {SCRIPT: code})))
    store.record(job(), analysis.report, store.Provenance(analysis.files, (), {}, kept_arguments={}, inputs={}))


USES = r"""
import hashlib
from awsglue.context import GlueContext
from awsglueml.transforms import EntityDetector
from pyspark.sql import functions as F

@F.udf
def pseudonymise(value):
    return hashlib.sha256(value.encode()).hexdigest()

rows = spark.table("raw.t").filter(F.col("c1").rlike(r"^[\w.]+@[\w.]+$") & (F.col("amount") > 1))
rows.select(
    F.sha2(F.lower("c2"), 256).alias("x2"),
    F.concat(F.lit("****"), F.substring("c3", -4, 4)).alias("x3"),
    pseudonymise("c4").alias("x4"),
    F.expr("aes_encrypt(c5, 'key')").alias("x5"),
    F.regexp_extract("c6", r"(\d{3})-(\d{3})-(\d{4})", 1).alias("x6"),
    F.trim("c7").alias("first_name"),
    F.col("c9.f1").alias("iban"),
    F.md5(F.concat_ws("|", "amount", "sku")).alias("x"),
    F.md5("sku").alias("product_key"),
    F.regexp_replace("sku", "[^0-9]", "").alias("digits"),
).write.saveAsTable("clean.t")
rows.groupBy("sku").agg(F.count("amount").alias("emails")).write.saveAsTable("mart.sent")
frame = GlueContext(spark).create_dynamic_frame.from_catalog(database="raw", table_name="t")
masked = EntityDetector().detect(frame, {"EMAIL": [{"action": "REDACT", "sourceColumns": ["c8"]}]}, "Found")
masked.toDF().select("c8").write.saveAsTable("clean.masked")
EntityDetector().detect(frame, ["EMAIL"], "Found").toDF().select("Found").write.saveAsTable("clean.found")
"""


def test_what_a_job_does_gives_cryptic_columns_away():
    columns = [f"c{number}" for number in range(1, 9)]
    analysed(USES, table("raw.t", "amount", "sku", *columns, "c9 struct<f1:string,f2:string>"))

    found = suggestions()
    assert {name.removeprefix("raw.t."): (one.reasons[0]["kind"], one.category) for name, one in found.items()} == {
        "c1": ("pattern", "email"),
        "c2": ("hashing", "other"),
        "c3": ("masking", "other"),
        "c4": ("masking", "other"),
        "c5": ("encryption", "other"),
        "c6": ("pattern", "phone"),
        "c7": ("name", "name"),
        "c8": ("detection", "other"),
        "c9.f1": ("name", "financial"),
    }
    reason = next(one for one in found["raw.t.c7"].reasons if one["kind"] == "name")
    assert reason["text"] == "It flows to clean.t.first_name, where its name suggests a person's name."
    assert reason["relationship"] == Relationship.objects.get(target_column="first_name").pk


def test_a_tag_is_suggested_only_where_the_data_enters():
    catalog(table("raw.a", "email", "first_name", "c1", "c2", "address struct<street:string>"), table("raw.b", "c7"))
    record(
        edge("raw.a:email", "clean.a:email", "direct"),
        edge("raw.b:c7", "clean.a:email", "rename"),
        edge("clean.a:email", "mart.a:contact_email", "rename"),
        *(edge(f"raw.a:{name}", "clean.a:full_name") for name in ("first_name", "c1")),
        *(edge(f"raw.a:{name}", "clean.a:phone") for name in ("c1", "c2")),
        edge("loop.a:ssn", "loop.b:ssn", "direct"),
        edge("loop.b:ssn", "loop.a:ssn", "direct"),
    )
    entries = {"raw.a.email", "raw.b.c7", "raw.a.first_name", "raw.a.address", "clean.a.phone", "loop.a.ssn"}
    first = suggestions()
    assert first.keys() == entries

    store.add_tag("PII", dataset("raw.a"), "email", "steward")
    store.add_tag("PII", dataset("raw.a"), "c2", "steward")
    store.decide([Relationship.objects.get(source_column="c7").pk], "rejected")
    later = suggestions()
    assert later.keys() == entries - {"raw.a.email", "clean.a.phone", "raw.b.c7"}
    assert all(one.pk == first[name].pk for name, one in later.items())


def test_suggestions_follow_the_catalog_and_a_dismissal_lasts():
    def people(*columns):
        listed = [{"Name": name, "Type": "string", "Comment": comment} for name, comment in columns]
        return Table.from_glue({"DatabaseName": "raw", "Name": "t", "StorageDescriptor": {"Columns": listed}})

    catalog(people(("C1", ""), ("phone", ""), ("email", "")))
    record(edge("raw.t:phone", "clean.t:phone", "direct"))
    reviewing.decide([suggestions()["raw.t.phone"]], "dismissed", "steward")

    catalog(people(("C1", "Date of birth. password=zebra-secret-1"), ("phone", "")))
    assert not background.is_up_to_date()
    assert {name: one.category for name, one in suggestions().items()} == {"raw.t.c1": "birth"}
    assert "zebra" not in Column.objects.get(name="c1").comment

    record(edge("source.t:c9", "raw.t:phone", "rename"), name="ingest")
    catalog(replace(people(("c1", "")), name="other"), listed=["raw"])
    assert suggestions() == {}


def test_the_queries_do_not_grow_with_the_estate():
    def queries(name, size):
        catalog(*(table(f"{name}.t{number}", "c1", "ssn") for number in range(size)))
        record(*(edge(f"{name}.t{n}:c1", f"{name}.u{n}:email", "rename") for n in range(size)), name=name)
        with CaptureQueriesContext(connection) as captured:
            background.refresh_if_due()
        return len(captured)

    queries("first", 1)
    assert queries("small", 2) == queries("large", 30)
    assert len(suggestions()) == 66
    with CaptureQueriesContext(connection) as captured:
        background.refresh_if_due()
    assert not any("lineage_relationship" in query["sql"] for query in captured)
