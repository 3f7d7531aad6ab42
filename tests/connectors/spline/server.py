"""A stand-in for a Spline server's consumer API. It answers as the source of version 0.7.9 does, for posted plans."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


class Stored:
    """One plan. The server's key for each part of it is the plan's id, a colon, and the part's own id."""

    def __init__(self, plan):
        self.plan, operations, expressions = plan, plan["operations"], plan.get("expressions", {})
        kinds = {
            "Write": [operations["write"]],
            "Read": operations.get("reads", []),
            "Transformation": operations.get("other", []),
        }
        self.operations = {one["id"]: one | {"type": kind} for kind, listed in kinds.items() for one in listed}
        self.attributes = {one["id"]: one for one in plan.get("attributes", [])}
        self.expressions = {one["id"]: one for listed in expressions.values() for one in listed}

    def key(self, part):
        return f"{self.plan['id']}:{part}"

    def detailed(self):
        operations = self.operations.values()
        edges = [
            {"source": self.key(c), "target": self.key(o["id"])} for o in operations for c in o.get("childIds", [])
        ]
        nodes = [{"_id": self.key(o["id"]), "_type": o["type"], "name": o.get("name", o["type"])} for o in operations]
        about = {
            "_id": self.plan["id"],
            "name": self.plan.get("name", self.plan["id"]),
            "extra": self.plan.get("extraInfo", {}),
        }
        return {"executionPlan": about, "graph": {"nodes": nodes[::-1], "edges": edges[::-1]}}  # in no set order

    def schema(self, key):
        operation = self.operations[key]
        if "output" not in operation:
            return self.schema(operation["childIds"][0]) if operation.get("childIds") else []
        listed = map(self.attributes.get, operation["output"])
        return [{"id": self.key(one["id"]), "name": one["name"], "dataTypeId": one.get("dataType")} for one in listed]

    def operation(self, key):
        one = self.operations[key]
        inputs, places = (
            one.get("childIds", []),
            {name: one.get(name) for name in ("inputSources", "outputSource", "append")},
        )
        properties = places | self.assembled(one.get("params", {})) | one.get("extra", {})
        return {
            "operation": {
                "_id": self.key(key),
                "_type": one["type"],
                "name": one.get("name", one["type"]),
                "properties": properties,
            },
            "schemas": [self.schema(child) for child in (*inputs, key)],
            "inputs": list(range(len(inputs))),
            "output": len(inputs),
        }

    def assembled(self, value):
        if isinstance(value, list):
            return [self.assembled(item) for item in value]
        if not isinstance(value, dict):
            return value
        if not value.keys() & {"__attrId", "__exprId"}:
            return {name: self.assembled(item) for name, item in value.items()}
        node = self.attributes.get(value["__attrId"]) if "__attrId" in value else self.expressions[value["__exprId"]]
        if node is None:  # the agent leaves out the unqualified twin of a LATERAL VIEW's column
            return value
        extra = node.get("extra", {})
        hint = extra.get("_typeHint", "expr.AttrRef")
        shown = {"_typeHint": hint, "dataTypeId": node.get("dataType"), "name": node.get("name")}
        if hint == "expr.AttrRef":
            return shown | {"refId": self.key(node["id"])}
        if hint == "expr.Literal":
            return shown | {"value": node.get("value")}
        children = self.assembled(node.get("childRefs", []))
        if hint == "expr.Alias":
            return shown | {"alias": node["name"], "child": children[0]}
        own = {"expr.Binary": {"symbol": extra.get("symbol")}, "expr.UDF": {}}
        return shown | own.get(hint, {"exprType": extra["simpleClassName"]}) | {"children": children}

    def ancestors(self, node):
        for reference in node.get("childRefs", []):
            if "__attrId" in reference:
                yield reference["__attrId"]
            else:
                yield from self.ancestors(self.expressions[reference["__exprId"]])

    def lineage(self, key):
        edges, ahead = [], [key]
        while ahead:
            for ancestor in set(self.ancestors(self.attributes[derived := ahead.pop()])):
                edges.append({"source": self.key(derived), "target": self.key(ancestor)})
                ahead.append(ancestor)
        return {"lineage": {"edges": edges}, "impact": {"edges": []}}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        self.server.requests.append((url.path, self.headers.get("Authorization")))
        try:
            status, answer = self.server.fault(url.path) or (
                200,
                self.answer(unquote(url.path), dict(parse_qsl(url.query))),
            )
        except KeyError:
            status, answer = 404, {}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def answer(self, path, query):
        plans = self.server.plans
        if path.startswith("/consumer/operations/"):
            plan, _, key = path.rpartition("/")[2].partition(":")
            return plans[plan].operation(key)
        if path == "/consumer/attribute-lineage-and-impact":
            plan, _, key = query["attributeId"].partition(":")
            return plans[plan].lineage(key)
        if path == "/consumer/lineage-detailed":
            return plans[query["execId"]].detailed()
        if path != "/consumer/execution-events":
            raise KeyError(path)
        start, end = int(query.get("timestampStart", 0)), int(query.get("timestampEnd", 2**62))
        found = [
            one
            for one in self.server.events
            if start <= one["timestamp"] <= end and query.get("dataSourceUri") in (None, one["dataSourceUri"])
        ]
        found.sort(key=lambda one: one["timestamp"], reverse=query.get("sortOrder", "desc") == "desc")
        page, size = int(query.get("pageNum", 1)), min(int(query.get("pageSize", 10)), self.server.largest_page)
        return {
            "items": found[(page - 1) * size : page * size],
            "totalCount": len(found),
            "pageNum": page,
            "pageSize": size,
        }


class Spline(ThreadingHTTPServer):
    largest_page = 1000

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.plans, self.events, self.requests = {}, [], []
        self.fault = lambda path: None
        self.url = f"http://127.0.0.1:{self.server_port}/consumer"

    def hold(self, plan, *events):
        self.plans[plan["id"]] = Stored(plan)
        for event in events:
            self.events.append(
                {
                    "executionPlanId": plan["id"],
                    "applicationName": plan.get("name"),
                    "applicationId": event["extra"]["appId"],
                    "timestamp": event["timestamp"],
                    "durationNs": event.get("durationNs"),
                    **({"error": event["error"]} if event.get("error") else {}),
                    "dataSourceUri": plan["operations"]["write"]["outputSource"],
                }
            )


@contextmanager
def serving():
    with Spline() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
