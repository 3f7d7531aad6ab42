from pyspark.sql import functions as F
from shoplib import Pipeline

pipeline = Pipeline("SOURCE_DB", "TARGET_DB")

items = pipeline.table("SOURCE_DB", "order_items").filter(F.col("quantity") > 0)
products = pipeline.table("TARGET_DB", "products")

lines = items.join(products, "sku", "left").select(
    "order_id",
    "sku",
    "category",
    "quantity",
    (F.col("quantity") * F.col("unit_cost")).alias("line_cost"),
)
pipeline.publish(lines, "order_lines")
