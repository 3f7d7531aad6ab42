"""Models boto3's clients that need little: Secrets Manager, Parameter Store, STS and Transfer Family."""

from __future__ import annotations

import json

from lineage.analysis.evaluator import Evaluator, JobValue
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.hints import BELOW, HintKind
from lineage.analysis.libraries.boto3.service import Client, Json
from lineage.analysis.libraries.parameters import any_parameter_below, parameter
from lineage.analysis.libraries.storage import storage
from lineage.analysis.text import Text, joined
from lineage.analysis.unknown import Unknown


def secret(run: Evaluator, name: JobValue) -> Unknown:
    text = run.text(name)
    return run.unknown(f"it comes from the secret {text} in Secrets Manager", GapCode.SECRET, text, label="secret")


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

    def get_parameters_by_path(self, Path: JobValue, **_: object) -> Json:
        run, operation, path = self.run, "get_parameters_by_path", self.run.text(Path).rstrip("/")
        run.may_fail()
        if hinted := run.workspace.hinted_value(HintKind.PARAMETER, path + BELOW):
            given = {f"{path}/{name}": Text(value) for name, value in json.loads(hinted).items()}
            found = [self._open(operation, Name=Text(name), Value=value) for name, value in given.items()]
            return run.new_collection({"Parameters": run.new_collection(found)})
        value = any_parameter_below(run, path)
        one = self._open(operation, Name=value.like(label="name"), Value=value)
        return self._open(operation, Parameters=self._some(one))

    def _parameter(self, name: JobValue) -> Json:
        self.run.may_fail()
        return self._open("get_parameter", Name=name, Value=parameter(self.run, self.run.text(name)))


class Transfer(Client):
    def start_file_transfer(self, SendFilePaths: JobValue = (), **_: object) -> Unknown:
        """A connector sends S3 objects, named as `/bucket/key`, to a server of SFTP or AS2."""
        run = self.run
        files = [storage(run).data_at(joined(("s3:/", run.text(path)))) for path in run.items(SendFilePaths)]
        answer = self._answer("start_file_transfer")
        run.report_unfollowed("transfer.start_file_transfer", [answer.like(carried=file) for file in files])
        return answer


class Sts(Client):
    def get_caller_identity(self) -> Json:
        account = self.run.workspace.bundle.account or self._answer("get_caller_identity", "account")
        return self._open("get_caller_identity", Account=account)
