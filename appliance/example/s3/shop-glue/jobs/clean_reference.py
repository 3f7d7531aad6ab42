"""Copies the small reference tables, as the configuration file lists them."""

from pyspark.sql import functions as F
from shoplib import Pipeline, read_json

pipeline = Pipeline("SOURCE_DB", "TARGET_DB", "CONFIG")

for entry in read_json(pipeline.args["CONFIG"])["tables"]:
    columns = [F.col(old).alias(new) for old, new in entry["columns"].items()]
    pipeline.publish(pipeline.table("SOURCE_DB", entry["name"]).select(*columns), entry["name"])
