"""Answers questions about the published graph, and keeps Neo4j's copy of it up to date.

A graph store answers a traversal, an impact or a tag's flow in one request, and `walk.py` chooses the routes in that
answer. The names, evidence, gaps and pending edges that users see always come from the database.
"""

from lineage.graph.comparison import check
from lineage.graph.edges import Doubt, GraphEdge, GraphUnavailable, Vertex
from lineage.graph.exits import Exit
from lineage.graph.held_tags import ColumnTag, HeldTags, tags_on
from lineage.graph.history import Difference, difference
from lineage.graph.impacts import Impact, ImpactStream, impact, impact_items, stored_impact, values_from
from lineage.graph.outbox import GraphStatus, begin_rebuild, drain, rebuild, run_outbox, status
from lineage.graph.propagated_tags import tag_progress
from lineage.graph.reach import ITEM_HEADER, NESTED_PATH, Item, path_text
from lineage.graph.recent_use import RecentUse, Use, readers_of
from lineage.graph.tags import tag_names, tagged_data, tagged_items, tagged_onward, touching_tag
from lineage.graph.traversal import (
    Lineage,
    LineageStream,
    TraversedEdge,
    outline_on,
    traverse,
    traverse_on,
    uncertain_steps,
)
from lineage.graph.walk import Walk
