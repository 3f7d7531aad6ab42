"""Runs scripts in local Spark, made to look like a Glue job's: `python glue.py FOLDER PARAMETERS.json SCRIPT...`.

The parameters are a job's, such as `--conf` and `--extra-jars`. Buckets are folders under FOLDER, and the tables of
job/catalog.json are in a Hive metastore or, for Iceberg, in the catalog `glue_catalog`.
"""

import json
import os
import runpy
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
from pyspark.sql import SparkSession

BUNDLE = Path(__file__).parent / "job"
ACCOUNT, REGION, RUN = "111122223333", "eu-west-1", "jr_" + "5d" * 32
JOB = json.loads((BUNDLE / "job.json").read_text())["Job"]["Name"]


def fill(lake):
    def file(table, name):
        (lake / "raw" / table).mkdir(parents=True)
        return lake / "raw" / table / name

    orders = {"order_id": [1, 2], "customer_id": [1, 2], "amount": [5.0, 7.0], "status": ["paid"] * 2}
    pyarrow.parquet.write_table(pyarrow.table(orders | {"day": ["2026-01-01"] * 2}), file("orders", "0.parquet"))
    customers = {"customer_id": [1, 2], "name": ["a", "b"], "country": ["FR", "DE"], "referred_by": [None, 1]}
    pyarrow.parquet.write_table(pyarrow.table(customers), file("customers", "0.parquet"))
    file("refunds", "0.csv").write_text("order_ref,refunded,refund_day\n1,2.5,2026-01-02\n")
    file("visits", "0.json").write_text('{"visitor": 1, "device": {"os": "linux"}, "pages": ["/", "/cart"]}\n')


def settings(folder, parameters):
    own = {
        "spark.app.name": f"nativespark-{JOB}-{RUN}",
        "spark.glue.JOB_NAME": JOB,
        "spark.glue.JOB_RUN_ID": RUN,
        "spark.hadoop.hive.metastore.client.factory.class": (
            "com.amazonaws.glue.catalog.metastore.AWSGlueDataCatalogHiveClientFactory"  # open-source Hive ignores it
        ),
        "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
        "spark.hadoop.fs.s3.impl": "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme",
        "spark.hadoop.fs.viewfs.overload.scheme.target.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.glue_catalog": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.glue_catalog.type": "hadoop",
        "spark.sql.catalog.glue_catalog.warehouse": "s3://shop-lake/",
        "spark.sql.shuffle.partitions": "1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraClassPath": parameters["--extra-jars"].replace(",", os.pathsep),
        "spark.driver.defaultJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    for bucket in ("shop-lake", "shop-exports"):
        (folder / bucket).mkdir(exist_ok=True)
        own[f"spark.hadoop.fs.viewfs.mounttable.{bucket}.linkFallback"] = (folder / bucket).as_uri()
    return own | dict(pair.split("=", 1) for pair in parameters["--conf"].split(" --conf "))


def create_tables(spark):
    """As commands outside any SQL execution, so that no agent takes them for the job's work."""
    state = spark._jsparkSession.sessionState()
    skip = spark._jvm.org.apache.spark.sql.execution.CommandExecutionMode.SKIP()

    def run(statement):
        state.executePlan(state.sqlParser().parsePlan(statement), skip).executedPlan().executeCollect()

    def columns(listed):
        return ", ".join(f"{column['Name']} {column['Type']}" for column in listed)

    for table in json.loads((BUNDLE / "catalog.json").read_text())["TableList"]:
        name, storage = f"{table['DatabaseName']}.{table['Name']}", table["StorageDescriptor"]
        if "table_type" in table["Parameters"]:
            run(f"CREATE TABLE glue_catalog.{name} ({columns(storage['Columns'])}) USING iceberg")
        elif table["Parameters"]["classification"] == "parquet":
            keys = f"PARTITIONED BY ({columns(table['PartitionKeys'])})" if table["PartitionKeys"] else ""
            run(f"CREATE DATABASE IF NOT EXISTS {table['DatabaseName']}")
            run(
                f"CREATE EXTERNAL TABLE {name} ({columns(storage['Columns'])}) {keys} "
                f"STORED AS PARQUET LOCATION '{storage['Location']}'"
            )


def main(folder, parameters, *scripts):
    os.environ.update(
        AWS_ACCESS_KEY_ID="none",
        AWS_SECRET_ACCESS_KEY="none",
        AWS_DEFAULT_REGION=REGION,
        AWS_EC2_METADATA_DISABLED="true",
        PYSPARK_PYTHON=sys.executable,
        SPARK_LOCAL_IP="127.0.0.1",
    )
    os.chdir(folder)
    fill(folder / "shop-lake")
    configured = settings(folder, json.loads(parameters.read_text()))
    spark = SparkSession.builder.master("local[1]").config(map=configured).getOrCreate()
    create_tables(spark)
    for script in scripts:
        runpy.run_path(str(script), run_name="__main__")
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty(120_000)
    spark.stop()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
