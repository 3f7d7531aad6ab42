"""Corrects the graph of a plan's terms where the agent leaves links out (CTEs, unions, rollups) or adds too many."""

from lineage.analysis.report import Json, Kind
from lineage.connectors.spline.documents import MISSING, in_order
from lineage.ingest.events.observations import InvalidEvent

MAX_STEPS = 3_000_000
EITHER = "union()"
"""The form of a term whose value is one of its children's, unchanged. It is the agent's own for a union."""

_SOURCELESS = ("LocalRelation", "OneRowRelation", "Range", "ParallelCollectionRDD")
_SUBQUERIES = ("ScalarSubquery", "ListQuery", "Exists", "LateralSubquery")
_CONDITIONS = {
    "Filter": (Kind.FILTER, "condition"),
    "Join": (Kind.JOIN, "condition"),
    "LateralJoin": (Kind.JOIN, "condition"),
    "Aggregate": (Kind.GROUP, "groupingExpressions"),
    "Deduplicate": (Kind.GROUP, "keys"),
    "DeduplicateWithinWatermark": (Kind.GROUP, "keys"),
}


class PlanGraph:
    def __init__(self, plan: Json) -> None:
        self._terms = {term["id"]: dict(term) for term in plan["terms"]}
        self._operations = {operation["id"]: dict(operation) for operation in plan["operations"]}
        self._outputs: dict[str, list[str]] = {}
        self._sourceless: set[str] = set()
        self._steps = 0
        self.write = self._operations[plan["write"]]
        self.reads: list[Json] = []
        self.columns: dict[str, list[Json]] = {}
        """The reads that each attribute is a column of."""
        self.influences: list[tuple[Kind, str]] = []
        self.term_gaps: dict[str, str] = {}
        """The terms whose sources the plan does not show, each with the reason."""
        self.read_gaps: list[str] = []
        """The reasons why the plan may not show everything that is read."""

        self._link_ctes()
        reached = self._reached()
        ordered = [operation for operation in in_order(self._operations) if operation["id"] in reached]
        pivoted = {child for one in ordered if self._is_pivot(one) for child in one["children"]}
        self._mark_subqueries()
        for operation in ordered:
            self.count_steps(sum(len(self._outputs[child]) for child in operation["children"]))
            self._link_outputs(operation)
            if operation["id"] not in pivoted:  # for some types Spark first groups by the pivot's column too
                self._note_influences(operation)
        self.output = [self._terms[key] for key in self._outputs[plan["write"]]]
        self.terms = in_order(self._terms)

    def count_steps(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise InvalidEvent(f"Tracing the plan's columns is over the limit of {MAX_STEPS:,} steps.")

    def _link_ctes(self) -> None:
        """A reference to a CTE is a leaf in the plan, and a CTE that nothing refers to reads nothing."""
        operations = self._operations.values()
        defined = {one["cte"]: one["id"] for one in operations if one["name"] == "CTERelationDef"}
        for operation in operations:
            if operation["name"] == "WithCTE":
                children = map(self._operations.__getitem__, operation["children"])
                operation["children"] = [child["id"] for child in children if child["name"] != "CTERelationDef"]
            elif operation["name"] == "CTERelationRef" and operation["cte"] and operation["cte"] in defined:
                operation["children"] = [defined[operation["cte"]]]

    def _reached(self) -> set[str]:
        reached, ahead = set(), [self.write["id"]]
        while ahead:
            if (key := ahead.pop()) not in reached:
                reached.add(key)
                ahead += self._operations[key]["children"]
        return reached

    def _is_pivot(self, operation: Json) -> bool:
        names = (self._terms[key]["name"] for key in operation["output"])
        return operation["name"] == "Aggregate" and any(name.startswith("__pivot_") for name in names)

    def _mark_subqueries(self) -> None:
        """The agent does not look inside a subquery. It lists the correlated outer columns as the subquery's parts."""
        for key, term in self._terms.items():
            if term["form"] in _SUBQUERIES:
                term["children"] = []
                self.term_gaps[key] = "Spline's plan does not show what a subquery reads."
            elif term["form"] == MISSING:
                self.term_gaps[key] = "Spline's plan leaves out the expression."

    def _link_outputs(self, operation: Json) -> None:
        key, name, children = operation["id"], operation["name"], operation["children"]
        inputs = [self._outputs[child] for child in children]
        own = operation["output"] if operation is not self.write else []
        self._outputs[key] = output = own or next(filter(None, inputs), [])
        if operation["data"] is not None and operation is not self.write:
            return self._read(operation)
        if all(child in self._sourceless for child in children) and (children or name in _SOURCELESS):
            self._sourceless.add(key)
            return
        if not children and operation is not self.write and not (name == "Project" and own):  # as SELECT 1 is
            self.read_gaps.append(f"Spline's plan does not show what {name or 'a step'} reads.")
        if not own:
            return
        taken = {attribute for listed in inputs for attribute in listed}
        rows = inputs if name in ("Union", "CTERelationRef") else operation["rows"]
        for position, attribute in enumerate(output):
            term = self._terms[attribute]
            if attribute in taken:
                continue
            if rows and all(len(row) == len(output) for row in rows):
                self._terms[attribute] = term | {"children": [self._add(term, EITHER, [row[position] for row in rows])]}
            elif not term["children"]:
                self.term_gaps[attribute] = f"Spline's plan does not show how {name or 'a step'} makes its columns."
        if name == "Generate":
            self._split_stack([attribute for attribute in output if attribute not in taken])
        elif name.startswith("MergeIntoCommand") and inputs[1:]:  # in Delta's MERGE, an unchanged value is no edge
            kept = set(inputs[1])
            for term in map(self._terms.__getitem__, output):
                term["children"] = [child for child in term["children"] if child not in kept]

    def _read(self, operation: Json) -> None:
        self.reads.append(operation)
        reason = "Spline's plan does not say which tables a JDBC query reads."
        if not operation["data"]:
            self.read_gaps.append(reason)
        for attribute in operation["output"]:
            if operation["data"]:
                self.columns.setdefault(attribute, []).append(operation)
            else:
                self.term_gaps[attribute] = reason

    def _split_stack(self, made: list[str]) -> None:
        """The agent ties each column of `stack` to all its arguments, though they take turns."""
        for position, term in enumerate(map(self._terms.__getitem__, made)):
            for generator in map(self._terms.__getitem__, term["children"][:1]):
                if generator["form"] == "Stack":
                    arguments = generator["children"][1 + position :: len(made)]
                    term["children"] = [self._add(generator, "Stack", arguments)]

    def _add(self, like: Json, form: str, children: list[str]) -> str:
        key = f"w:{len(self._terms)}"
        self._terms[key] = like | {"id": key, "form": form, "children": children}
        return key

    def _note_influences(self, operation: Json) -> None:
        name = operation["name"]
        if name in _CONDITIONS:
            kind, parameter = _CONDITIONS[name]
            self.influences += [(kind, term) for term in operation["uses"].get(parameter, ())]
        elif name == "Distinct":
            self.influences += [(Kind.GROUP, term) for term in self._outputs[operation["id"]]]
        elif name.removesuffix(" All") in ("Except", "Intersect"):
            self.influences += [(Kind.JOIN, term) for child in operation["children"] for term in self._outputs[child]]
        if name == "LateralJoin":
            self.read_gaps.append("Spline's plan does not show what a subquery reads.")
