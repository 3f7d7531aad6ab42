from shoplib import Pipeline, read_text

pipeline = Pipeline("SOURCE_DB", "TARGET_DB", "QUERY")

query = read_text(pipeline.args["QUERY"]).format(db=pipeline.args["SOURCE_DB"])
pipeline.publish(pipeline.spark.sql(query), "order_facts")
