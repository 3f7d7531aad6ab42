"""One job with most of what a plan can hold. It is analysed, and it is run under each agent."""

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
orders = spark.table("raw.orders")
customers = spark.table("raw.customers")

# A join, a filter and a group, into a partitioned catalog table.
paid = orders.filter(F.col("status") == "paid").join(customers, "customer_id")
revenue = paid.groupBy("name", "country").agg(F.sum("amount").alias("revenue"), F.count("*").alias("orders"))
revenue.select("name", "revenue", "orders", "country").write.insertInto("mart.revenue")

# A union by position of a table and a CSV file, and a window, into a partitioned path that a table covers.
refunds = spark.read.option("header", "true").csv("s3://shop-lake/raw/refunds/")
movements = orders.select("order_id", "amount", "day").union(
    refunds.select(F.col("order_ref").cast("bigint"), -F.col("refunded").cast("double"), "refund_day")
)
running = Window.partitionBy("order_id").orderBy("day")
ledger = movements.withColumn("balance", F.sum("amount").over(running))
ledger.write.mode("overwrite").partitionBy("day").parquet("s3://shop-lake/mart/ledger/")

# A struct and an array from JSON, into a path that no table covers.
visits = spark.read.json("s3://shop-lake/raw/visits/")
pages = visits.select(
    F.col("visitor").alias("customer_id"), F.col("device.os").alias("os"), F.explode("pages").alias("page")
)
pages.write.mode("overwrite").json("s3://shop-exports/pages/")

# A CTE and a self join, into Iceberg.
spark.sql("""
    WITH spend AS (SELECT customer_id, max(amount) AS largest FROM raw.orders GROUP BY customer_id)
    INSERT INTO glue_catalog.lake.referrals
    SELECT c.customer_id, r.name AS referrer, s.largest
    FROM raw.customers c
    JOIN raw.customers r ON c.referred_by = r.customer_id
    LEFT JOIN spend s ON s.customer_id = c.customer_id
""")

# From Iceberg, into CSV.
spark.table("glue_catalog.lake.referrals").select(F.upper("referrer").alias("referrer")).write.mode("overwrite").csv(
    "s3://shop-exports/referrers/"
)
