"""The model's owners choose its features in Parameter Store, so only a run knows which columns are copied."""

import boto3
from shoplib import Pipeline

pipeline = Pipeline("TARGET_DB", "FEATURES_PARAMETER")

chosen = boto3.client("ssm").get_parameter(Name=pipeline.args["FEATURES_PARAMETER"])["Parameter"]["Value"]
features = pipeline.table("TARGET_DB", "customer_360").select("customer_id", *chosen.split(","))
pipeline.publish(features, "churn_features")
