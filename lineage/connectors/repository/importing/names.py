"""Gives a repository's names the form in which they are stored.

A symbolic name is unique only within its repository, so one that another import has used gets a number.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from lineage.analysis.bundle import Table
from lineage.analysis.naming.symbols import ACCOUNT, REGION
from lineage.analysis.report import Endpoint, Report
from lineage.connectors.repository.symbols import Symbols
from lineage.models import NO_ACCOUNT, Repository
from lineage.store.locks import lock_names


class StoredNames:
    def __init__(self, stored: Repository, symbols: Symbols, texts: Iterable[str]) -> None:
        """Reserves the symbols in `texts`."""
        self._stored = stored
        self._place = {ACCOUNT: stored.account, REGION: stored.region}
        known = {} if stored.account == NO_ACCOUNT else self._place
        used = {symbol.text for text in texts for symbol in symbols.within(text)} - known.keys()
        with lock_names():
            others = Repository.objects.exclude(pk=stored.pk).values_list("symbols", flat=True)
            taken = {text for one in others for text in one.values()}
            for symbol in sorted(used - stored.symbols.keys()):
                stored.symbols[symbol] = f"{symbol[:-1]}{stored.pk}__" if symbol in taken else symbol
            stored.save(update_fields=["symbols"])
        self.forms = {symbol: stored.symbols[symbol] for symbol in used} | known
        self._symbol = re.compile("|".join(sorted(self.forms, key=len, reverse=True)) or "(?!)")
        self.in_use = {stored.symbols[symbol] for symbol in used}
        self.outdated = {*stored.symbols.values()} - self.in_use
        """The symbols of earlier imports, whose values may be known by now."""

    def of(self, name: str) -> str:
        """An ARN and a service's endpoint always get the import's account and Region, which they need to be valid."""
        if name.startswith("arn:"):
            name = name.replace(f":{REGION}:", f":{self._stored.region}:").replace(ACCOUNT, self._stored.account)
        name = name.replace(f".{REGION}.amazonaws.", f".{self._stored.region}.amazonaws.")
        return self._symbol.sub(lambda found: self.forms[found[0]], name)

    def report(self, report: Report) -> Report:
        def placed(end: Endpoint) -> Endpoint:
            return replace(end, account=self._own(end.account), region=self._own(end.region))

        report = report.renamed(self.of)
        outputs = (
            replace(one, dataset=placed(one.dataset), location=one.location and self.of(one.location))
            for one in report.outputs
        )
        return replace(
            report,
            edges=tuple(replace(one, source=placed(one.source), target=placed(one.target)) for one in report.edges),
            gaps=tuple(
                replace(gap, target=gap.target and placed(gap.target), sources=tuple(map(placed, gap.sources)))
                for gap in report.gaps
            ),
            outputs=tuple(outputs),
            resources=tuple(replace(one, arn=self.of(one.arn)) for one in report.resources),
        )

    def table(self, table: Table) -> Table:
        """Its parameters are left out. They may hold a secret, and only an analysis needs them."""
        return replace(
            table,
            database=self.of(table.database),
            name=self.of(table.name),
            location=table.location and self.of(table.location),
            parameters=(),
            account=self._own(table.account),
            region=self._own(table.region),
        )

    def _own(self, place: str | None) -> str | None:
        return None if not place or place in self._place else self.of(place)
