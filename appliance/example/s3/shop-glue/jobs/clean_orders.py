from awsglue.transforms import ApplyMapping
from pyspark.sql import functions as F
from shoplib import Pipeline

pipeline = Pipeline("SOURCE_DB", "TARGET_DB")

orders = pipeline.glue.create_dynamic_frame.from_catalog(database=pipeline.args["SOURCE_DB"], table_name="orders")
typed = ApplyMapping.apply(
    frame=orders,
    mappings=[
        ("id", "long", "order_id", "long"),
        ("customer_id", "long", "customer_id", "long"),
        ("placed_at", "string", "ordered_at", "timestamp"),
        ("amount", "string", "amount", "decimal(12,2)"),
        ("currency", "string", "currency", "string"),
        ("status", "string", "status", "string"),
        ("channel", "string", "channel", "string"),
    ],
)
pipeline.publish(typed.toDF().filter(F.col("status") != "test").dropDuplicates(["order_id"]), "orders")
