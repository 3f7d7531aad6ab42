"""Says why the absence of a tag is no all-clear: suggestions that nobody has reviewed yet."""

from lineage import graph
from lineage.analysis.field_paths import dotted, overlap
from lineage.models import Accounts, Dataset, TagSuggestion
from lineage.store.text import tag_name
from lineage.suggested_tags.background import is_up_to_date
from lineage.suggested_tags.suggesting import TAG

NOT_SEARCHED = "The latest changes have not been searched for personal data yet."
_NAMED = 8


def suggested_columns(dataset: Dataset, scope: Accounts, held: graph.HeldTags | None = None) -> set[str]:
    """Returns its columns and fields that pending suggestions would tag, with "" if they may reach any column."""
    reached = (held or graph.HeldTags([dataset.pk], scope, possible=True)).among(TagSuggestion.objects.pending())
    return {dotted(vertex.column, tag.field) for vertex, tags in reached.items() for tag in tags}


def of_dataset(
    dataset: Dataset, column: str | None, scope: Accounts, tag: str | None = None, held: graph.HeldTags | None = None
) -> list[str]:
    """Returns sentences for an answer about the tags that a dataset or a column holds."""
    if tag and tag_name(tag) != TAG:
        return []
    suggested = suggested_columns(dataset, scope, held)
    names = sorted(name or "any column" for name in suggested if overlap(name, column or ""))
    listed = ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else "")
    waiting = [f"{dataset} may hold {TAG} in {listed}: suggested tags are waiting for review."] if names else []
    return waiting + ([] if is_up_to_date() else [NOT_SEARCHED])


def of_tag(tag: str, scope: Accounts) -> list[str]:
    """Returns sentences for an answer about everything that a tag reaches."""
    if tag_name(tag) != TAG:
        return []
    count = TagSuggestion.objects.pending().within(scope).count()
    columns = "1 more column is" if count == 1 else f"{count:,} more columns are"
    waiting = [f"{columns} suggested as {TAG} and not reviewed yet, so there may be more."] if count else []
    if not count and scope is not None and TagSuggestion.objects.pending().exists():
        waiting = [f"Suggestions outside your accounts are not reviewed yet, so more {TAG} may flow in."]
    return waiting + ([] if is_up_to_date() else [NOT_SEARCHED])
