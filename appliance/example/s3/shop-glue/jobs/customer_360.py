from pyspark.sql import functions as F
from shoplib import Pipeline

pipeline = Pipeline("SOURCE_DB", "TARGET_DB")

spend = (
    pipeline.table("TARGET_DB", "order_facts")
    .groupBy("customer_id")
    .agg(
        F.sum("amount_eur").alias("lifetime_value"),
        F.countDistinct("order_id").alias("orders"),
        F.max("order_date").alias("last_order_date"),
    )
)
visits = pipeline.table("SOURCE_DB", "sessions").groupBy("customer_id").agg(F.max("started_at").alias("last_seen_at"))

profile = (
    pipeline.table("SOURCE_DB", "customers")
    .join(spend, "customer_id", "left")
    .join(visits, "customer_id", "left")
    .withColumnRenamed("email", "contact")
    .withColumn("age", F.floor(F.months_between(F.current_date(), "birth_date") / 12))
    .withColumn("segment", F.when(F.col("lifetime_value") >= 1000, "premium").otherwise("standard"))
    .drop("birth_date", "phone", "loaded_at")
)
pipeline.publish(profile, "customer_360")
