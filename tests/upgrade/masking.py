"""Jobs that mask a card number, each in its own way, with an edit that removes the masking or is harmless.

`masking.backup` holds them as version 0.1.0 scanned and imported them, all confirmed and with a stop at each masking.
"""

import io
import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from tests.aws.account import HEADER

BACKUP = Path(__file__).with_name("masking.backup")
BUCKET = "code-111122223333"
COLUMNS = "id:bigint pan holder"
CONFIG = (
    "import boto3, json\n"
    f'def read(key): return boto3.client("s3").get_object(Bucket="{BUCKET}", Key=key)["Body"].read().decode()\n'
)
UDF = '\nout = cards.withColumn("pan", F.udf(mask)("pan"))'


@dataclass
class Masking:
    code: str
    edit: tuple[str, str] = ("", "")
    """It applies to the script, the arguments, the files and the source's columns alike."""
    arguments: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    run: dict[str, str] = field(default_factory=dict)


SWITCH = 'ON = getResolvedOptions(sys.argv, ["MASK"])["MASK"].startswith("t")\n'
SWITCHED = SWITCH + "def mask(s): return s[-4:] if ON else s" + UDF
OFF, ON = ("true", "false"), {"--MASK": "true"}
HELPER = "def cut(s): return s[-4:]\ndef mask(s): return cut(s)" + UDF
SALTED = 'SECRET_KEY = "Xq7-made-up-91"\ndef mask(s): return hash(SECRET_KEY + s)' + UDF
UNMASKED = {
    "helper": Masking(HELPER, ("s[-4:]", "s")),
    "constant": Masking("KEEP = 4\ndef mask(s): return s[-KEEP:]" + UDF, ("KEEP = 4", "KEEP = 16")),
    "argument": Masking(SWITCHED, OFF, ON),
    "branch": Masking(SWITCH + 'out = cards.withColumn("pan", F.md5("pan") if ON else F.trim("pan"))', OFF, ON),
    "run": Masking(SWITCHED, OFF, run=ON),
    "registered": Masking(
        'spark.udf.register("hide", lambda s: s[-4:])\nout = cards.withColumn("pan", F.expr("hide(pan)"))', ("-4", "0")
    ),
    "library": Masking(
        "from shared import mask" + UDF,
        ("TAIL = 4", "TAIL = 16"),
        {"--extra-py-files": f"s3://{BUCKET}/jobs/lib.zip"},
        {"lib.zip": "TAIL = 4\ndef mask(s): return s[-TAIL:]\n"},
    ),
    "config": Masking(
        CONFIG + 'KEEP = json.loads(read("jobs/c.json"))["keep"]\ndef mask(s): return s[-KEEP:]' + UDF,
        (": 4", ": 16"),
        files={"c.json": '{"keep": 4}'},
    ),
    "sql": Masking(
        CONFIG + 'cards.createOrReplaceTempView("cards")\nout = spark.sql(read("jobs/q.sql"))',
        ("pan, 4", "pan, 16"),
        files={"q.sql": "SELECT id, right(pan, 4) AS pan, holder FROM cards"},
    ),
    "salted": Masking(SALTED, ("hash(SECRET_KEY + s)", "s")),
}
STILL_MASKED = {
    "renamed": Masking(HELPER, ("cut(", "tail(")),
    "logging": Masking(HELPER + "\npass", ("\npass", "\nprint(out.count())")),
    "other_argument": Masking(HELPER, ("temp-1", "temp-2"), {"--TempDir": "s3://temp-1/"}),
    "wider_table": Masking(HELPER, (COLUMNS, f"{COLUMNS} unused")),
    "secret_in_code": Masking(SALTED),
    "secret_argument": Masking(
        'KEY = getResolvedOptions(sys.argv, ["SECRET_KEY"])["SECRET_KEY"]\ndef mask(s): return hash(KEY + s)' + UDF,
        arguments={"--SECRET_KEY": "Zr4-made-up-37"},
    ),
}
JOBS = UNMASKED | STILL_MASKED


def parts(name, edited):
    """The script, the arguments, the files by key, the arguments of a run, and the source's columns."""
    job = JOBS[name]

    def edit(text):
        return text.replace(*job.edit) if edited else text

    start = f'cards = spark.table("raw.{name}").select("id", "pan", "holder")\n'
    end = f'\nout.withColumn("holder", F.udf(lambda s: s.title())("holder")).write.saveAsTable("clean.{name}")\n'
    arguments, texts, run = ({k: edit(v) for k, v in given.items()} for given in (job.arguments, job.files, job.run))
    files = {f"jobs/{file}": _zipped(text) if file.endswith(".zip") else text.encode() for file, text in texts.items()}
    return start + edit(job.code) + end, arguments, files, run, edit(COLUMNS)


def deploy(account, edited=False):
    for name in JOBS:
        script, arguments, files, run, columns = parts(name, edited)
        account.table(f"raw.{name}", columns)
        for key, content in files.items():
            account.put(key, content)
        account.job(name, script, arguments)
        if run:
            account.run(name, run)


def write_bundles(folder, edited=False):
    for name in JOBS:
        script, arguments, files, run, columns = parts(name, edited)
        typed = [[*column.split(":"), "string"] for column in columns.split()]
        storage = {"Columns": [{"Name": column[0], "Type": column[1]} for column in typed]}
        command = {"ScriptLocation": f"s3://{BUCKET}/jobs/{name}.py"}
        documents = {
            "job.json": {"Name": name, "Command": command, "DefaultArguments": arguments},
            "catalog.json": [{"DatabaseName": "raw", "Name": name, "StorageDescriptor": storage}],
            "runs.json": [{"Arguments": run}] if run else [],
        }
        contents = {file: json.dumps(document).encode() for file, document in documents.items()}
        files[f"jobs/{name}.py"] = (HEADER + script).encode()
        for path, content in (contents | {f"s3/{BUCKET}/{key}": content for key, content in files.items()}).items():
            (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / name / path).write_bytes(content)
    return [folder / name for name in JOBS]


def _zipped(text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo("shared.py"), text)
    return content.getvalue()
