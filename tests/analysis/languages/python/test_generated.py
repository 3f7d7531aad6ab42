"""Random programs that branch on three unknowns. Whatever CPython shows for any values of those, we show too."""

import itertools
import os
import random
import re

from tests.analysis.languages.python.running import Outcome

PROGRAMS = int(os.environ.get("HEADWATER_TEST_PROGRAMS", 60))
START = """
a, b, l, d, s = "a", "b", ["l"], {"k": "k"}, set()
class O: x = "x"
o = O()
"""
END = """
show("a", a); show("b", b); show("x", o.x); show("get", d.get("p", "none")); show("last", l[-1])
for t in l: show("l", t)
for k, t in d.items(): show("d", k, t)
for t in s: show("s", t)
"""


class Writer:
    def __init__(self, seed):
        self.random, self.names = random.Random(seed), (f"n{n}" for n in itertools.count())

    def pick(self, *forms):
        parts = {"T": self.test, "V": self.value, "N": lambda: repr(self.random.choice("pqr"))}
        return re.sub(r"\b[TVN]\b", lambda found: parts[found[0]](), self.random.choice(forms))

    def test(self):
        plain = (
            "u",
            "v",
            "not u",
            "w == 'p'",
            "w != 'q'",
            "w in ('p', 'r')",
            "a == N",
            "N in l",
            "N in d",
            "N not in s",
            "s",
        )
        return self.pick(*plain, "(T and T)", "(T or T)", "len(l) > 1", "any(t == N for t in l)")

    def value(self):
        plain = ("N", "N", "N", "a", "b", "o.x", "l[-1]", "l[0]", "d.get(N, 'none')")
        return self.pick(*plain, "(V if T else V)", "{'p': V, 'q': V}.get(w, V)", "next((t for t in l if T), N)")

    def block(self, depth, exits):
        return [f"  {line}" for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, exits)]

    def statement(self, depth, exits):
        def inner(*more):
            return self.block(depth - 1, (*exits, *more))

        match self.random.randrange(12) if depth else None:
            case 0 | 1:
                return [self.pick("if T:"), *inner(), "else:", *inner()]
            case 2:
                return [self.pick("if T:"), *inner(), f"  {self.random.choice([*exits, 'pass'])}"]
            case 3:
                head = self.pick("for b in [V, V]:", "for b in l[:2]:", "for b in sorted(d):")
                return [head, *inner("break", "continue"), "else:", *inner()]
            case 4:
                name = next(self.names)
                body = self.block(depth - 1, [self.pick("return V")])
                return [f"def {name}():", "  global a, b, l", *body, self.pick("  return V"), f"a = {name}()"]
            case 5:
                return ["try:", *inner(), "finally:", *self.block(0, ())]
            case 6:
                return ["try:", *inner("raise KeyError"), "except KeyError:", *inner()]
        return [
            self.pick(
                *("a = V", "b = V", "a, b = b, a", "o.x = V", "l.append(V)", "l = l + [V]", "l.insert(0, V)"),
                *("d[N] = V", "d.pop(N, None)", "d.setdefault(N, V)", "d.update(p=V)", "s.add(V)", "s.discard(N)"),
                *("l = ['l'] + [t for t in l if T]", "show('now', V)"),
            )
        ]

    def program(self):
        return START + "\n".join(line for _ in range(4) for line in self.statement(3, ())) + END


def test_no_way_through_is_lost():
    for seed in (*range(PROGRAMS), 114, 207):  # those two once lost a way
        code, real = Writer(seed).program(), set()
        for u, v, w in itertools.product((True, False), (True, False), "pqr"):
            exec(code, {"u": u, "v": v, "w": w, "show": lambda *values, real=real: real.add(" ".join(values))})
        ours = Outcome("u, v, w = unknown(), unknown(), unknown()" + code)
        pattern = re.compile("|".join(re.sub(r"\{[^}]*\}", ".*", line) for line in set(ours.shown)))
        assert not [line for line in real if not pattern.fullmatch(line)], f"seed {seed}:{code}"
