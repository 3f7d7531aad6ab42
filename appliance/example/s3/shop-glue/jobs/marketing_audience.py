from pyspark.sql import functions as F
from shoplib import Pipeline, pseudonym

pipeline = Pipeline("SOURCE_DB", "EXPORTS")

audience = pipeline.table("SOURCE_DB", "customer_360").filter(F.col("marketing_consent"))

newsletter = audience.select(F.col("contact").alias("recipient"), F.col("full_name").alias("greeting"), "segment")
newsletter.write.mode("overwrite").csv(f"{pipeline.args['EXPORTS']}/newsletter/", header=True)

advertising = audience.select(pseudonym("contact").alias("match_key"), "country", "segment")
advertising.write.mode("overwrite").json(f"{pipeline.args['EXPORTS']}/advertising/")
