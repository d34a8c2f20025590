"""Writing CSV, so that a spreadsheet opens it with its accents and runs none of it."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from appliance.formats.tables import inert

CONTENT_TYPE = "text/csv; charset=utf-8"
BYTE_ORDER_MARK = "\ufeff"  # tells Excel that it is UTF-8

Rows = Iterable[Iterable[object]]


def text(header: Sequence[str], rows: Rows) -> str:
    return "".join(_lines(header, rows))


def download(name: str, header: Sequence[str], rows: Rows) -> HttpResponse:
    return HttpResponse(text(header, rows), CONTENT_TYPE, headers=_saved_as(name))


def stream(name: str, header: Sequence[str], rows: Rows) -> StreamingHttpResponse:
    """For more rows than memory should hold. They are read after the view has returned, outside the reader's zone."""
    return StreamingHttpResponse(_lines(header, rows), CONTENT_TYPE, headers=_saved_as(name))


def _lines(header: Sequence[str], rows: Rows) -> Iterator[str]:
    yield BYTE_ORDER_MARK + _line(header)
    yield from map(_line, rows)


def _line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(inert(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, f"{name}.csv") or ""}
