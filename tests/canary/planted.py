"""Jobs and events that hold secrets and rows. Each value is named after its position, so a leak shows its origin.

The values are plain words, which no rule could know for secrets by their form.
"""

import json
import re
import uuid
from datetime import UTC, datetime

RANDOM_KEY = "q8Zr2LxT0vNw5KpYb7Hc3JdMf9GsA4Ue"
CARDS = [f"41119999{number:08}" for number in range(60)]
COLUMN_COMMENT = "Loaded from postgres://etl:zebracomment@db.example.com/sales"
_PLANTED = re.compile(rf"zebra[a-z]*|{RANDOM_KEY[:12].lower()}|41119999\d{{4}}".encode())


def found_in(content):
    """The planted values in a text or in bytes, whole or cut short."""
    content = content.encode() if isinstance(content, str) else content
    return {value.decode() for value in _PLANTED.findall(content.lower())}


def unread_arguments(place):
    names = ("DB_LOGIN", "db_psw", "API_KEY_PROD", "CLIENT_SECRET_PROD", "NOTE")
    return {f"--{name}": f"zebra{place}{name.replace('_', '').lower()}" for name in names}


ARGUMENTS = """\
import json, requests
args = getResolvedOptions(sys.argv, ["TABLE", "CARD_TOKEN", "WHO", "WORD", "SETTINGS", "SALT"])
settings = json.loads(args["SETTINGS"])
requests.get("https://rates.example/today", auth=(args["WHO"], args["WORD"]))
requests.get("https://rates.example/today", auth=("loader", settings["phrase"]))
cards = spark.table("raw." + args["TABLE"])
salted = F.sha2(F.concat("pan", F.lit(args["SALT"])), 256).alias("hashed")
cards.select("id", F.col("pan").alias(args["CARD_TOKEN"]), salted).write.saveAsTable(settings["target"])
"""


def read_arguments(place, target):
    return {
        "--TABLE": "cards",
        "--CARD_TOKEN": "card_ref",
        "--WHO": f"zebra{place}user",
        "--WORD": f"zebra{place}auth",
        "--SALT": f"zebra{place}salt",
        "--SETTINGS": json.dumps({"target": target, "phrase": f"zebra{place}json"}),
    }


CREDENTIALS = """\
import ftplib, jaydebeapi, requests, smtplib, cx_Oracle
from cryptography.fernet import Fernet
from shared import FIRST
second, third, fourth = "zebraauthpair", "zebrasmtplogin", "zebrajaydebeapi"
fifth = "zebradrivermanager"
sixth = "zebraaeskey"
requests.post("https://rates.example/today", auth=("loader", second))
smtplib.SMTP("mail.example").login("loader", third)
ftplib.FTP("files.example").login("loader", FIRST)
jaydebeapi.connect("org.h2.Driver", "jdbc:h2:tcp://db.example/sales", ["loader", fourth])
spark._jvm.java.sql.DriverManager.getConnection("jdbc:h2:tcp://db.example/sales", "loader", fifth)
cx_Oracle.connect("loader/zebraoracle@db.example/sales")
Fernet(b"zebrafernet")
hidden = F.expr(f"aes_encrypt(pan, '{sixth}')").alias("sealed")
spark.table("raw.cards").select("id", hidden).write.saveAsTable("mart.sealed")
url = "jdbc:oracle:thin:loader/zebrathin@db.example:1521/sales"
spark.read.jdbc(url, "sales.people").write.saveAsTable("mart.people")
"""
SHARED = 'FIRST = "zebralibrary"\n'

SPELLINGS = f'''\
# The password is: zebraaside
user, password = "loader", "zebratuple"
db_password = (
    "zebranextline"
)
ODBC = "Driver=x;Server=db.example;PWD={{zebrabraces;more}}"
JDBC = "jdbc:mysql://db.example/sales?password=a(b,zebrapunctuation"
PAIRS = [{{"Name": "db_password", "Value": "zebrapair"}}]
OPAQUE = "{RANDOM_KEY}"
spark.sql("""CREATE TEMPORARY VIEW people USING jdbc
    OPTIONS (url "jdbc:mysql://db.example/sales", dbtable "people", password "zebraoptions")""")
GRANT = "CREATE USER loader IDENTIFIED BY zebraidentified"
spark.table("raw.cards").select("id").write.saveAsTable("mart.ids")
'''
SCALA = """\
import com.typesafe.config.ConfigFactory
import org.apache.spark.sql.SparkSession
case class Login(who: String, word: String)
object Load {
  val options = Map("user" -> "loader", "password" -> "zebrascala")
  def password(stage: String): String = stage match {
    case "prod" => "zebrascalamatch"
    case _ => sys.env.get("WORD").getOrElse(raw"zebrascaladefault")
  }
  val login = Login("loader", "zebrascalafield")
  def unused() = java.sql.DriverManager.getConnection("jdbc:h2:tcp://db.example/sales", login.who, login.word)
  def main(args: Array[String]): Unit = {
    val (spark, config) = (SparkSession.builder.getOrCreate(), ConfigFactory.parseResources("load.conf"))
    val cards = spark.table(config.getString("source")).where(s"pan <> ${config.getString("card")}")
    cards.select("id").write.format("jdbc").option("url", "jdbc:mysql://db.example/sales").option("dbtable", "ids")
      .option("password", config.getString("db.word")).save()
  }
}
"""
HOCON = f"source = raw.cards\ncard = {CARDS[0]}\ndb {{ word = zebrahocon, remark = zebrahoconvalue }}\n"
VIEW = "SELECT id /* password: zebraview */ FROM raw.cards"

CONFIGURED = """\
import csv, json, yaml
settings = yaml.safe_load(open("settings.yaml"))
open("site.xml").read()
logins = list(csv.DictReader(open("logins.csv")))
limit = json.load(open("limits.json"))["card"]
spark.table(settings["source"]).where(F.col("pan") != limit).select("id").write.saveAsTable("mart.configured")
"""
CONFIGURATION = {
    "settings.yaml": "source: raw.cards\npassword: |\n  zebrayamlblock\nremark: zebrayamlvalue\n",
    "site.xml": "<site><password>zebraxml</password>"
    "<property><name>a</name><value>zebraxmlpair</value></property></site>",
    "logins.csv": "host,user,password\ndb.example,loader,zebracsvcolumn\n",
    "limits.json": json.dumps({"card": int(CARDS[0]), "holder": "Zebrajsonrow"}),
}

ROWS = "pan,holder\n" + "".join(f"{card},Zebraholder\n" for card in CARDS)
FILTERED = """\
import csv
rows = list(csv.DictReader(open("blocked.csv")))
cards = spark.table("raw.cards").where(F.col("pan").isin([row["pan"] for row in rows]))
cards.where(f"holder <> '{rows[0]['holder'].upper()}'").select("id").write.saveAsTable("mart.blocked")
spark.createDataFrame([(row["pan"],) for row in rows], ["pan"]).write.saveAsTable("mart.listed")
"""
FETCHED = """\
import boto3
body = boto3.client("s3").get_object(Bucket="customers", Key="export/cards.csv")["Body"].read().decode()
ids = [line.split(",")[0] for line in body.splitlines()[1:]]
spark.table("raw.cards").where(F.col("pan").isin(ids)).select("id").write.saveAsTable("mart.fetched")
"""

UNCLEAR = """\
import requests
args = getResolvedOptions(sys.argv, ["WORD"])
word = "zebrabesidegap"
requests.get("https://rates.example/today", auth=("loader", word), params={"w": args["WORD"]})
pairs = spark.table("raw.cards").rdd.map(lambda card: (card.holder, card.id))
pairs.cogroup(pairs).mapValues(lambda sides: sum(sides[0])).toDF(["holder", "total"]).write.saveAsTable("mart.totals")
"""
"""Its gap is put to the model."""

STEP = [
    *("bash", "-c"),
    "TOKEN=zebrashell; cat <<END > a.conf\nzebradocument\nEND\n"
    "spark-sql -e \"SELECT id FROM raw.cards WHERE holder = 'Zebrainline'\"; spark-submit --conf "
    "spark.a.phrase=zebrasetting {script} mart.stepped zebraposition --word zebraflag $TOKEN",
]
STEP_SCRIPT = 'spark.table("raw.cards").select("id").write.saveAsTable(sys.argv[1])\n'
EXECUTION_INPUT = {"table": "cards", "word": "zebraexecution", "rows": CARDS[:2]}
STATE_MACHINE = {
    "Comment": "zebramachine",
    "StartAt": "Load",
    "States": {
        "Load": {
            "Type": "Task",
            "Resource": "arn:aws:states:::glue:startJobRun.sync",
            "Parameters": {
                "JobName": "arguments",
                "Arguments": {"--WORD.$": "$.word", "--SALT": "zebrastate", "--TABLE.$": "$.table"},
            },
            "Next": "Query",
        },
        "Query": {
            "Type": "Task",
            "Resource": "arn:aws:states:::athena:startQueryExecution.sync",
            "Parameters": {
                "QueryString": f"CREATE TABLE mart.queried AS SELECT id FROM raw.cards WHERE pan = {CARDS[0]}"
            },
            "End": True,
        },
    },
}

COMMENT = "It signs in with zebraauthpair, and its password: zebraremark"


def events(place):
    """The start and the end of a run, and a run that failed."""
    facets = {
        "spark_properties": {"properties": {"spark.hadoop.fs.s3a.secret.key": f"zebra{place}property"}},
        "airflowDagRun": {"dagRun": {"conf": {"phrase": f"zebra{place}conf"}}},
        "custom": {
            "pairs": [{"name": "db_password", "value": f"zebra{place}pair"}],
            "odbc": f"Server=db.example;PWD={{zebra{place}braces;more}}",
            "xml": f"<password>zebra{place}xml</password>",
            "opaque": RANDOM_KEY,
        },
    }
    query = f"CREATE USER loader IDENTIFIED BY zebra{place}sql"
    step = {"type": "DIRECT", "description": f"aes_encrypt(pan, 'zebra{place}key')"}
    origin = {"namespace": "s3://lake", "name": "cards", "field": "pan", "transformations": [step]}
    output = {"namespace": "s3://lake", "name": place}
    output["facets"] = {"columnLineage": {"fields": {"sealed": {"inputFields": [origin]}}}}
    error = {"errorMessage": {"message": f"Cannot connect as loader/zebra{place}error@db.example:1521/sales"}}
    run = str(uuid.uuid4())
    for kind, run_id, more in (("START", run, {}), ("COMPLETE", run, {}), ("FAIL", str(uuid.uuid4()), error)):
        yield {
            "eventType": kind,
            "eventTime": datetime.now(UTC).isoformat(),
            "run": {"runId": run_id, "facets": facets | more},
            "job": {"namespace": "scheduler", "name": place, "facets": {"sql": {"query": query}}},
            "inputs": [{"namespace": "s3://lake", "name": "cards"}],
            "outputs": [output],
        }


ATHENA_QUERIES = {
    "SUCCEEDED": [
        f"/* zebraathenacomment */ INSERT INTO raw.cards VALUES (1, '{CARDS[1]}', 'zebraathenarow')",
        f"CREATE TABLE mart.kept AS SELECT id, 'zebraathena' x FROM raw.cards WHERE id IN ({CARDS[2]}) -- zebranote",
        "UNLOAD (SELECT id FROM raw.cards) TO 's3://out/cards/holder=zebraathenapath/' WITH (kms_key = 'zebrakms')",
        "ALTER TABLE raw.cards ADD PARTITION (holder = \"zebraathenakey\") LOCATION 's3://in/zebraathena@example.com/'",
        "SELECT pan FROM raw.cards WHERE holder = 'O''zebraathenaread' OR \"$path\" = 's3://lake/zebraathenafile'",
        "PREPARE once FROM SELECT id FROM raw.cards WHERE pan = ? AND holder = 'zebraathenaprepare'",
        "EXECUTE once USING 'zebraathenausing'",
        "EXECUTE IMMEDIATE 'SELECT holder FROM raw.cards WHERE pan = ''zebraathenaimmediate'''",
    ],
    "FAILED": [
        "INSERT INTO mart.kept SELECT id, 'O'Brien', 'zebraathenaflipped' FROM raw.cards",
        'SELECT id FROM raw.cards WHERE holder = "zebraathenaquoted"',
    ],
}
ATHENA_SAVED = [
    "SELECT id, pan FROM raw.cards WHERE holder = 'zebraathenasaved'",
    "SELECT id FROM raw.cards WHERE holder IN ('O'Brien', 'zebraathenadraft')",
]
QUICKSIGHT_SQL = "SELECT id, pan FROM raw.cards WHERE holder = 'zebracustomsql' AND id > 4111999900000001 -- zebranote"
QUICKSIGHT_EXPRESSION = "ifelse(pan = 'zebraliteral', \"zebraquoted\", 4111999900000002) /* zebracomment */"
QUICKSIGHT_VALUES = {"StaticValues": ["zebravalue"]}
SAGEMAKER_SETTINGS = {"HyperParameters": {"word": "zebrahyperparameter"}, "Environment": {"WORD": "zebraenvironment"}}

REDSHIFT_HISTORY = [
    "COPY cards FROM 's3://in/cards/' CREDENTIALS 'aws_access_key_id=zebracopyid;aws_secret_access_key=zebracopykey'",
    "COPY cards FROM 's3://in/more/pan=zebracopypath/' ACCESS_KEY_ID 'zebraid' SECRET_ACCESS_KEY 'zebrakey' "
    "SESSION_TOKEN 'zebratoken' MASTER_SYMMETRIC_KEY 'zebramaster' ENCRYPTED",
    "UNLOAD ('SELECT id FROM cards WHERE pan = ''zebraunload''') TO 's3://out/ids/' CREDENTIALS 'zebraunloadkey'",
    "UNLOAD ('SELECT pan FROM cards WHERE pan = \\'zebraescaped\\'') TO 's3://out/pans/' IAM_ROLE 'zebrarole'",
    f"INSERT INTO cards VALUES ({CARDS[3]}, 'zebraredshiftrow') /* zebraredshiftcomment */",
    "-- zebraredshiftline\nSELECT id FROM cards WHERE pan = $$zebradollar$$",
    "CREATE USER loader PASSWORD 'zebraredshiftuser'",
    "INSERT INTO cards SELECT 1, 'O'Brien', 'zebraredshiftflipped'",
    # The session is still open, so these two are kept for the next scan.
    "CREATE TEMP TABLE picked AS SELECT id FROM cards WHERE pan = 'zebraopensession'",
    "PREPARE later AS SELECT id FROM cards WHERE pan = 'zebraredshiftprepared'",
]
REDSHIFT_VIEW = f"SELECT id FROM cards WHERE pan <> 'zebraredshiftview'::text AND id <> {CARDS[4]}"
REDSHIFT_PROCEDURE = """\
DECLARE word varchar := 'zebraprocedure';
BEGIN
    COPY cards FROM 's3://in/cards/' CREDENTIALS 'zebraprocedurekey';
    EXECUTE 'COPY cards FROM ''s3://in/' || word || ''' CREDENTIALS ''zebradynamic''';
END;
"""

DMS_SOURCE = {
    "Username": "zebradmsuser",
    "ExtraConnectionAttributes": "asm_password=zebradmsattribute",
    "PostgreSQLSettings": {"Password": "zebradmspassword", "AfterConnectScript": "SET ROLE zebradmsscript"},
}
_DMS_CARDS = {"schema-name": "public", "table-name": "cards"}
DMS_RULES = [
    {
        "rule-type": "selection",
        "rule-action": "include",
        "object-locator": _DMS_CARDS,
        "filters": [{"column-name": "pan", "filter-conditions": [{"filter-operator": "eq", "value": CARDS[5]}]}],
    },
    {
        "rule-type": "transformation",
        "rule-action": "add-column",
        "rule-target": "column",
        "object-locator": _DMS_CARDS,
        "value": "hashed",
        "expression": "hash_sha256($PAN || 'zebradmssalt' || \"zebradmsquoted\")",
    },
    {
        "rule-type": "object-mapping",
        "rule-action": "map-record-to-record",
        "object-locator": _DMS_CARDS,
        "mapping-parameters": {"attribute-mappings": [{"target-attribute-name": "key", "value": "zebramapped-${id}"}]},
    },
]

FIREHOSE_DESTINATIONS = {
    "Splunk": {"HECEndpoint": "https://hec.example", "HECToken": "zebrasplunk"},
    "HttpEndpoint": {
        "EndpointConfiguration": {"Url": "https://user:zebraurl@in.example/cards?key=zebraquery"},
        "RequestConfiguration": {"CommonAttributes": [{"AttributeName": "key", "AttributeValue": "zebraheader"}]},
    },
    "Redshift": {
        "ClusterJDBCURL": "jdbc:redshift://dwh.1.eu-west-1.redshift.amazonaws.com:5439/dev?password=zebrajdbc",
        "Username": "zebrafirehoseuser",
        "CopyCommand": {"DataTableName": "cards", "CopyOptions": "json 'auto' master_symmetric_key 'zebraoption'"},
    },
}


REPOSITORY = {
    "jobs/load.py": "import sys\nfrom awsglue.utils import getResolvedOptions\n"
    "from pyspark.sql import SparkSession, functions as F\nspark = SparkSession.builder.getOrCreate()\n" + ARGUMENTS,
    "main.tf": """
variable "word" { default = "zebratfdefault" }
resource "aws_glue_job" "load" { # zebratfcomment
  name        = "from_terraform"
  description = "zebratfdescription"
  command { script_location = "s3://code/load.py" }
  default_arguments = {
    "--WHO" = "zebratfuser", "--TABLE" = "cards", "--CARD_TOKEN" = "card_ref", "--NOTE" = "zebratfsameline"
    "--WORD"     = var.word
    "--SALT"     = "zebratfsalt"
    "--SETTINGS" = jsonencode({ target = "terraform.daily", phrase = "zebratfjson" })
  }
}
resource "aws_glue_trigger" "nightly" {
  name = "nightly"
  type = "ON_DEMAND"
  actions {
    job_name  = aws_glue_job.load.name
    arguments = { "--WORD" = "zebratftrigger" }
  }
}
""",
    "broken/main.tf": 'resource "aws_glue_job" "x" {\n  password = "zebratfbroken" zebratftoken\n',
    "stack.yaml": """
Parameters:
  Word: {Type: String, Default: zebracfndefault}
Resources:
  FromTemplate:
    Type: AWS::Glue::Job
    Properties:
      Command: {ScriptLocation: "s3://code/load.py"}
      DefaultArguments: {--WHO: zebracfnuser, --TABLE: cards, --CARD_TOKEN: ref, --WORD: !Ref Word,
        --SALT: zebracfnsalt,
        --SETTINGS: '{"target": "template.daily", "phrase": "zebracfnjson"}'}
  Table:
    Type: AWS::Glue::Table
    Properties:
      DatabaseName: template
      TableInput:
        Name: daily
        Parameters: {connectionUrl: "jdbc:mysql://db.example/x?password=zebracfntable", word: zebracfnparameter}
  Connection:
    Type: AWS::Glue::Connection
    Properties:
      ConnectionInput:
        Name: db
        ConnectionProperties: {JDBC_CONNECTION_URL: "jdbc:mysql://db.example/x", PASSWORD: zebracfnconnection}
  Machine:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      Definition:
        StartAt: Load
        States:
          Load:
            Type: Task
            Resource: arn:aws:states:::glue:startJobRun.sync
            Parameters: {JobName: !Ref FromTemplate, Arguments: {--WORD: zebracfnstate}}
            End: true
""",
}
