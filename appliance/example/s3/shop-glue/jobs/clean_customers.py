from pyspark.sql import Window
from pyspark.sql import functions as F
from shoplib import Pipeline, tidy

pipeline = Pipeline("SOURCE_DB", "TARGET_DB")

newest_first = Window.partitionBy("customer_id").orderBy(F.col("updated_at").desc())
customers = (
    pipeline.table("SOURCE_DB", "customers")
    .withColumn("version", F.row_number().over(newest_first))
    .filter(F.col("version") == 1)
    .select(
        "customer_id",
        F.concat_ws(" ", "first_name", "last_name").alias("full_name"),
        tidy("email").alias("email"),
        F.regexp_replace("phone", r"[^0-9+]", "").alias("phone"),
        F.col("birth_date").cast("date").alias("birth_date"),
        F.upper("country").alias("country"),
        "marketing_consent",
    )
)
pipeline.publish(customers, "customers")
