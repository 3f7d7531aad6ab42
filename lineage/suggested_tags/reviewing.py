"""Accepts, dismisses and reopens suggestions, any number at a time."""

from collections.abc import Collection

from django.db import transaction
from django.utils import timezone

from lineage.models import Tag, TagInvalidation, TagSuggestion
from lineage.store.tags import checked_tag_name


@transaction.atomic
def decide(suggestions: Collection[TagSuggestion], status: str, author: str, name: str = "") -> None:
    """Accepting puts the suggested tag, or the one with this `name`, on each column as the author's own."""
    decided = {"decided_by": author, "decided_at": timezone.now()}
    if status == TagSuggestion.Status.PENDING:
        decided = {"decided_by": "", "decided_at": None}
    TagSuggestion.objects.filter(pk__among=[one.pk for one in suggestions]).update(status=status, **decided)
    if status == TagSuggestion.Status.ACCEPTED:
        tags = [
            Tag(
                name=checked_tag_name(name or one.name),
                dataset_id=one.dataset_id,
                column=one.column,
                field=one.field,
                author=author,
            )
            for one in suggestions
        ]
        Tag.objects.bulk_create(tags, batch_size=2000, ignore_conflicts=True)
        for tag in sorted({tag.name for tag in tags}):
            TagInvalidation.objects.create(name=tag)
