"""What is not known: a branch that is wrongly decided loses or invents edges."""

from textwrap import dedent

import pytest

from tests.analysis.jobs import job
from tests.analysis.languages.python.running import Outcome, shown

CASES = {
    "both sides of a branch, each with its own values": (
        """
        if unknown(): a, b = "a1", "b1"
        else: a, b = "a2", "b2"
        show(a, b)
        """,
        ["a1 b1", "a2 b2"],
    ),
    "two questions give four ways": (
        'show("a" if unknown() else "b", 1 if unknown() else 2)',
        ["a 1", "a 2", "b 1", "b 2"],
    ),
    "the same question, or its negation, goes the same way": (
        """
        u = unknown()
        show("a" if u.lower() == "x" else "b", 1 if u.lower() != "x" else 2, "y" if not u.lower() == "x" else "n")
        """,
        ["a 2 n", "b 1 y"],
    ),
    "the sides of a compound test": (
        """
        if unknown() or unknown(): a, b = "a1", "b1"
        else: a, b = "a2", "b2"
        show(a, b)
        """,
        ["a1 b1", "a2 b2"],
    ),
    "a stored compound test": (
        """
        flag = bool(unknown() or unknown())
        show("a" if flag else "b", 1 if flag else 2)
        """,
        ["a 1", "b 2"],
    ),
    "a value equals one constant at most, and is then known": (
        """
        mode = unknown("mode")
        a = "full" if mode == "full" else "other"
        if mode == "delta": show(a, f"t_{mode}")
        """,
        ["other t_delta"],
    ),
    "look-ups by the same key, whatever the order of the mappings": (
        """
        k = unknown()
        show({"x": "sx", "y": "sy"}[k], {"y": "ty", "x": "tx"}.get(k, "none"))
        """,
        ["sx tx", "sy ty"],
    ),
    "a key that is partly known": ('show({"a_1": 1, "a_2": 2, "b": 3}[f"a_{unknown()}"])', ["1", "2"]),
    "an early return": (
        """
        def pick(u):
            if u: return "a"
            return "b"
        u = unknown()
        show(pick(u), pick(u))
        """,
        ["a a", "b b"],
    ),
    "an exit on one side": (
        """
        import sys
        t = "kept"
        if unknown():
            t = "lost"
            sys.exit(1)
        show(t)
        """,
        ["kept"],
    ),
    "a raise after undecided returns is no certain error": (
        """
        def fetch():
            for attempt in range(3):
                try: return unknown("v")
                except Exception: pass
            raise RuntimeError("gave up")
        def kind(u):
            if u == "a": return 1
            if u == "b": return 2
            raise ValueError(u)
        fetch()
        show(kind(unknown()))
        """,
        ["1", "2"],
    ),
    "a handler is another way where the body may fail": (
        """
        try: a, b = "tried", unknown("v")
        except Exception: a, b = "fell back", "default"
        show(a, b)
        """,
        ["tried {v}", "fell back default"],
    ),
    "and no way where it cannot": (
        """
        try: a = "tried".upper()
        except Exception: a = "fell back"
        show(a)
        """,
        ["TRIED"],
    ),
    "finally runs on each way out": (
        """
        def f():
            try:
                if unknown():
                    t = "a"
                    return
                t = "b"
                return
            finally:
                show(t)
        f()
        """,
        ["a", "b"],
    ),
    "an item that a branch adds keeps its condition": (
        """
        u, tables = unknown(), ["always"]
        if u: tables.append("extra")
        for t in [t.upper() for t in sorted(tables)]:
            show(t, "on" if u else "off")
        """,
        ["ALWAYS on", "ALWAYS off", "EXTRA on"],
    ),
    "what is certain of a list stays certain": (
        """
        l = ["a"]
        if unknown(): l.append("b")
        show("a" in l, "z" in l, bool(l), l[0], "b" in l, len(l))
        """,
        ["True False True a {x} {x}"],
    ),
    "the last item may be either": (
        """
        l = ["a"]
        if unknown(): l += ["b"]
        show(l[-1])
        """,
        ["b", "a"],
    ),
    "a key that a branch sets": (
        """
        d = {"a": 1}
        if unknown(): d["b"] = 2
        show("a" in d, {**d}.get("b", 0))
        d["b"] = 3
        show("b" in d)
        """,
        ["True 2", "True 0", "True"],
    ),
    "a list that one side replaces and the other changes": (
        """
        l = ["a"]
        if unknown(): l = ["a"]
        else: l.append("b")
        show(l[-1])
        """,
        ["a", "b"],
    ),
    "a doubt ends with its branch": (
        """
        l = []
        if unknown():
            l.extend(unknown())
        else:
            show(len(l))
        """,
        ["0"],
    ),
    "either of two lists is appended to": (
        """
        good, bad = [], []
        (good if unknown() else bad).append("t")
        for t in bad: show(t)
        """,
        ["t"],
    ),
    "the first that passes an undecided test": (
        'show(next((t for t in "abc" if t == "b" or t == "a" and unknown()), None))',
        ["a", "b"],
    ),
    "sets with unknown members": (
        """
        cols = {"a", *unknown()}
        show("a" in cols, "b" in cols, bool({"a"} - cols), bool({"b"} - cols), {"a"} <= cols)
        """,
        ["True {x} False {x} True"],
    ),
    "a loop over an unknown runs once, and may not run": (
        """
        last = "none"
        for t in unknown("t"):
            last = f"db.{t}"
        show(last)
        """,
        ["db.{t}", "none"],
    ),
    "its counters, flags and batches are not known": (
        """
        n, first, batch = 0, True, []
        for i, t in enumerate(unknown()):
            n += 1
            batch.append(t)
            if n % 100 == 0: show("hundredth")
            if not first: show("later")
            if len(batch) > 50: show("full")
            if i > 0: show("not the first")
            first = False
        if n > 1: show("several")
        """,
        ["hundredth", "later", "full", "not the first", "several"],
    ),
    "a search loop": (
        """
        for t in ["a", "b"]:
            if unknown(): break
        else:
            t = "none"
        show(t)
        """,
        ["a", "b", "none"],
    ),
    "polling ends": (
        """
        import time
        while True:
            state = unknown()
            if state == "FAILED": raise RuntimeError
            if state == "DONE": break
            time.sleep(1)
        while unknown(): time.sleep(1)
        for _ in range(100000):
            if unknown(): break
        show("after")
        """,
        ["after"],
    ),
    "a list of work with doubtful items is finished": (
        """
        work = ["a"]
        if unknown(): work += ["b", "c"]
        while work: show(work.pop(0))
        """,
        ["a", "b", "c"],
    ),
    "a generator's undecided items": (
        """
        def tables(u):
            yield "a"
            if u: return
            yield "b"
        u = unknown()
        for t in list(tables(u)): show(t, 1 if u else 0)
        """,
        ["a 1", "a 0", "b 0"],
    ),
    "recursion that nothing known ends": (
        """
        def walk(node): return [leaf for child in node.children for leaf in walk(child)]
        walk(unknown())
        show("after")
        """,
        ["after"],
    ),
    "recursion over a known tree is not cut short by what else is unknown": (
        """
        def walk(node, secret):
            if unknown():
                show(node["name"])
                for child in node.get("children", []): walk(child, secret)
        walk({"name": 1, "children": [{"name": 2, "children": [{"name": 3, "children": [{"name": 4}]}]}]}, unknown())
        """,
        ["1", "2", "3", "4"],
    ),
    "objects are restored between the sides": (
        """
        class Job: mode = "none"
        job = Job()
        if unknown(): job.mode = "full"
        else: show(job.mode)
        """,
        ["none"],
    ),
    "match": (
        """
        match unknown():
            case "a": t = 1
            case "b": t = 2
            case _: t = 3
        show(t)
        """,
        ["1", "2", "3"],
    ),
    "a default does not stand in for what `**` may hold": (
        """
        def load(table="default"): show(table)
        load(**unknown())
        """,
        ["{table}"],
    ),
    "dispatch on a name that is partly known": (
        """
        class Steps:
            def do_a(self): return "a"
            def do_b(self): return "b"
            def other(self): return "other"
        show(getattr(Steps(), f"do_{unknown()}")())
        """,
        ["a", "b"],
    ),
    "a text with a hole": (
        """
        import hashlib, re
        s = f"s3://b/{unknown('k')}/x.csv"
        show(s.startswith("s3://"), s.endswith(".gz"), s == "other", s.split("/")[2], s.upper(), s[5:], f"{(s,)}")
        show(len(s), s.find("x"), len(s.split("/")), re.sub("[^a-z]", "_", s), hashlib.md5(s.encode()).hexdigest())
        """,
        ["True False False b S3://B/{k}/X.CSV b/{k}/x.csv ('s3://b/{k}/x.csv',)", "{k} {k} {k} {k} {k}"],
    ),
    "the clock": (
        """
        from datetime import date, datetime, timedelta
        import time, uuid
        day = date.today() - timedelta(days=1)
        show(day.strftime("y=%Y/%m"), f"{datetime.now():%Y/%m}", time.strftime("%H"))
        show(date(2020, 1, 1).today(), uuid.uuid4())
        """,
        ["y={date}/{date} {date}/{date} {date}", "{date} {uuid}"],
    ),
}


@pytest.mark.parametrize("title", CASES)
def test_case(title):
    code, expected = CASES[title]
    assert shown(code) == expected


@pytest.mark.parametrize(
    "code",
    [
        """
        if flag: df, out = spark.table("raw.orders"), "out.o"
        else: df, out = spark.table("raw.customers"), "out.c"
        df.write.saveAsTable(out)
        """,
        """
        if flag == "a" or flag.startswith("x"): df, out = spark.table("raw.orders"), "out.o"
        else: df, out = spark.table("raw.customers"), "out.c"
        df.write.saveAsTable(out)
        """,
        """
        df = spark.table("raw.orders" if flag else "raw.customers")
        if flag: df.write.saveAsTable("out.o")
        if not flag: df.write.saveAsTable("out.c")
        """,
        """
        steps = {"o": ("raw.orders", "out.o"), "c": ("raw.customers", "out.c")}
        source, target = steps[flag]
        spark.table(source).write.saveAsTable(target)
        """,
        """
        if flag == "o": df = spark.table("raw.orders")
        if flag == "c": df = spark.table("raw.customers")
        if flag == "o": df.write.saveAsTable("out.o")
        if flag == "c": df.write.saveAsTable("out.c")
        """,
        """
        pairs = [("raw.orders", "out.o")]
        if flag: pairs.append(("raw.customers", "out.c"))
        for source, target in dict(pairs).items(): spark.table(source).write.saveAsTable(target)
        """,
    ],
)
def test_a_read_on_one_side_never_reaches_a_write_on_the_other(code):
    found = job("import os\nflag = os.environ['FLAG']\n" + dedent(code))
    assert found.tables == {"raw.orders > out.o", "raw.customers > out.c"}
    assert not found.gaps


def test_a_certain_error_is_a_gap_and_the_rest_is_read():
    outcome = Outcome("raise ValueError('no')\nshow('after')")
    assert outcome.shown == ["after"]
    assert "would stop here" in outcome.gaps[0]


def test_a_writing_function_handed_to_unseen_code_is_a_gap():
    found = job("""
        import scheduler
        def load(): spark.table("raw.orders").write.saveAsTable("out.a")
        scheduler.every_day(load)
        spark.table("raw.orders").write.saveAsTable("out.b")
    """)
    assert "every_day" in found.gaps["None"]
