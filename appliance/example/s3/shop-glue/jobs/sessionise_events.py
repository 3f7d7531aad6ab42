from pyspark.sql import functions as F
from shoplib import Pipeline

pipeline = Pipeline("SOURCE_DB", "STAGING")

sessions = (
    pipeline.table("SOURCE_DB", "web_events")
    .filter(~F.col("user_agent").contains("bot"))
    .groupBy("session_id", "customer_id")
    .agg(
        F.min("occurred_at").alias("started_at"),
        F.countDistinct("page").alias("pages"),
        F.first("ip_address").alias("ip_address"),
    )
)
sessions.write.mode("overwrite").parquet(f"{pipeline.args['STAGING']}/sessions/")
