"""What every job of the shop shares."""

import json
import sys

import boto3
from awsglue.context import GlueContext
from awsglue.utils import getResolvedOptions
from pyspark.context import SparkContext
from pyspark.sql import functions as F


class Pipeline:
    def __init__(self, *names):
        self.args = getResolvedOptions(sys.argv, ["JOB_NAME", *names])
        self.glue = GlueContext(SparkContext.getOrCreate())
        self.spark = self.glue.spark_session

    def table(self, database_argument, name):
        return self.spark.table(f"{self.args[database_argument]}.{name}")

    def publish(self, frame, name):
        target = f"{self.args['TARGET_DB']}.{name}"
        frame.withColumn("loaded_at", F.current_timestamp()).write.mode("overwrite").saveAsTable(target)


def read_text(uri):
    bucket, key = uri[len("s3://"):].split("/", 1)
    return boto3.client("s3").get_object(Bucket=bucket, Key=key)["Body"].read().decode("utf-8")


def read_json(uri):
    return json.loads(read_text(uri))


def tidy(column):
    return F.lower(F.trim(F.col(column)))


def pseudonym(column):
    return F.sha2(F.col(column), 256)
