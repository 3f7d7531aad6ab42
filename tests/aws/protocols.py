"""Reads a request to any AWS service, and writes its answer, by botocore's model of the service."""

import json
import re
from datetime import datetime
from functools import cache
from urllib.parse import parse_qsl, unquote

import botocore.session
from botocore.validate import validate_parameters

_BOTO3_NAMES = {"elasticmapreduce": "emr", "states": "stepfunctions"}
_ACTIONS = {  # the calls that IAM checks under another name
    "quicksight:DescribeAnalysisDefinition": "quicksight:DescribeAnalysis",
    "quicksight:DescribeDashboardDefinition": "quicksight:DescribeDashboard",
}


@cache
def model_of(service):
    return botocore.session.get_session().get_service_model(service)


def iam_action(prefix, operation):
    return _ACTIONS.get(action := f"{prefix}:{operation}", action)


def parse_request(prefix, request, body):
    """Returns boto3's name of the service, the operation, and the parameters."""
    service = _BOTO3_NAMES.get(prefix, prefix)
    if target := request.headers.get("X-Amz-Target"):
        return service, target.rpartition(".")[2], json.loads(body)
    if request.mimetype == "application/x-www-form-urlencoded":
        parameters = dict(parse_qsl(body.decode()))
        return service, parameters["Action"], parameters
    path = request.environ["RAW_URI"].partition("?")[0]
    for method, pattern, operation in _routes(service):
        if method == request.method and (found := pattern.fullmatch(path)):
            in_uri = {**request.args, **{name: unquote(value) for name, value in found.groupdict().items()}}
            blob = _blob(operation.input_shape)
            return (
                service,
                operation.name,
                _named(operation, in_uri) | ({blob: body} if blob else json.loads(body or "{}")),
            )
    raise LookupError(f"{service} has no operation at {request.method} {path}")


def answer_of(call, answer):
    validate_parameters(answer, shape := model_of(call.service).operation_model(call.operation).output_shape)
    if blob := _blob(shape):
        return answer[blob]
    on_wire = {shape.members[name].serialization.get("name", name): value for name, value in answer.items()}
    return json.dumps(on_wire, default=datetime.timestamp)


def _blob(shape):
    """The member that is the whole body, as it is."""
    name = shape and shape.serialization.get("payload")
    return name if name and shape.members[name].type_name == "blob" else None


@cache
def _routes(service):
    def pattern(operation):
        return re.compile(re.sub(r"\{(\w+)\+?\}", r"(?P<\1>[^/]+)", operation.http["requestUri"].partition("?")[0]))

    operations = map(model_of(service).operation_model, model_of(service).operation_names)
    return [(operation.http["method"], pattern(operation), operation) for operation in operations]


def _named(operation, in_uri):
    """Gives the values of a path and a query the names and types that boto3 takes."""
    members = operation.input_shape.members if operation.input_shape else {}
    return {
        name: int(in_uri[key]) if shape.type_name == "integer" else in_uri[key]
        for name, shape in members.items()
        if (key := shape.serialization.get("name", name)) in in_uri
    }
