"""Writes whose plans mislead a careless reader. Each has a target of its own. It runs after the job."""

from contextlib import suppress

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
orders, customers = spark.table("raw.orders"), spark.table("raw.customers")


def write(name, frame):
    frame = spark.sql(frame) if isinstance(frame, str) else frame
    frame.write.mode("overwrite").parquet(f"s3://shop-exports/{name}")


spark.sql("""
    MERGE INTO glue_catalog.lake.customers t USING raw.customers s ON t.customer_id = s.customer_id
    WHEN MATCHED AND s.referred_by IS NOT NULL THEN UPDATE SET t.name = upper(s.name)
    WHEN NOT MATCHED THEN INSERT (customer_id, name, country) VALUES (s.customer_id, s.name, s.country)
""")
write("subquery", "SELECT name FROM raw.customers WHERE customer_id IN (SELECT customer_id FROM raw.orders)")
write("scalar", "SELECT name, (SELECT max(amount) FROM raw.orders) AS most FROM raw.customers")
write("after_union", orders.select("status").union(customers.select("name")).filter("status <> 'x'"))
both = orders.select("status", "day")
write("swapped", both.union(both.select("day", "status")))
write("branch", both.union(customers.select("name", "country")).select("day").join(both.select("status")))
write("except", orders.select("customer_id").exceptAll(customers.select("referred_by")))
write("distinct", orders.dropDuplicates(["status"]).select("day").distinct())
write("rollup", orders.rollup("status", "day").agg(F.sum("amount").alias("total"), F.grouping("day").alias("level")))
write("unpivot", customers.unpivot("customer_id", ["name", "country"], "field", "value"))
write("full_join", orders.join(customers, "customer_id", "full").select("customer_id"))
write("rdd", orders.rdd.map(lambda row: (row.status, row.day)).toDF(["a", "b"]))
write("constants", spark.createDataFrame([(1, "x")], ["customer_id", "label"]).join(customers, "customer_id"))
write("partition", spark.read.parquet("s3://shop-lake/mart/ledger/day=2026-01-01").select("balance"))
write("unused_cte", "WITH o AS (SELECT * FROM raw.orders) SELECT name FROM raw.customers")
write(
    "cte_twice",
    "WITH o AS (SELECT status, day FROM raw.orders) SELECT a.status, b.day FROM o a, o b WHERE a.day = b.status",
)
spark.sql("INSERT INTO mart.revenue PARTITION (country = 'FR') SELECT status, amount, order_id FROM raw.orders")
spark.sql("INSERT INTO glue_catalog.lake.referrals SELECT order_id, status, amount FROM raw.orders")
spark.sql(
    "CREATE TABLE mart.names STORED AS PARQUET LOCATION 's3://shop-lake/mart/names' AS SELECT name FROM raw.customers"
)
customers.select("country").write.option("path", "s3://shop-lake/mart/countries").saveAsTable("mart.countries")
customers.select("name").writeTo("glue_catalog.lake.names").createOrReplace()
spark.sql("UPDATE glue_catalog.lake.referrals SET referrer = cast(largest AS string) WHERE customer_id = 1")
url = "jdbc:derby:memory:crm;create=true;user=app;password=hunter2secret"
customers.select("customer_id", "referred_by").write.option("token", "hunter2secret").jdbc(url, "people")
write("jdbc", spark.read.jdbc(url, "people").select("referred_by"))
write("jdbc_query", spark.read.jdbc(url, '(SELECT "referred_by" AS sponsor FROM people) p'))
with suppress(Exception):
    write("failed", orders.select(F.raise_error("status").cast("string").alias("never")))
