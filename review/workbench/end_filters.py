"""Defines the filters that take the dataset or the column at one end of an edge."""

from django.db.models import QuerySet

from lineage.analysis.field_paths import overlap
from lineage.models import Relationship
from lineage.store.fields import split_column
from lineage.store.names import places_called
from lineage.store.names.columns import known_columns
from lineage.store.names.spelling import tidied
from review.models import User
from review.web.name_filters import DatasetName, NameFilter

Edges = QuerySet[Relationship]


class EdgeEnd(DatasetName):
    HELP = "A dataset's name or id, which a column may follow."

    def at_column(self, rows: Edges, column: str, field: str) -> Edges:
        return _at_column(rows, self.field_name, column, field)


class EdgeColumn(NameFilter):
    HELP = "A column's name, alone or after its dataset's."

    def narrow(self, rows: Edges, text: str, user: User) -> Edges:
        end = self.field_name.removesuffix("_column")
        named = rows.filter(**{f"{self.field_name}__in": {text.lower(), tidied(text).lower()}})
        if "." not in text or named.exists():
            return named
        # The second finds a field, as `home.zip`.
        texts = text, f"{self.parent.form.cleaned_data.get(end, '')} {text}"
        found = {place for one in texts for place in places_called(one, user.scope) if place.column}
        if len(found) != 1:
            return named
        [(node, column)] = found
        rows = rows.filter(**{f"{end}__in": node.all_names()})
        return _at_column(rows, end, *split_column(column or "", known_columns(node)))


def _at_column(edges: Edges, end: str, column: str, field: str) -> Edges:
    """A decision may rest on this, so a field does not stand for the other fields of its column."""
    edges = edges.filter(**{f"{end}_column": column})
    if not field:
        return edges
    side = ("source", "target").index(end)
    links = edges.values_list("pk", "revision__field_links")
    touching = [pk for pk, pairs in links if not pairs or any(overlap(pair[side] or "", field) for pair in pairs)]
    return edges.filter(pk__among=touching)
