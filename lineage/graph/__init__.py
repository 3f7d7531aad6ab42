"""Everything that reads the published graph, and the outbox that feeds it."""

from lineage.graph.arcs import GraphUnavailable, Place
from lineage.graph.outbox import GraphStatus, drain, rebuild, run_outbox, status
from lineage.graph.traversal import Edge, Lineage, Node, edges_between, traverse

__all__ = [
    "Edge",
    "GraphStatus",
    "GraphUnavailable",
    "Lineage",
    "Node",
    "Place",
    "drain",
    "edges_between",
    "rebuild",
    "run_outbox",
    "status",
    "traverse",
]
