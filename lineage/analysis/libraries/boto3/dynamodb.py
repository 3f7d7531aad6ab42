"""Models DynamoDB's client and resource. A table is a dataset, and the attributes of its items are its columns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from lineage.analysis.evaluator import Evaluator, JobValue, Model, Namespace, OneOf, Partial, itself
from lineage.analysis.frames.hidden_inputs import NOTHING
from lineage.analysis.libraries.answers import answer
from lineage.analysis.libraries.boto3.conditions import attributes_in
from lineage.analysis.libraries.boto3.messaging import aws_dataset, entries
from lineage.analysis.libraries.boto3.service import Client, Json, Resource
from lineage.analysis.libraries.services.messages import Message
from lineage.analysis.naming import Dataset
from lineage.analysis.unknown import Unknown, has_hole

_TYPES = frozenset({"B", "BOOL", "BS", "L", "M", "N", "NS", "NULL", "S", "SS"})
_ACTION = re.compile(r"(?i)(?<![#:\w])(?:SET|ADD|DELETE|REMOVE)\s|,(?![^(]*\))")
_ASSIGNMENT = re.compile(r"(?s)\s*(#?\w+)([.\[][^\s=]*)?\s*=?\s*(.*?)\s*")
_PLACEHOLDER = re.compile(r":\w+")


class DynamoDb(Client):
    takes_alternatives = True

    def put_item(self, TableName: JobValue, Item: JobValue, **_: object) -> Unknown:
        return self._send(TableName, Message(self.run).body(_untyped(self.run, Item)))

    def update_item(self, TableName: JobValue, Key: JobValue, **request: Any) -> Unknown:
        """The key is stored too, since an update makes the item if there is none."""
        run, values = self.run, _untyped(self.run, request.get("ExpressionAttributeValues"))
        message = Message(run).body(_untyped(run, Key))
        names = request.get("ExpressionAttributeNames")
        for option in run.options(request.get("UpdateExpression", "")):
            expression = run.text(option.value)
            message.fields(_assignments(run, expression, names, values))
            if has_hole(expression):
                message.beside("an expression that is not known", (expression, values))
        if isinstance(updates := request.get("AttributeUpdates"), dict):
            updates = {name: run.call(run.attribute(update, "get"), "Value") for name, update in updates.items()}
        if isinstance(condition := request.get("ConditionExpression"), str):
            message.choosing([run.item(values, name) for name in _PLACEHOLDER.findall(condition)])
        return self._send(TableName, message.body(_untyped(run, updates)))

    def delete_item(self, TableName: JobValue, Key: JobValue, **_: object) -> Unknown:
        return self._send(TableName, Message(self.run).choosing(Key))

    def batch_write_item(self, RequestItems: JobValue, **_: object) -> Any:
        run = self.run
        for tables in (option.value for option in run.options(RequestItems)):
            if not isinstance(tables, dict):
                return self.on_attribute("batch_write_item")(tables)
            for name, batch in tables.items():
                message = Message(run)
                for entry in entries(run, batch):
                    if isinstance(entry, dict) and "DeleteRequest" in entry:
                        message.choosing(entry)
                    else:
                        message.body(_untyped(run, run.item(run.item(entry, "PutRequest"), "Item")))
                self._send(name, message)
        return self._answer("batch_write_item")

    def transact_write_items(self, TransactItems: JobValue, **_: object) -> Unknown:
        operations: Json = {"Put": self.put_item, "Update": self.update_item, "Delete": self.delete_item}
        for entry in entries(self.run, TransactItems):
            for kind, request in entry.items() if isinstance(entry, dict) else [("", entry)]:
                if kind in operations and isinstance(request, dict):
                    self.run.call(operations[kind], **request)
                else:
                    self.run.report_unfollowed("dynamodb.transact_write_items", request)
        return self._answer("transact_write_items")

    def get_item(self, TableName: JobValue, **request: Any) -> Any:
        """A key from data filters the table, as a bound parameter in `WHERE` does."""
        run, aliases = self.run, request.get("ExpressionAttributeNames")
        keys, condition, test = (request.get(name) for name in ("Key", "KeyConditionExpression", "FilterExpression"))
        given = run.data_in((keys, condition, test, request.get("ExpressionAttributeValues")))
        tested = attributes_in(run, test, aliases)
        if given:
            records = (part for part in run.parts(keys) if isinstance(part, dict))
            tested += (name for record in records for name in record if isinstance(name, str) and name not in _TYPES)
            tested += attributes_in(run, condition, aliases)
        chosen_by = [
            one for one in (keys, condition, test, request.get("ExpressionAttributeValues")) if one is not None
        ]
        choice = run.fingerprint_value(chosen_by) if chosen_by else NOTHING

        def read(name: JobValue) -> Unknown:
            reason = f"it comes from an item of the DynamoDB table {run.text(name)}"
            return answer(run, self._table(name), reason, tested, given, choice)

        run.may_fail()
        return run.for_each_option(read, TableName)

    query = scan = get_item

    def batch_get_item(self, RequestItems: JobValue, **_: object) -> Json:
        run = self.run
        keys = {name: run.item(run.item(RequestItems, name), "Keys") for name in run.items(RequestItems)}
        found = {name: self.get_item(name, Key=own) for name, own in keys.items()}
        return self._open("batch_get_item", Responses=run.new_collection(found))

    def _send(self, table: JobValue, message: Message) -> Unknown:
        self.run.for_each_option(lambda name: message.send(self._table(name)), table)
        self.run.may_fail()
        return self._answer("write")

    def _table(self, name: JobValue) -> Dataset:
        return aws_dataset(self.run, "dynamodb", name, self.region)


def _untyped(run: Evaluator, item: Any) -> Any:
    """The client wraps each value in its type, as in `{"S": name}`. That is no step."""

    def bare(value: Any) -> Any:
        if type(value) is OneOf:
            return OneOf(option._replace(value=bare(option.value)) for option in value.options)
        return (
            next(iter(value.values()))
            if isinstance(value, dict) and len(value) == 1 and value.keys() <= _TYPES
            else value
        )

    if type(item) is OneOf:
        return OneOf(option._replace(value=_untyped(run, option.value)) for option in item.options)
    return {name: bare(value) for name, value in item.items()} if isinstance(item, dict) else item


def _assignments(run: Evaluator, expression: str, names: Any, values: Any) -> Iterator[tuple[Any, JobValue]]:
    """The attributes that an update expression sets, each with the values that go into it."""
    for action in _ACTION.split(expression):
        if not has_hole(action) and (found := _ASSIGNMENT.fullmatch(action)):
            name, nested, formula = found.groups()
            used = [run.item(values, placeholder) for placeholder in _PLACEHOLDER.findall(formula)]
            is_copy = not nested and "=" in action and _PLACEHOLDER.fullmatch(formula)
            yield run.item(names, name) if name.startswith("#") else name, used[0] if is_copy else used


class DynamoDbResource(Resource):
    takes_alternatives = True

    def Table(self, name: JobValue) -> DynamoDbTable:
        return DynamoDbTable(self.run, self.client, name)

    def create_table(self, TableName: JobValue, **_: object) -> DynamoDbTable:
        return self.Table(TableName)

    def on_attribute(self, name: str) -> Any:
        return self.run.attribute(self.client, name)


class DynamoDbTable(Resource):
    def __init__(self, run: Evaluator, client: Client, name: Any) -> None:
        super().__init__(run, client)
        self.table = name

    @property
    def name(self) -> Any:
        return self.table

    table_name = name

    batch_writer = itself

    def on_attribute(self, name: str) -> Any:
        if name in ("delete_item", "get_item", "put_item", "query", "scan", "update_item"):
            return Partial(self.run, self.run.attribute(self.client, name), (self.table,))
        return super().on_attribute(name)


def types_module(run: Evaluator) -> Model:
    """Wrapping a value in its type, or unwrapping it, changes nothing."""
    converter = Namespace(run, "TypeSerializer", dict.fromkeys(("deserialize", "serialize"), lambda value: value))
    classes = dict.fromkeys(("TypeDeserializer", "TypeSerializer"), lambda: converter)
    return Namespace(run, "boto3.dynamodb.types", {**classes, "Binary": lambda value: value})
