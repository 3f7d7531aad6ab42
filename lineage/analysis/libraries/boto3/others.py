"""Models boto3's smaller clients: those that hold values, such as Secrets Manager, and those that take records."""

from __future__ import annotations

from typing import Any

from lineage.analysis.evaluator import Evaluator, JobValue, itself
from lineage.analysis.frames.frame import Frame
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.libraries.boto3.service import Client, Json, Resource
from lineage.analysis.libraries.file_rows import FileRows
from lineage.analysis.libraries.storage import storage
from lineage.analysis.naming import Dataset, Server
from lineage.analysis.unknown import Unknown, with_placeholders


def secret(run: Evaluator, name: JobValue) -> Unknown:
    text = run.text(name)
    return run.unknown(f"it comes from the secret {text} in Secrets Manager", GapCode.SECRET, text, label="secret")


def dynamodb_table(run: Evaluator, name: Any, region: Any = None) -> Dataset:
    region = region or run.workspace.bundle.region
    return Server.of_aws("dynamodb", region and run.text(region)).dataset(run.text(name))


class SecretsManager(Client):
    def get_secret_value(self, SecretId: JobValue, **_: object) -> Json:
        value = secret(self.run, SecretId)
        self.run.may_fail()
        return self._open("get_secret_value", SecretString=value, SecretBinary=value)


class Ssm(Client):
    def get_parameter(self, Name: JobValue, **_: object) -> Json:
        return self._open("get_parameter", Parameter=self._parameter(Name))

    def get_parameters(self, Names: JobValue, **_: object) -> Json:
        return self._open("get_parameters", Parameters=[self._parameter(name) for name in self.run.items(Names)])

    def _parameter(self, name: JobValue) -> Json:
        run, text = self.run, self.run.text(name)
        run.may_fail()
        label = with_placeholders(text).rpartition("/")[2].strip("{}")
        reason = f"it comes from the parameter {text} in Parameter Store"
        value = run.unknown(reason, GapCode.SSM_PARAMETER, text, label=label)
        return self._open("get_parameter", Name=name, Value=value)


class Sts(Client):
    def get_caller_identity(self) -> Json:
        account = self.run.workspace.bundle.account or self._answer("get_caller_identity", "account")
        return self._open("get_caller_identity", Account=account)


class Records(Client):
    """Takes records one by one. Only those that are made from data are lineage: the rest are bookkeeping."""

    def _put(self, target: Dataset, records: Json) -> Unknown:
        run, files = self.run, storage(self.run)
        records = FileRows(run).replaced(records)
        data, item = run.data_in(records), records.get("Item")
        if data and not isinstance(item, Unknown | None) and not any(isinstance(part, Frame) for part in data):
            from lineage.analysis.libraries.pandas import building  # only pandas hands out single values

            run.workspace.write(target, building.table_of(run, [item]).frame, run.span, whole=False)
        elif data:
            files.send(records, target)
        return self._answer("put")


class DynamoDb(Records):
    def put_item(self, TableName: JobValue, **request: JobValue) -> Unknown:
        return self._put(dynamodb_table(self.run, TableName, self.region), request)

    update_item = put_item

    def batch_write_item(self, RequestItems: Json, **_: object) -> Unknown:
        for name, items in RequestItems.items():
            self.put_item(name, Items=items)
        return self._answer("batch_write_item")

    def get_item(self, TableName: JobValue, **_: object) -> Unknown:
        reason = f"it comes from an item of the DynamoDB table {self.run.text(TableName)}"
        table = self.run.workspace.possible_read(dynamodb_table(self.run, TableName, self.region), self.run.span)
        return self.run.unknown(reason, GapCode.DATA_VALUE, self.run.text(TableName), label="item", carried=(table,))

    def scan(self, TableName: JobValue, **_: object) -> Unknown:
        read = self.run.workspace.read(dynamodb_table(self.run, TableName, self.region), self.run.span)
        return self.get_item(TableName).like(carried=(read,))

    query = scan


class DynamoDbResource(Resource):
    def Table(self, name: JobValue) -> DynamoDbTable:
        return DynamoDbTable(self.run, self.client, name)

    def batch_write_item(self, **request: JobValue) -> Any:
        return self.run.call(self.run.attribute(self.client, "batch_write_item"), **request)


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
        operation = self.run.attribute(self.client, name)
        return lambda *args, **request: self.run.call(operation, TableName=self.table, given=args, **request)


class Streams(Records):
    """Kinesis and Firehose."""

    def put_record(self, **request: Any) -> Unknown:
        run = self.run
        name = run.text(request.get("StreamName") or request.get("DeliveryStreamName") or request["StreamARN"])
        server = Server.of_aws(self.service, run.text(self.region) if self.region else None)
        return self._put(server.dataset(name.rpartition("/")[2], name), request)

    put_records = put_record_batch = put_record
