"""Puts tags on columns, stops them at edges, and removes both."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from lineage.models import (
    Category,
    Dataset,
    Relationship,
    Tag,
    TagInvalidation,
    TagStop,
    TagSuggestion,
)
from lineage.store.datasets import column_names
from lineage.store.errors import Refused
from lineage.store.fields import may_have_field, split_column
from lineage.store.text import TAG_LENGTH, column_name, storable, tag_name


@transaction.atomic
def add_tag(name: str, dataset: Dataset, column: str, author: str) -> Tag:
    """`column` may name a field, as `home.zip` does. Returns the tag that is there already, if there is one."""
    columns = column_names(dataset, listed=False)
    column, field = split_column(column_name(column), columns)
    if column not in columns:
        raise Refused(f"{dataset} has no column {column}." if column else "A tag goes on a column.")
    if field and not may_have_field(dataset, column, field):
        raise Refused(f"{dataset}.{column} has no field {field}.")
    TagInvalidation.objects.create(name=checked_tag_name(name))
    place = {"dataset": dataset, "column": column, "field": field}
    adopt_imported_tags(Tag.objects.filter(name=checked_tag_name(name), **place), author)
    return Tag.objects.get_or_create(name=checked_tag_name(name), **place, defaults={"author": author})[0]


def adopt_imported_tags(tags: QuerySet[Tag], author: str) -> None:
    """A steward who sets a tag that a scan imported makes it their own, so that no later scan removes it."""
    tags.exclude(imported_from="").update(imported_from="", detail="", author=author)


@transaction.atomic
def stop_tag(name: str, relationship: Relationship, reason: str, author: str) -> TagStop:
    """Records that the edge's current revision masks the data, so that the tag does not pass it."""
    if relationship.category != Category.VALUE:
        raise Refused("Tags flow only along value edges, so only those can stop one.", field="relationship")
    if not reason.strip():
        raise Refused("Stopping a tag needs a reason.", field="reason")
    fields = {"relationship": relationship, "reason": storable(reason), "author": author}
    TagInvalidation.objects.create(name=checked_tag_name(name))
    return TagStop.objects.update_or_create(
        name=checked_tag_name(name), revision_id=relationship.revision_id, defaults=fields
    )[0]


@transaction.atomic
def remove_tagging(tagging: Tag | TagStop, author: str = "") -> None:
    """A suggestion that was accepted as this tag counts as dismissed from then on."""
    TagInvalidation.objects.create(name=tagging.name)
    if isinstance(tagging, Tag):
        place = {"dataset": tagging.dataset_id, "column": tagging.column, "field": tagging.field}
        accepted = TagSuggestion.objects.filter(name=tagging.name, **place, status=TagSuggestion.Status.ACCEPTED)
        accepted.update(status=TagSuggestion.Status.DISMISSED, decided_by=author, decided_at=timezone.now())
    tagging.delete()


def checked_tag_name(name: str) -> str:
    if not 0 < len(name := tag_name(name)) <= TAG_LENGTH:
        raise Refused(f"A tag's name has 1 to {TAG_LENGTH} characters.", field="name")
    return name
