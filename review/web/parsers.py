"""Parses JSON request bodies, and rejects those that would cause an error later."""

import io
import json
from collections.abc import Mapping
from typing import IO, Any

from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser

from lineage import bounded_json

MEGABYTES = 2  # Django takes 2.5 MB. The values of 2 are enough for the longest list of ids.


class JsonParser(JSONParser):
    """Also refuses what would parse, or fail to, only to crash something later."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        content = stream.read()
        bounded_json.check_values(content.decode(errors="replace"), MEGABYTES)
        try:
            parsed = super().parse(io.BytesIO(content), media_type, {"encoding": "utf-8-sig"})
            json.dumps(parsed, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ParseError("The JSON holds half of a surrogate pair, which is not a character.") from None
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
        return parsed
