"""Finds the dataset and the column at each end of a manual edge. A slip of the keys must not become a new one.

With `new` true, a name that is not known is added, and with `new` false it is refused. A program that leaves it out may
add names, except those that are one slip away from a known name, and columns that a table's catalog entry lacks.
"""

import re

from lineage import store
from lineage.analysis.report import Endpoint, Json
from lineage.models import Dataset, Job
from lineage.store.errors import Choice
from lineage.store.fields import split_column
from lineage.store.identity import identify, prefixes, stored
from lineage.store.names import place_choices, places_called
from lineage.store.names.choices import offering
from lineage.store.names.columns import close_columns, column_called, known_columns
from lineage.store.names.places import Reading
from lineage.store.text import column_name
from review.models import User
from review.web.errors import in_field
from review.web.lookups import find_dataset


def find_end(user: User, job: Job, end: str, asked: Json) -> store.Place:
    """`end` is `source` or `target`. It adds a new dataset, so the caller holds a transaction."""
    new = asked["new"]
    with in_field(f"{end}.dataset"):
        node, named = _place(user, job, asked["dataset"], new)
    with in_field(f"{end}.column"):
        column = _column(user, node, asked["column"], new) if asked["column"] else None
        whole = named and split_column(named, known_columns(node))[0]
        if column and whole and column != whole:
            raise store.Refused(f"Two columns are named: {whole} and {column}. Give one.")
    return store.Place(node, column or whole)


def _place(user: User, job: Job, name: str, new: bool | None) -> store.Place:
    """A name means what it does in the job's own code, before what it may be short for."""
    if used := job.accesses.filter(dataset__name=name).first():
        return store.Place(used.dataset.node)
    if re.search(r"^(?:quicksight|sagemaker)://|(?:^| #)\d+$", name):  # only a scan adds the former
        return store.find_place(name, user.scope)
    draft = identify(Endpoint(name), job.account, job.region, job)
    above = Dataset.objects.filter(kind=Dataset.Kind.TABLE, location__among=prefixes(draft.name))
    if stored([draft.key]) or above.exists():
        return _added(user, job, name)
    addable = "." in name or "://" in name
    if not (new and addable):
        # A namesake in another account is another dataset.
        found = [place for place in places_called(name, user.scope) if place.dataset.name != draft.name]
        if found and (new is False or not addable or found[0].column):
            return store.find_place(name, user.scope)
        close = Reading(name, user.scope).close_places()
        if not addable:
            sentence = f"Name a dataset as database.table or by its URI, unlike {name!r}."
            raise store.Refused(offering(sentence, choices := place_choices(close, user.scope)), choices=choices)
        if new is False or any(is_slip(draft.name, str(place)) for place in close):
            raise _unknown(f"There is no dataset {draft.name}.", place_choices(close, user.scope), new)
    return _added(user, job, name)


def _added(user: User, job: Job, name: str) -> store.Place:
    dataset = store.dataset_named(name, job)
    # An edge would bring a URI that only other accounts use into the caller's sight.
    return store.Place(find_dataset(user, str(dataset.pk)) if dataset.account or dataset.accesses.exists() else dataset)


def _column(user: User, node: Dataset, name: str, new: bool | None) -> str:
    known = known_columns(node, user.scope)
    if found := column_called(node, name, known):
        return split_column(found, known)[0]
    name = column_name(name)
    listed = node.catalogued and node.columns.within(user.scope).exclude(position=None).exists()
    if known and not new and (new is False or listed or any(is_slip(name, column) for column in known)):
        choices = [Choice(one, one, "column") for one in close_columns(node, name, user.scope)]
        raise _unknown(f"{node} has no known column {name}.", choices, new)
    return name


def _unknown(sentence: str, choices: list[Choice], new: bool | None) -> store.Refused:
    remedy = "If it is new, mark it so." if new is False else 'If it is new, add "new": true beside it.'
    return store.Refused(f"{offering(sentence, choices)} {remedy}", choices=choices)


def is_slip(typed: str, known: str) -> bool:
    """Whether one character was added, left out, changed or swapped with the next.

    Names of a series differ like that on purpose, in a digit (`sales_v2`) or in a very short word (`sales_uk`).
    """
    start = _shared_start(typed, known)
    end = _shared_start(typed[start:][::-1], known[start:][::-1])
    one, other = typed[start : len(typed) - end], known[start : len(known) - end]
    if typed == known or (one + other).isdigit():
        return False
    if len(one) == 2 and one == other[::-1]:
        return True
    word = re.split(r"[\W_]", known[:start])[-1] + other + re.split(r"[\W_]", known[len(known) - end :])[0]
    return max(len(one), len(other)) == 1 and len(word) > (3 if one and other else 2)


def _shared_start(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
