import logging, time
from pyspark.sql.utils import AnalysisException
log = logging.getLogger(__name__)


def retry(times):
    def wrap(step):
        def again(*args, **kwargs):
            for attempt in range(1, times + 1):
                try:
                    return step(*args, **kwargs)
                except Exception as error:
                    if attempt == times:
                        raise
                    log.warning("retry %s", error)
                    time.sleep(2**attempt)
        return again
    return wrap


@retry(3)
def enriched(frame):
    joined = frame.join(spark.table("shop.payments").withColumnRenamed("amount", "paid").drop("id", "status"), frame.id == F.col("order_id"))
    joined.select("id").write.mode("overwrite").parquet("s3://exports/seen")
    return joined.withColumnRenamed("amount", "due").withColumnRenamed("paid", "amount")


def optional(name):
    try:
        return spark.table(name)
    except AnalysisException:
        return None


problems = []
orders = spark.table("shop.orders").select("id", "amount", "customer_id")
if orders.rdd.isEmpty():
    sys.exit(0)
if orders.where("id is null").count() > 1000:
    problems.append("ids")
if problems:
    raise ValueError(problems)
result = enriched(orders)
customers = optional("shop.customers")
if customers is not None:
    result = result.join(customers.select("customer_id", "name"), "customer_id", "left")
if customers:
    result = result.withColumn("name", F.initcap("name"))
failed = {}
for name, frame in {"a": result, "b": result.select("due")}.items():
    try:
        if frame.limit(1).count() == 0:
            continue
        frame.write.mode("overwrite").saveAsTable(f"out.{name}")
    except Exception as error:
        failed[name] = str(error)
    finally:
        frame.unpersist()
assert not failed
