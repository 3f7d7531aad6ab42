"""Computes the suggestions again, in the background, whenever something that they rest on has changed."""

from collections.abc import Iterable

from django.db.models import Count, Sum

from lineage import tasks
from lineage.models import Column, EdgeSummary, Merge, Revision, Tag, TagSuggestion, TagSuggestionState
from lineage.models.statements import compiled
from lineage.store.text import digest
from lineage.suggested_tags.suggesting import TAG, refresh_suggestions

RULES = 1
"""Raise it when a change to the rules should reach the suggestions that are stored."""


def is_up_to_date() -> bool:
    """Says whether every column and edge has been searched. Decisions since then do not count against that."""
    states = _states()
    return states[0].computed_from.startswith(_searched(states[0])) if states else not Column.objects.exists()


@compiled
def _states() -> Iterable[TagSuggestionState]:
    return TagSuggestionState.objects.all()


def refresh_if_due() -> None:
    state, _ = TagSuggestionState.objects.get_or_create(pk=1)
    # Read before the work, so that a change during it leaves the result out of date.
    if (inputs := _searched(state) + _decided()) != state.computed_from:
        refresh_suggestions()
        TagSuggestionState.objects.update(computed_from=inputs)


SUGGESTIONS = tasks.periodic("tag_suggestions", refresh_if_due)


def refresh_now() -> None:
    """For a command, which cannot count on a worker. If one is at it already, that one does it again."""
    SUGGESTIONS.run_soon()
    tasks.run(SUGGESTIONS)


def _searched(state: TagSuggestionState) -> str:
    newest = [{"last": next(iter(_last_id(model=model)), None)} for model in (Column, Revision)]
    return digest(RULES, state.catalog_changes, newest)[:16]


@compiled
def _last_id(*, model: type[Column | Revision]) -> Iterable[int]:
    return model.objects.order_by("-pk").values_list("pk", flat=True)[:1]


def _decided() -> str:
    """A job's summaries get new ids whenever its edges change, so no edge has to be read."""
    changing = (
        EdgeSummary.objects.all(),
        Merge.objects.filter(until=None),
        Tag.objects.filter(name=TAG),
        TagSuggestion.objects.filter(status=TagSuggestion.Status.DISMISSED),
    )
    return digest([str(rows.aggregate(count=Count("pk"), ids=Sum("pk"))) for rows in changing])[:16]
