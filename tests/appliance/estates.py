"""Random estates of real scripts, random edits to them, and what those do, worked out without the analyser."""

import json
from dataclasses import dataclass, replace

ANY, OUTSIDE = "*", "outside"
TYPES = ("string", "int", "decimal(10,2)")
WIDER = {"int": "bigint", "decimal(10,2)": "decimal(18,4)"}
HEAD = """\
import hashlib
import boto3
import requests
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.getOrCreate()
KEPT = {kept}


def hide(text):
    return {hidden}


@F.udf("string")
def mask(value):
    return hide(str(value))


spark.udf.register("mask", mask)
{frame} = spark.table("lake.{source}")
"""


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    sources: tuple = ()
    masked: bool = False

    def sql(self):
        if self.masked:
            return f"mask({self.sources[0]})"
        return f"CAST({'coalesce({})'.format(', '.join(self.sources)) if self.sources else 'NULL'} AS {self.type})"

    def python(self):
        if self.masked:
            return f'mask("{self.sources[0]}")'
        value = f"F.coalesce({', '.join(map(repr, self.sources))})" if self.sources else "F.lit(None)"
        return f'{value}.cast("{self.type}")'


@dataclass(frozen=True)
class Write:
    """`how` is a key of `HIDDEN`, or else the columns are selected in `python` or `sql`."""

    target: str
    how: str
    columns: tuple


HIDDEN = {
    "copy": 'boto3.client("s3").copy_object(Bucket="lake", Key="{target}/part-0.parquet", '
    'CopySource={{"Bucket": "lake", "Key": "{source}/part-0.parquet"}})',
    "vendor": 'import vendorlib\nvendorlib.clean({chosen}).write.mode("overwrite").saveAsTable("lake.{target}")',
    "rdd": "{chosen}.rdd.map(lambda r: (r[0], r)).reduceByKey(lambda a, b: a).values().toDF()"
    '.write.mode("overwrite").saveAsTable("lake.{target}")',
    "post": 'requests.post("https://partner.example/in", json=[r.asDict() for r in {chosen}.collect()])',
    "loop": 'import vendorlib\nfor row in {chosen}.collect():\n    vendorlib.send(f"row {{row}}")',
    "pandas": 'boto3.client("sns").publish(TopicArn="arn:aws:sns:us-east-1:000000000000:out", '
    "Message={chosen}.toPandas().to_json())",
}
LEAVING = ("post", "loop", "pandas")


@dataclass(frozen=True)
class Job:
    name: str
    source: str
    writes: tuple
    confirmed: bool
    frame: str = "rows"
    kept: int = 0
    hidden: str = "hashlib.sha256(text.encode()).hexdigest() + text[:KEPT]"
    more: str = ""
    unmasked: bool = False

    def script(self):
        return HEAD.format(**vars(self)) + "\n".join(map(self._written, self.writes)) + f"\n{self.more}\n"

    def _written(self, write):
        save = f'.write.mode("overwrite").saveAsTable("lake.{write.target}")'
        if write.how == "sql":
            listed = ", ".join(f"{column.sql()} AS {column.name}" for column in write.columns)
            return f'spark.sql("SELECT {listed} FROM lake.{self.source}"){save}'
        if write.how == "python":
            listed = ", ".join(f'{column.python()}.alias("{column.name}")' for column in write.columns)
            return f"{self.frame}.select({listed}){save}"
        chosen = f"{self.frame}.select({', '.join(repr(column.name) for column in write.columns)})"
        return HIDDEN[write.how].format(source=self.source, target=write.target, chosen=chosen)


@dataclass(frozen=True)
class Estate:
    tables: dict
    jobs: tuple
    tagged: tuple

    @classmethod
    def random(cls, chance):
        tables = {f"raw{n}": tuple(Column(f"r{n}c{c}", chance.choice(TYPES)) for c in range(6)) for n in range(2)}
        tagged = tuple((name, chance.choice(columns).name) for name, columns in tables.items())
        jobs = []
        for n in range(9):
            source = chance.choice(list(tables))
            how = chance.choice(["python", "python", "python", "sql", "sql", "copy", "vendor"])
            write = random_write(chance, f"table{n}", how, tables[source])
            tables[write.target] = write.columns
            jobs.append(Job(f"job{n}", source, (write,), chance.random() < 0.7))
        return cls(tables, tuple(jobs), tagged)

    def save(self, folder, job):
        (folder / "s3/code").mkdir(parents=True, exist_ok=True)
        (folder / f"s3/code/{job.name}.py").write_text(job.script())
        command = {"Name": "glueetl", "ScriptLocation": f"s3://code/{job.name}.py"}
        (folder / "job.json").write_text(json.dumps({"Job": {"Name": job.name, "Command": command}}))
        listed = [
            {
                "DatabaseName": "lake",
                "Name": name,
                "StorageDescriptor": {
                    "Columns": [{"Name": column.name, "Type": column.type} for column in columns],
                    "Location": f"s3://lake/{name}",
                },
            }
            for name, columns in self.tables.items()
        ]
        (folder / "catalog.json").write_text(json.dumps({"TableList": listed}))
        return folder

    def holders(self, edited=None):
        """Each table and column that may hold tagged data. Jobs are in the order in which they feed each other."""
        held = set(self.tagged)
        for job in (edited if edited and edited.name == job.name else job for job in self.jobs):
            for write in job.writes:
                for column in write.columns:
                    if held.isdisjoint((job.source, name) for name in (*column.sources, ANY)):
                        continue
                    if write.how in HIDDEN:
                        held.add((OUTSIDE if write.how in LEAVING else write.target, ANY))
                    elif column.sources and (job.unmasked or not column.masked):
                        held.add((write.target, column.name))
        return held

    def spreads(self, edited):
        before = self.holders()
        return any((table, ANY) not in before for table, _ in self.holders(edited) - before)

    def breaks(self, edited):
        """Whether a column that another job reads is gone, has an incompatible type, or has lost its sources."""
        [old] = next(job for job in self.jobs if job.name == edited.name).writes
        new = {column.name: column for write in edited.writes if write.target == old.target for column in write.columns}
        readers = (write for job in self.jobs if job.source == old.target for write in job.writes)
        used = {name for write in readers for column in write.columns for name in column.sources}
        return any(
            not (now := new.get(column.name))
            or now.type not in (column.type, WIDER.get(column.type))
            or not now.sources
            for column in old.columns
            if column.name in used
        )


def random_write(chance, target, how, available):
    if how in HIDDEN:
        chosen = available if how == "copy" else chance.sample(available, min(3, len(available)))
        return Write(target, how, tuple(Column(column.name, column.type, (column.name,)) for column in chosen))
    return Write(target, how, tuple(random_column(chance, f"{target}c{n}", available) for n in range(4)))


def random_column(chance, name, available):
    first = chance.choice(available)
    if chance.random() < 0.25:
        return Column(name, "string", (first.name,), masked=True)
    second = chance.choice([column for column in available if column.type == first.type])
    return Column(name, first.type, tuple(dict.fromkeys((first.name, second.name))))


def edits(chance, estate, job):
    """By name: the edited job, and whether check must pass it if the reference finds no harm."""
    [write], available = job.writes, estate.tables[job.source]
    yield "unchanged", job, True
    yield "renamed variable", replace(job, frame="frame", more="# Tidied."), True
    yield "logged count", replace(job, more=f'print("rows", {job.frame}.count())'), True
    yield "no write", replace(job, writes=()), False
    for how in ("python", "sql", *HIDDEN):
        added = random_write(chance, "export", how, available)
        added = replace(added, columns=tuple(replace(column, masked=False) for column in added.columns))
        yield f"new {how}", replace(job, writes=(write, added)), how not in HIDDEN
    if write.how in HIDDEN:
        return
    column = chance.choice(write.columns)
    others = tuple(other for other in write.columns if other != column)
    plain = replace(column, masked=False)
    changes = {
        "dropped": (),
        "renamed": (replace(plain, name="renamed"),),
        "boolean": (replace(plain, type="boolean"),),
        "null": (replace(plain, sources=()),),
        "other source": (replace(plain, sources=(chance.choice(available).name,)),),
    }
    for name, columns in changes.items():
        yield name, replace(job, writes=(replace(write, columns=others + columns),)), False
    if column.type in WIDER:
        wider = tuple(replace(one, type=WIDER[one.type]) if one == column else one for one in write.columns)
        yield "widened", replace(job, writes=(replace(write, columns=wider),)), True
    yield "helper unmasks", replace(job, hidden="text", unmasked=True), False
    yield "constant unmasks", replace(job, kept=99, unmasked=True), False
