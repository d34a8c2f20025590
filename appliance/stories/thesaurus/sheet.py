"""The rows of a table as a spreadsheet saves it, under headings as people type them."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator

from appliance.errors import NewswatchError

_LINES_ABOVE_HEADER = 50


def plain(text: str) -> str:
    """Without case, accents or punctuation, for comparing what two people typed."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", bare)))


def tidy(cell: str) -> str:
    """A code that was exported as a number loses its ".0"."""
    return re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFC", cell.strip()))


def rows(text: str, is_header: Callable[[list[str]], bool], wanted: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and its filled cells by `plain` heading.

    The header is the row that `is_header` accepts, and the separator is the one that makes it so. Where a
    title passes too, the row with more headings wins.
    """
    found = [
        (-sum(map(bool, headings)), line, separator, headings)
        for separator in ",;\t|"
        for line, cells in itertools.islice(_read(text, separator, strict=False), _LINES_ABOVE_HEADER)
        if is_header(headings := [plain(cell) for cell in cells])
    ]
    if not found:
        raise NewswatchError(f"no header row found: it needs {wanted}")
    _, header_line, separator, headings = min(found)
    if twice := [heading for heading in headings if heading and headings.count(heading) > 1]:
        raise NewswatchError(f"line {header_line}: two columns are headed {twice[0]!r}")
    for line, cells in _read(text, separator, strict=True):
        if (
            line <= header_line
            or not any(cells)
            or (plain(cells[0]) == headings[0] and [*map(plain, cells)] == headings)
        ):
            continue
        if any(cells[len(headings) :]):
            raise NewswatchError(f"line {line} has more cells than the header: quote any cell that holds {separator!r}")
        yield line, {heading: cell for heading, cell in zip(headings, cells, strict=False) if heading and cell}


def _read(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, [tidy(cell) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise NewswatchError(f"line {line}: {error}; is a quote left open, or a cell too long?") from error
