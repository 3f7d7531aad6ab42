"""Holds the Cypher that traverses the graph.

A variable-length pattern takes time by paths, unless Neo4j can prune it. It can prune only from one start at a time,
and only where the edges themselves are not returned. So `reduce` takes the levels in turn, from all the starts at
once, and each level leaves out the places that an earlier one had.
"""

from functools import cache

_START = """
CALL () {
  UNWIND $keys AS key MATCH (near:Place {key: key}) RETURN near
  UNION ALL
  UNWIND $datasets AS dataset MATCH (near:Place {dataset: dataset}) RETURN near
}
"""


def _standing(name: str, in_past: bool) -> str:
    if in_past:
        return f"{name}.since <= $at AND ({name}.until IS NULL OR {name}.until > $at)"
    return f"{name}.until IS NULL"


def _onward(downstream: bool, in_past: bool) -> str:
    pattern = "(near)-[e:FEEDS]->(far)" if downstream else "(near)<-[e:FEEDS]-(far)"
    return f"MATCH {pattern} WHERE e.category IN $categories AND {_standing('e', in_past)}"


def _in_scope(downstream: bool, in_past: bool, scoped: bool) -> str:
    """Of other accounts' edges, one is enough to show that there are some."""
    match = _onward(downstream, in_past)
    if not scoped:
        return match
    return (
        f"CALL (near) {{ {match} AND e.account IN $scope RETURN e, far"
        f" UNION ALL {match} AND NOT e.account IN $scope RETURN e, far LIMIT 1 }}"
    )


def _row(downstream: bool) -> str:
    source, target = ("near", "far") if downstream else ("far", "near")
    ends = f"{source}.dataset, {source}.column, {target}.dataset, {target}.column"
    return f"[e.relationship, e.revision, e.job, e.account, e.category, {ends}]"


def with_marks(query: str) -> str:
    """Adds the marks of the last two batches to a query that returns `found`, which spares a request for them."""
    marks = "COLLECT { MATCH (m:Mark) UNWIND [m.current, m.previous] AS mark RETURN mark }"
    return f"CALL () {{ {query} }} RETURN found, {marks}"


def edges(downstream: bool, in_past: bool, scoped: bool, limited: bool) -> str:
    """One record that holds a list costs the driver far less than a record for each edge."""
    first = "WITH near, e, far ORDER BY e.relationship LIMIT $limit" if limited else ""
    return f"{_START} {_in_scope(downstream, in_past, scoped)} {first} RETURN collect({_row(downstream)}) AS found"


def degrees(downstream: bool, in_past: bool) -> str:
    return f"""{_START} {_onward(downstream, in_past)} AND ($scope IS NULL OR e.account IN $scope)
        WITH near, count(*) AS edges RETURN collect([near.dataset, near.column, edges]) AS found"""


@cache
def answer(downstream: bool, in_past: bool, scoped: bool, whole_datasets: bool) -> str:
    """Returns the keys of the places whose edges are all there, and the edges.

    `walk.keys` lists the places in the order of their discovery. The first `walk.done` have had their edges read.
    A place leads on under every name of its family. An undone merge thus adds places that the walk does not come to.
    In a subquery, DISTINCT belongs only in the RETURN: a WITH would count the outer lists' memory again for each row.
    """

    def with_columns(keys: str) -> str:
        if not whole_datasets:
            return keys
        return f"""{keys} + COLLECT {{
          UNWIND {keys} AS own WITH own WHERE own ENDS WITH ':'
          MATCH (:Place {{key: own}})-[:HAS_COLUMN]->(column) RETURN column.key
        }}"""

    leads_on = f"e.category IN $followed AND NOT e.relationship IN $stops {'AND e.account IN $scope' if scoped else ''}"
    return f"""
    WITH COLLECT {{ UNWIND {with_columns("$starts.keys")} AS key RETURN DISTINCT key }} AS starts
    WITH reduce(walk = {{keys: starts, done: 0, edges: [], ended: false}}, level IN range(1, $depth) |
      CASE WHEN walk.ended THEN walk ELSE head(COLLECT {{
        WITH COLLECT {{
          UNWIND walk.keys[walk.done..] AS key
          MATCH (near:Place {{key: key}})
          {_in_scope(downstream, in_past, scoped)}
          RETURN [{_row(downstream)}, CASE WHEN {leads_on} THEN far END] LIMIT $most + 1
        }} AS steps
        WITH [step IN steps | step[0]] AS edges, COLLECT {{
          UNWIND [step IN steps WHERE step[1] IS NOT NULL] AS step RETURN DISTINCT step[1]
        }} AS places
        WITH edges, [place IN places | place.key] + COLLECT {{
          UNWIND [place IN places WHERE place.family IS NOT NULL] AS place
          MATCH (other:Dataset {{family: place.family}}) RETURN other.key + place.column
        }} AS reached
        WITH edges, COLLECT {{ UNWIND walk.keys + {with_columns("reached")} AS known RETURN DISTINCT known }} AS keys
        RETURN CASE WHEN size(walk.edges) + size(edges) > $most
          THEN {{keys: walk.keys, done: walk.done, edges: walk.edges, ended: true}}
          ELSE {{keys: keys, done: size(walk.keys), edges: walk.edges + edges, ended: size(keys) = size(walk.keys)}}
        END
      }}) END) AS walk
    RETURN [walk.keys[..walk.done], walk.edges] AS found"""
