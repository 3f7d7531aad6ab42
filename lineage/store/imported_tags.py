"""Keeps the tags that a scan imports in step with their service. A steward's own tags are never touched."""

from collections.abc import Callable, Mapping

from django.db import transaction

from lineage.models import Tag, TagInvalidation
from lineage.models.base import overwrite
from lineage.store.text import storable


@transaction.atomic
def replace_imported_tags(
    service: str, author: str, columns: Mapping[tuple[int, str], Mapping[str, str]], *, keep: Callable[[Tag], bool]
) -> tuple[int, int]:
    """Gives each (dataset, column) exactly these tags from the service, each a name with its detail.

    `keep` spares a tag that is not among them. Returns how many were added, and how many removed.
    """
    wanted = {(*place, name): storable(detail) for place, tags in columns.items() for name, detail in tags.items()}
    gone, reworded = [], []
    for tag in Tag.objects.filter(dataset__among={dataset for dataset, _ in columns}, field=""):
        detail = wanted.pop((tag.dataset_id, tag.column, tag.name), None)
        if tag.imported_from != service or (tag.dataset_id, tag.column) not in columns:
            continue
        if detail is None and not keep(tag):
            gone.append(tag)
        elif detail not in (None, tag.detail):
            tag.detail = str(detail)
            reworded.append(tag)
    new = [
        Tag(name=name, dataset_id=dataset, column=column, author=author, imported_from=service, detail=detail)
        for (dataset, column, name), detail in wanted.items()
    ]
    Tag.objects.filter(pk__among=[tag.pk for tag in gone], imported_from=service).delete()
    overwrite(Tag, reworded, ["detail"])
    Tag.objects.bulk_create(new, batch_size=2000, ignore_conflicts=True)
    for name in sorted({tag.name for tag in (*new, *gone)}):
        TagInvalidation.objects.create(name=name)
    return len(new), len(gone)
