import sys

from awsglue.context import GlueContext
from awsglue.job import Job
from awsglue.transforms import ApplyMapping
from awsglue.utils import getResolvedOptions
from pyspark.context import SparkContext

args = getResolvedOptions(sys.argv, ["JOB_NAME", "TARGET_DB"])
glue = GlueContext(SparkContext())
job = Job(glue)
job.init(args["JOB_NAME"], args)

contacts = glue.create_dynamic_frame.from_options(
    connection_type="postgresql",
    connection_options={"useConnectionProperties": "true", "connectionName": "crm", "dbtable": "public.contacts"},
)
customers = ApplyMapping.apply(
    frame=contacts,
    mappings=[
        ("contact_id", "long", "customer_id", "long"),
        ("given_name", "string", "first_name", "string"),
        ("family_name", "string", "last_name", "string"),
        ("email_address", "string", "email", "string"),
        ("mobile", "string", "phone", "string"),
        ("born_on", "string", "birth_date", "string"),
        ("country", "string", "country", "string"),
        ("newsletter", "boolean", "marketing_consent", "boolean"),
        ("modified_at", "timestamp", "updated_at", "timestamp"),
    ],
)
glue.write_dynamic_frame.from_catalog(frame=customers, database=args["TARGET_DB"], table_name="customers")
job.commit()
