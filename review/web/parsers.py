from collections.abc import Mapping
from io import BytesIO
from typing import IO, Any

from rest_framework.exceptions import APIException, ParseError
from rest_framework.parsers import JSONParser

MAX_BODY = 4 * 1024 * 1024


class TooLarge(APIException):
    status_code = 413


class JsonParser(JSONParser):
    """DRF reads a body of any size or depth."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read(MAX_BODY + 1)
        if len(body) > MAX_BODY:
            raise TooLarge(f"The body is over the limit of {MAX_BODY // 2**20} MiB.")
        try:
            return super().parse(BytesIO(body), media_type, {"encoding": "utf-8-sig"})
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
