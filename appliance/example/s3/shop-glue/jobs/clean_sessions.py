"""The staging folder is in no catalog. Its columns are known from the job that writes it."""

from shoplib import Pipeline

pipeline = Pipeline("STAGING", "TARGET_DB")

staged = pipeline.spark.read.parquet(f"{pipeline.args['STAGING']}/sessions/")
pipeline.publish(staged.dropna(subset=["customer_id"]), "sessions")
