import pytest

from lineage.analysis.report import Parameter, Quote
from tests.analysis import jobs

TOTALS = """
    orders = spark.table("raw.orders").where(F.col("status") == "paid")
    totals = orders.groupBy("customer_id").agg(F.sum(F.col("amount") * 2).alias("total"))
    totals.write.saveAsTable("out.t")
"""


def snippets(edge):
    return [item.snippet for item in edge.evidence if isinstance(item, Quote)]


def fingerprints(code, **options):
    return {(str(e.source), str(e.target), e.kind): e.fingerprint for e in jobs.job(code, **options).report.edges}


def test_a_value_edge_quotes_its_expression_then_the_read_and_the_write():
    edge = jobs.job(TOTALS).edge("raw.orders.amount", "out.t.total")
    assert snippets(edge) == [
        'F.sum(F.col("amount") * 2).alias("total")',
        'spark.table("raw.orders")',
        'totals.write.saveAsTable("out.t")',
    ]
    assert edge.transformation == "sum((amount * 2))"


def test_sql_is_quoted_in_its_own_file_after_substitution():
    found = jobs.job(
        """
        db = getResolvedOptions(sys.argv, ["db", "unused"])["db"]
        spark.sql(open("q.sql").read().replace("$DB", db)).write.saveAsTable("out.t")
        """,
        files={"s3://code/q.sql": "-- totals\r\nSELECT id,\r\n  amount * 2 AS twice\r\nFROM $DB.orders"},
        arguments={"--extra-files": "s3://code/q.sql", "--db": "raw", "--unused": "orders"},
    )
    evidence = found.edge("raw.orders.amount", "out.t.twice").evidence
    assert evidence[0] == Quote("s3://code/q.sql", 3, 3, "amount * 2 AS twice")
    assert [item for item in evidence if isinstance(item, Parameter)] == [Parameter("--db", "raw")]


def test_a_name_from_configuration_is_quoted_where_it_is_written():
    found = jobs.job(
        """
        import json
        frame = spark.table("raw.orders")
        for old, new in json.load(open("names.json")).items():
            frame = frame.withColumnRenamed(old, new)
        frame.write.saveAsTable("out.t")
        """,
        files={"s3://code/names.json": '{\n  "id": "order_id",\n  "amount": "gross"\n}'},
        arguments={"--extra-files": "s3://code/names.json"},
    )
    first = found.edge("raw.orders.amount", "out.t.gross").evidence[0]
    assert first == Quote("s3://code/names.json", 3, 3, '"amount": "gross"')


def test_an_argument_that_picks_a_name_is_cited():
    code = """
        env = getResolvedOptions(sys.argv, ["env"])["env"]
        spark.table("raw.orders").write.saveAsTable({"prod": "out.live", "dev": "out.test"}[env])
    """
    edge = jobs.job(code, arguments={"--env": "prod"}).edge("raw.orders", "out.live")
    assert Parameter("--env", "prod") in edge.evidence


def test_one_mapping_is_quoted_out_of_a_long_line():
    mappings = [(f"c{n}", "string", f"d{n}", "string") for n in range(200)]
    found = jobs.job(f"""
        frame = glue.create_dynamic_frame.from_catalog(database="raw", table_name="wide")
        glue.write_dynamic_frame.from_catalog(ApplyMapping.apply(frame, {mappings}), "out", "t")
    """)
    assert snippets(found.edge("raw.wide.c150", "out.t.d150"))[0] == "('c150', 'string', 'd150', 'string')"


def test_a_fingerprint_ignores_layout_comments_and_variable_names():
    moved = "\n    # a comment\n" + TOTALS.replace("totals", "sums").replace(".agg(", ".agg(\n      ")
    assert fingerprints(moved) == fingerprints(TOTALS)


def test_a_fingerprint_changes_only_where_the_transformation_does():
    before, after = fingerprints(TOTALS), fingerprints(TOTALS.replace("* 2", "* 3"))
    assert [key[:2] for key in before if before[key] != after[key]] == [("raw.orders.amount", "out.t.total")]


def test_a_fingerprint_ignores_the_value_of_an_argument():
    code = TOTALS.replace('"paid"', 'getResolvedOptions(sys.argv, ["s"])["s"]')
    assert fingerprints(code, arguments={"--s": "paid"}) == fingerprints(code, arguments={"--s": "new"})


def test_a_fingerprint_follows_the_body_of_a_udf():
    code = 'spark.table("raw.orders").select(F.udf(lambda x: x * 2)("id").alias("n")).write.saveAsTable("out.t")'
    assert fingerprints(code) == fingerprints(code.replace("x: x", "y: y")) != fingerprints(code.replace("2", "3"))


def test_confidence_falls_with_each_thing_taken_on_trust():
    code = 'frame = spark.table("raw.orders").select("id")\n{}frame.write.saveAsTable("out.t")'
    sure, schemaless, both = (
        jobs.job(code.format(guard), tables=tables).edge("raw.orders.id", "out.t.id")
        for guard, tables in (("", jobs.TABLES), ("", {}), ("if frame.count() > 5: ", {}))
    )
    assert sure.confidence > schemaless.confidence > both.confidence
    assert ["schema" in reason for reason in both.reasons] == [True, False]
    assert "branch" in both.reasons[1]


@pytest.mark.parametrize("root", ['ET.parse("m.xml").getroot()', 'ET.fromstring(open("m.xml", "rb").read())'])
def test_a_name_from_xml_is_quoted_where_it_is_written(root):
    document = '<?xml version="1.0"?>\n<load>\n <from>raw.orders</from>\n <field old="id" new="k"/>\n</load>'
    found = jobs.job(
        f"""
        import xml.etree.ElementTree as ET
        root = {root}
        fields = [F.col(field.get("old")).alias(field.attrib["new"]) for field in root.iter("field")]
        spark.table(root.findtext("from")).select(fields).write.saveAsTable("out." + root[0].tag)
        """,
        files={"s3://code/m.xml": document},
        arguments={"--extra-files": "s3://code/m.xml"},
    )
    first = found.edge("raw.orders.id", "out.from.k").evidence[0]
    assert first == Quote("s3://code/m.xml", 4, 4, '<field old="id" new="k"/>')
