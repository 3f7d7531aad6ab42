"""Finds the person or team that a name stands for."""

from collections.abc import Collection, Iterable

from lineage.models import Owner, OwnerAlias
from lineage.models.statements import compiled


def name_key(name: str) -> str:
    """Names are compared without regard to case or spacing."""
    return " ".join(name.lower().split())


class Directory:
    """Knows each owner by name, by alias and by address, in that order. It takes two queries."""

    def __init__(self) -> None:
        self.by_id = {owner.pk: owner for owner in _newest_first()}  # of two namesakes, the older wins
        owners, aliases = self.by_id.values(), _aliases()
        self._by_name = (
            {name_key(owner.address): owner for owner in owners if owner.address}
            | {name_key(name): self.by_id[pk] for name, pk in aliases if pk in self.by_id}
            | {name_key(owner.name): owner for owner in owners}
        )

    def find(self, name: str) -> Owner | None:
        return self._by_name.get(name_key(name))

    def spellings(self, keys: Collection[str]) -> set[str]:
        """Returns every name that has one of these keys."""
        return {*keys, *(name for name, owner in self._by_name.items() if name_key(owner.name) in keys)}

    def key(self, name: str) -> str:
        """Returns a text that is the same for all the names of one owner, known or not."""
        return name_key(owner.name if (owner := self.find(name)) else name)


@compiled
def _newest_first() -> Iterable[Owner]:
    return Owner.objects.order_by("-pk")


@compiled
def _aliases() -> Iterable[tuple[str, int]]:
    return OwnerAlias.objects.values_list("name", "owner")
