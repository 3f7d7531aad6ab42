"""Streams CSV responses that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header


def csv_response(filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return StreamingHttpResponse(_lines(chain([header], rows)), content_type="text/csv; charset=utf-8", headers=headers)


def _lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(map(_escape_formula, row))
        yield line.getvalue()


def _escape_formula(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    if isinstance(cell, str) and (cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))):
        return f"'{cell}"
    return cell
