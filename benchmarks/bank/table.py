"""The figures, printed as they come in a Markdown table, each beside its limit."""


class Table:
    def __init__(self):
        self.misses = []

    def section(self, title, first="small", second="large"):
        self.title = title
        print(f"\n| {title} | {first} | {second} | ratio | limit | |\n| --- | ---: | ---: | ---: | --- | --- |")

    def row(self, label, first, second, *, ratio=None, at_most=None, at_least=None):
        """`ratio` limits the second figure to so many times the first. The others limit the second itself."""
        checks = {}
        if ratio is not None:
            checks[f"{ratio:.3g}x"] = second <= ratio * first
        if at_most is not None:
            checks[f"{at_most:,}"] = second <= at_most
        if at_least is not None:
            checks[f"at least {at_least:,}"] = second >= at_least
        if missed := not all(checks.values()):
            self.misses.append(f"{self.title}: {label}")
        figures = (f"{one:,.1f}" if isinstance(one, float) and one < 20 else f"{one:,.0f}" for one in (first, second))
        cells = (label, *figures, f"{second / first:.2f}" if first else "", ", ".join(checks), "MISS" * missed)
        print(f"| {' | '.join(cells)} |", flush=True)
