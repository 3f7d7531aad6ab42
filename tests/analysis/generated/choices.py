"""The tables that generated programs use, and the random choices that both generators make."""

from hypothesis import strategies as st

TABLES = {
    "raw.orders": "id bigint, customer_id bigint, amount double, status string, placed date",
    "raw.customers": "customer_id bigint, name string, score int, status string, joined date",
    "raw.events": "id bigint, kind string, day date, tags array<string>, geo struct<lat:double,city:string>",
    "out.facts": "id bigint, label string | day date",
}
_FAMILIES = {"bigint": "number", "int": "number", "double": "number", "string": "text", "date": "date"}
SOURCES = {
    table: [(name, _FAMILIES.get(kind, kind.partition("<")[0])) for name, kind in map(str.split, ddl.split(", "))]
    for table, ddl in TABLES.items()
    if table.startswith("raw.")
}
SCALARS = ("number", "text", "date")
# Most are also the names of source columns, so that outputs hide inputs.
NAMES = ("a", "b", "c", "id", "amount", "status", "name", "score", "day", "kind")


class Choices:
    def __init__(self, draw):
        self._draw, self._count = draw, 0

    def between(self, low, high):
        return self._draw(st.integers(low, high))

    def pick(self, options):
        return options[self.between(0, len(options) - 1)]

    def one_in(self, count):
        return self.between(1, count) == count

    def some(self, options, least=1, most=3):
        left = list(options)
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(min(self.between(least, most), len(left)))]

    def fresh(self, prefix):
        self._count += 1
        return f"{prefix}{self._count}"

    def name(self, taken):
        return self.pick([name for name in NAMES if name not in taken] or [self.fresh("n")])

    def fill(self, template, operand):
        """Puts an operand of its type in place of each `<<number>>`, `<<text>>`, `<<date>>` and `<<flag>>`."""
        first, *rest = template.split("<<")
        return first + "".join(operand(part.partition(">>")[0]) + part.partition(">>")[2] for part in rest)
