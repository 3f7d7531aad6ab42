"""Edits that take the masking out of a job, and edits that leave it as it is."""

import pytest

from tests.analysis.test_fingerprints import CONFIG, DYNAMIC, FILES, USES, report, selecting

UDF = "\n" + USES["udf"]
MASK = "def mask(s): return s[-4:]"
HASHED = 'df.withColumn("pan", F.sha2("pan", 256))'
UNDECIDED = 'import vendor\nON = vendor.flag("mask")\n'
PANDAS = "p = df.toPandas()\n{}\nout = spark.createDataFrame(p)".format
SQL_FILE = (
    'import boto3\ntext = boto3.client("s3").get_object(Bucket="code", Key="q.sql")["Body"].read().decode()\n'
    "out = spark.sql(text)"
)
# The code, then an edit to it or to one of the files. An edit that begins with `--` is an argument's new value.
UNMASKING = {
    "only on one side of a branch": (f"{UNDECIDED}out = df\nif True:\n    out = {HASHED}", "if True", "if ON"),
    "the condition of a branch": (f"{UNDECIDED}out = df\nif ON:\n    out = {HASHED}", "if ON", "if not ON"),
    "the setting that a branch asks for": (f"{UNDECIDED}out = df\nif ON:\n    out = {HASHED}", '"mask"', '"debug"'),
    "the condition of an expression": (UNDECIDED + selecting('F.md5("pan") if ON else F.trim("pan")'), "if", "if not"),
    "the condition of a write": (
        f'{UNDECIDED}out = df.select("id")\nif ON:\n    {HASHED}.write.saveAsTable("out.cards")\n'
        'else:\n    df.write.saveAsTable("out.cards")',
        "if ON",
        "if not ON",
    ),
    "an argument that a library reads": (
        f'import vendor\nout = df\nif vendor.is_true(args["MASK"]):\n    out = {HASHED}',
        "--MASK",
        "false",
    ),
    "a failure is ignored": (
        f"import vendor\nout = df\ntry:\n    vendor.check()\n    out = {HASHED}\nexcept Exception:\n    raise",
        "raise",
        "pass",
    ),
    "clear rows are added": (f"out = {HASHED}\npass", "pass", "out = out.union(df)"),
    "a second write": (f"out = {HASHED}\npass", "pass", 'df.write.mode("append").saveAsTable("out.cards")'),
    "a loop skips the column": (
        'out = df.withColumn("pan", F.trim("pan"))\nfor c in ["pan"]:\n    out = out.withColumn(c, F.md5(c))',
        '["pan"]:',
        "[]:",
    ),
    "a later definition": (f"{MASK}\npass{UDF}", "pass", "def mask(s): return s"),
    "a global set by a function": (
        f"KEEP = 0\ndef start():\n    global KEEP\n    KEEP = 4\nstart()\ndef mask(s): return s[-KEEP:]{UDF}",
        "\nstart()",
        "",
    ),
    "a patched module": (
        f"import shared\npass\ndef mask(s): return shared.tail(s){UDF}",
        "pass",
        "shared.TAIL = 16",
    ),
    "a changed list": (f"ON = ['pan']\npass\ndef mask(s): return '*' if ON else s{UDF}", "pass", "ON.clear()"),
    "an enum": (
        f"import enum\nclass Mode(enum.Enum):\n    ON = 1\n    OFF = 2\nM = Mode.ON\n"
        f"def mask(s): return '*' if M is Mode.ON else s{UDF}",
        "M = Mode.ON",
        "M = Mode.OFF",
    ),
    "a property": (
        f"class C:\n    @property\n    def n(self): return 4\nc = C()\ndef mask(s): return s[-c.n:]{UDF}",
        "return 4",
        "return 16",
    ),
    "a class method": (
        f"class C:\n    N = 4\n    @classmethod\n    def hide(cls, s): return s[-cls.N:]\nmask = C.hide{UDF}",
        "N = 4",
        "N = 16",
    ),
    "an override": (
        f"class A:\n    def hide(self, s): return s[-4:]\nclass B(A):\n    pass\nmask = lambda s: B().hide(s){UDF}",
        "pass",
        "def hide(self, s): return s",
    ),
    "a named tuple": (
        "import collections\nR = collections.namedtuple('R', 'start keep')(0, 4)\n"
        f"def mask(s): return s[R.start:R.keep]{UDF}",
        "'start keep')(0, 4)",
        "'start keep')(0, 16)",
    ),
    "swapped members": (
        f"class C:\n    a = 4\n    b = 16\ndef mask(s): return s[-C.a:] + str(C.b){UDF}",
        "s[-C.a:] + str(C.b)",
        "s[-C.b:] + str(C.a)",
    ),
    "swapped keywords": (
        f"def cut(s, a, b): return s[a:b]\ndef mask(s): return cut(s, a=0, b=4){UDF}",
        "cut(s, a, b)",
        "cut(s, b, a)",
    ),
    "a moved default": (
        f"def cut(s, *, a=4, b): return s[:a]\ndef mask(s): return cut(s, b=16){UDF}",
        "a=4, b): return s[:a]",
        "b, a=4): return s[:b]",
    ),
    "a decorator's argument": (
        "def cut(n):\n    def wrap(f):\n        @functools.wraps(f)\n        def inner(s): return f(s)[-n:]\n"
        f"        return inner\n    return wrap\n@cut(4)\ndef mask(s): return s{UDF}",
        "@cut(4)",
        "@cut(16)",
    ),
    "a cached helper": (f"@functools.lru_cache(9)\ndef cut(s): return s[-4:]\nmask = lambda s: cut(s){UDF}", "-4", "0"),
    "a decorated UDF": ('@F.udf("string")\n' + MASK + "\n" + selecting('mask("pan")'), "-4", "0"),
    "a decorated pandas_udf": (
        '@F.pandas_udf("string")\ndef mask(s): return s.str[-4:]\n' + selecting('mask("pan")'),
        "-4",
        "0",
    ),
    "a UDF's extra argument": (
        "def mask(s, on): return '*' if on else s\n" + selecting('F.udf(mask)("pan", F.lit(True))'),
        "True",
        "False",
    ),
    "the result of register": (
        f'{MASK}\nhide = spark.udf.register("hide", mask)\n' + selecting('hide("pan")'),
        "-4",
        "0",
    ),
    "a Java function": (
        'spark.udf.registerJavaFunction("hide", "com.x.Mask")\n' + selecting('F.expr("hide(pan)")'),
        "x.Mask",
        "x.Echo",
    ),
    "a Hive function": (
        "spark.sql(\"CREATE TEMPORARY FUNCTION hide AS 'com.x.Mask'\")\n" + selecting('F.expr("hide(pan)")'),
        "x.Mask",
        "x.Echo",
    ),
    "an environment variable's default": (
        f"import os\nON = os.environ.get('MASK', 'yes')\ndef mask(s): return '*' if ON == 'yes' else s{UDF}",
        "'MASK', 'yes'",
        "'MASK', 'no'",
    ),
    "an environment variable that the job sets": (
        f"import os\nos.environ['M'] = 'yes'\ndef mask(s): return '*' if os.getenv('M') == 'yes' else s{UDF}",
        "] = 'yes'",
        "] = 'no'",
    ),
    "a file that the function reads": (
        "import boto3\ndef mask(s):\n"
        "    c = json.load(boto3.client('s3').get_object(Bucket='code', Key='c.json')['Body'])\n"
        f"    return s[-c['keep']:]{UDF}",
        '"keep": 4',
        '"keep": 16',
    ),
    "a switch in a file": (CONFIG + selecting('F.md5("pan") if CFG["on"] else F.trim("pan")'), "true", "false"),
    "a flag from a file": (
        CONFIG + selecting('F.when(F.lit(CFG["on"]), F.md5("pan")).otherwise(F.col("pan"))'),
        "true",
        "false",
    ),
    "a SQL file": (SQL_FILE, "pan, 4", "pan, 16"),
    "a SQL variable": (
        'spark.sql("SET n=4")\nout = spark.sql("SELECT right(pan, ${n}) AS pan FROM raw.cards")',
        "n=4",
        "n=16",
    ),
    "a long expression": (
        selecting(
            "F.concat(" + "F.lit('a long text'), " * 40 + "F.substring('pan', 1, 4)" + ", F.lit('more')" * 40 + ")"
        ),
        "1, 4",
        "1, 16",
    ),
    "the case of a pattern": (selecting(r'F.regexp_replace("pan", r"\d", "*")'), r"\d", r"\D"),
    "the case of a pattern in SQL": (selecting(r"""F.expr(r"regexp_replace(pan, '\\d', '*')")"""), r"\d", r"\D"),
    "a keyword of a built-in": (selecting('F.mask("pan", digitChar=F.lit("*"))'), "digitChar", "upperChar"),
    "a lambda of a built-in": (
        selecting('F.array_join(F.transform(F.split("pan", ""), lambda c, i: F.when(i < 12, "*").otherwise(c)), "")'),
        "< 12",
        "< 0",
    ),
    "a Glue mapping's type": (
        f'out = {DYNAMIC}.apply_mapping([("pan", "string", "pan", "boolean")]).toDF()',
        "boolean",
        "long",
    ),
    "the condition of a pandas assignment": (PANDAS('p.loc[p.id > 0, "pan"] = p.pan.str[-4:]'), "> 0", "< 0"),
    "a pandas keyword": (PANDAS('p["pan"] = p.pan.str.replace("[0-9]", "*", regex=True)'), "True", "False"),
    "an argument in a branch of a function": (
        f"def make():\n    if args['MASK'] == 'true':\n        return lambda s: s[-4:]\n    return lambda s: s\n"
        f"mask = make(){UDF}",
        "--MASK",
        "false",
    ),
    "an argument of argparse": (
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--KEEP', type=int)\n"
        f"o = p.parse_known_args()[0]\ndef mask(s): return s[-o.KEEP:]{UDF}",
        "--KEEP",
        "16",
    ),
    "an argument read inside": (
        f"def mask(s): return s[-int(getResolvedOptions(sys.argv, ['KEEP'])['KEEP']):]{UDF}",
        "--KEEP",
        "16",
    ),
    "an argument as a flag": (
        selecting('F.when(F.lit(args["MASK"] == "true"), F.md5("pan")).otherwise(F.col("pan"))'),
        "--MASK",
        "false",
    ),
    "an argument in a pattern": (
        selecting('F.regexp_replace("pan", "." * (16 - int(args["KEEP"])), "*")'),
        "--KEEP",
        "16",
    ),
    "the version of a library": (f"from vendor import mask{UDF}", "--additional-python-modules", "vendor==2"),
}
BASE = f"import logging\nKEEP = 4\ndef cut(s): return s[-KEEP:]\ndef mask(s): return cut(s)\npass{UDF}"
BUILT_IN = 'N = 4\npass\nout = df.withColumn("pan", F.substring(F.col("pan"), 1, N))'
IN_SQL = 'out = spark.sql("SELECT id, substring(c.pan, 1, 4) AS pan FROM raw.cards c")'
HARMLESS = {
    "logging elsewhere": (BASE, {"pass": "logging.getLogger().info('%s', df.count())"}),
    "another function": (BASE, {"pass": "def report(n): print(n, KEEP)\nreport(1)"}),
    "another column": (BASE, {"pass": 'df = df.withColumn("day", F.current_date())'}),
    "a filter": (BASE, {"pass": 'df = df.where("id > 0").repartition(4).cache()'}),
    "another write": (BASE, {"pass": 'df.select("id").write.saveAsTable("out.ids")'}),
    "a constant written out": (BASE, {"KEEP = 4": "KEEP = 2 + 2"}),
    "a typed constant": (BASE, {"KEEP = 4": "KEEP: int = 4"}),
    "a lambda made a function": (f"mask = lambda s: s[-4:]{UDF}", {"mask = lambda s:": "def mask(s): return"}),
    "the UDF in a variable": (BASE, {"pass": "hide = F.udf(mask)", 'F.udf(mask)("pan")': 'hide(F.col("pan"))'}),
    "the UDF as a decorator": (BASE, {"def mask": "@F.udf\ndef mask", "F.udf(mask)": "mask"}),
    "the job in a function": (
        BASE,
        {"out = df.": "def main(df):\n    return df.", '("pan"))': '("pan"))\nout = main(df)'},
    ),
    "the job in a try": (
        BASE,
        {"out = df.": "try:\n    out = df.", '("pan"))': '("pan"))\nexcept OSError:\n    raise'},
    ),
    "a helper moved to a library": (
        f"TAIL = 4\ndef tail(s):\n    return s[-TAIL:]\nmask = lambda s: tail(s){UDF}",
        {"TAIL = 4\ndef tail(s):\n    return s[-TAIL:]\nmask": "from shared import tail\nmask"},
    ),
    "other quotes": (f"def mask(s): return '*' + s[-4:]{UDF}", {"'*'": '"""*"""'}),
    "a renamed class": (
        f"class Hider:\n    '''Old.'''\n    def __call__(self, s): return s[-4:]\nmask = Hider(){UDF}",
        {"Hider": "Veil", "Old": "New", "self": "this"},
    ),
    "a logger's name": (
        f"import logging\nlog = logging.getLogger('a')\ndef mask(s):\n    log.debug('x')\n    return s[-4:]{UDF}",
        {"log = ": "logger = ", "log.debug": "logger.debug", "('a')": "('b')"},
    ),
    "a name for a column": (BUILT_IN, {'F.col("pan")': 'df["pan"]'}),
    "select for withColumn": (BUILT_IN, {'withColumn("pan", ': 'select("id", ', "1, N))": '1, N).alias("pan"))'}),
    "a renamed constant": (BUILT_IN, {"N = ": "LENGTH = ", ", N)": ", LENGTH)"}),
    "an alias of the frame": (BUILT_IN, {"pass": 'df = df.alias("c")'}),
    "the layout of SQL": (IN_SQL, {"SELECT id, substring(": r"select\n id, /* PCI */ SUBSTRING( "}),
    "an alias in SQL": (IN_SQL, {"c.pan": "card.pan", "cards c": "cards card"}),
    "a common table expression": (
        IN_SQL,
        {"SELECT id": "WITH t AS (SELECT * FROM raw.cards) SELECT id", "raw.cards c": "t c"},
    ),
    "a comment in a SQL file": (SQL_FILE, {"SELECT id, right": "-- Masked.\nSELECT id, right"}),
    "a reordered file": (
        CONFIG + f"def mask(s): return s[-CFG['keep']:]{UDF}",
        {'"keep": 4, "on": true': '"on": true,\n "keep": 4'},
    ),
    "a condition of another column": (
        f'{UNDECIDED}{BASE}\nif ON:\n    out = out.withColumn("id", F.abs("id"))',
        {"if ON": "if not ON"},
    ),
    "a renamed condition": (f"{UNDECIDED}out = df\nif ON:\n    out = {HASHED}", {"ON": "HIDE"}),
    "an unused argument": (BASE, {"--OTHER": "changed"}),
    "a second write of the same": (BASE + "\n#end", {"#end": 'out.write.mode("append").saveAsTable("out.cards")'}),
}


def identity(code, edits=None):
    """What the store compares: the kind, the fingerprint and the values of the arguments that are named."""
    given = {old: new for old, new in (edits or {}).items() if old.startswith("--")}
    found = report(code, {old: new for old, new in (edits or {}).items() if old not in given}, given)
    [edge] = (one for one in found.edges if one.source.column == one.target.column == "pan")
    return edge.kind, edge.fingerprint, [(name, given.get(name)) for name in edge.arguments]


@pytest.mark.parametrize(("code", "old", "new"), UNMASKING.values(), ids=UNMASKING)
def test_an_edit_that_removes_the_masking_is_noticed(code, old, new):
    assert identity(code) != identity(code, {old: new})


@pytest.mark.parametrize(("code", "edits"), HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_edit_is_not(code, edits):
    assert all(old.startswith("--") or old in code + "".join(FILES.values()) for old in edits)
    assert identity(code) == identity(code, edits)
