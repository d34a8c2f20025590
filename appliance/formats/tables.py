"""Tables as people save them: any separator or an Excel workbook, packed or not, under headings as they type them."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from appliance.errors import NewswatchError
from appliance.formats import packing, text
from appliance.formats.flaws import Flaws
from appliance.formats.words import INVISIBLE

SEPARATORS = "\t,;|"
MAX_ROWS_ABOVE_HEADER = 50
MAX_COLUMNS = 1000
MAX_REREADS = 20  # of the whole table, after quotes that were left open
MAX_SHEET_ROWS = 1 << 20  # Excel's own limit
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
REMARKS = re.compile(r"(scope )?not[ea]s?|comments?|comentarios?|remarks?|obs|observac\w+|defini\w+|descri[pc]\w+")
RULE = re.compile(r"[-:=_*\s]*|```\w*")  # drawn between rows, or around a table that was pasted

Line = tuple[int, list[str]]  # its number, and its cells


class Column(NamedTuple):
    name: str  # the reader's name for it, or "" if it has none
    heading: str  # as `plain` gives it

    @classmethod
    def headed(cls, typed: str, names: Mapping[str, str]) -> "Column":
        heading = plain(typed)
        return cls(next((name for name, pattern in names.items() if re.fullmatch(pattern, heading)), ""), heading)


class Row(NamedTuple):
    line: int
    cells: dict[Column, str]  # only those that are filled

    def get(self, name: str) -> str:
        """The first filled cell of the columns with this name, or an empty string."""
        return next(iter(self.all(name).values()), "")

    def all(self, name: str) -> dict[str, str]:
        """The filled cells of the columns with this name, by heading."""
        return {column.heading: cell for column, cell in self.cells.items() if column.name == name}


class Table:
    """The rows beneath a header.

    `names` gives, for each column that the reader knows, a pattern of the `plain` headings that it may have. The
    header is the row that has all of the `required` ones; "text|title" asks for either. A row that cannot be read is
    left out and noted in `flaws`, where the reader adds its own.
    """

    def __init__(
        self, content: packing.Unpacked, names: Mapping[str, str], required: Sequence[str], language: str | None = None
    ) -> None:
        self.flaws = Flaws()
        self._names = names
        self._unread: dict[Column, None] = {}
        if content.data.startswith(OLD_WORKBOOK):
            raise NewswatchError("it is an old or a locked workbook: save it as CSV or .xlsx")
        if content.suffix == ".xlsx" and content.data.startswith(packing.ZIP):
            sheets = _sheets(content.data)
            chosen, header = self._find_header(sheets, required)
            self._lines = iter(sheets[chosen])
        else:
            lines = list(io.StringIO(text.decode(content.data, text.code_page(language))))
            readings = [_split(lines[: 4 * MAX_ROWS_ABOVE_HEADER], separator, Flaws()) for separator in SEPARATORS]
            chosen, header = self._find_header(readings, required)
            self._lines = _split(lines, SEPARATORS[chosen], self.flaws, first=header[0])
        self._header_line, self._typed = header
        self.columns = [Column.headed(cell, self._names) for cell in self._typed]
        seen = set()
        for column in self.columns:
            if column.name and column in seen:
                raise NewswatchError(f"line {self._header_line}: two columns are headed {column.heading!r}")
            seen.add(column)

    def __iter__(self) -> Iterator[Row]:
        """Once only."""
        for line, cells in self._lines:
            if line <= self._header_line or self._is_layout(cells):
                continue
            if any(cells[len(self.columns) :]):
                self.flaws.add("left out, as it has more cells than the header: quote a cell with a separator", line)
                continue
            filled = {column: cell for column, cell in zip(self.columns, cells, strict=False) if cell}
            self._unread |= {column: None for column in filled if not column.name}
            yield Row(line, filled)

    def note_unread_columns(self) -> None:
        """After the rows, for a reader whose result would be poorer without them. Remarks are not meant to be read."""
        for column in self._unread:
            number = self.columns.index(column)
            if not REMARKS.fullmatch(column.heading):
                self.flaws.add(f"the column {self._typed[number] or number + 1!r} is not read")

    def _find_header(self, readings: Sequence[Iterable[Line]], required: Sequence[str]) -> tuple[int, Line]:
        """Which reading has it. Where a title passes for a header too, the row with more headings wins."""
        needs = [set(need.split("|")) for need in required]
        found = []
        for number, lines in enumerate(readings):
            for line, cells in islice(lines, MAX_ROWS_ABOVE_HEADER):
                columns = [Column.headed(cell, self._names) for cell in cells[:MAX_COLUMNS]]
                names = [column.name for column in columns if column.name]
                if all(need.intersection(names) for need in needs):
                    headings = sum(bool(column.heading) for column in columns)
                    found.append((-len(set(names)), -headings, line, -len(cells), number, cells[:MAX_COLUMNS]))
        if not found:
            wanted = " and ".join("a column " + " or ".join(map(repr, need.split("|"))) for need in required)
            raise NewswatchError(f"no header row found: it needs {wanted}")
        *_, line, _, number, cells = min(found)
        return number, (line, cells)

    def _is_layout(self, cells: list[str]) -> bool:
        """An empty row, a rule, or the header again at the top of a page."""
        if all(map(RULE.fullmatch, cells)):
            return True
        pairs = zip(cells, self.columns, strict=False)
        return len(cells) >= len(self.columns) and all(plain(cell) == column.heading for cell, column in pairs)


def read(path: Path, names: Mapping[str, str], required: Sequence[str], max_bytes: int = text.MAX_BYTES) -> Table:
    return Table(packing.read(path, max_bytes), names, required)


def plain(words: str) -> str:
    """Without case, accents or punctuation, for comparing what two people typed."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", words.casefold()))
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", bare)))


def tidy(cell: str) -> str:
    """Without what cannot be seen. A code that was exported as a number loses its ".0"."""
    cell = unicodedata.normalize("NFC", INVISIBLE.sub("", cell).replace("\xa0", " ").strip())
    return re.sub(r"^(\d+)\.0$", r"\1", cell)


def inert(words: str) -> str:
    """For a cell that we write: on one line, and never a formula that a spreadsheet would run."""
    words = " ".join(INVISIBLE.sub("", words).split())
    return f"'{words}" if words.startswith(("=", "+", "-", "@")) else words


def _split(lines: Sequence[str], separator: str, flaws: Flaws, first: int = 1) -> Iterator[Line]:
    """A quote that is left open would swallow the rows beneath it, so reading starts afresh on the next line."""
    number, reread = first, 0
    while number <= len(lines):
        start = number
        rest = (_unpadded(lines[index], separator) for index in range(start - 1, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield number, [tidy(cell) for cell in cells]
                number = start + reader.line_num
        except csv.Error:
            flaws.add("left out: a quote is left open or stands in the wrong place, or a cell is too long", number)
            reread += start + reader.line_num - number
            if reread > MAX_REREADS * (len(lines) + 1000):
                raise NewswatchError(f"line {number}: too many quotes are left open") from None
            number += 1


def _unpadded(line: str, separator: str) -> str:
    """The csv module refuses spaces after a closing quote."""
    return re.sub(rf'" +(?=[{separator}]|$)', '"', line) if '" ' in line else line


def _sheets(data: bytes) -> list[list[Line]]:
    """The rows of each visible sheet, with formulas as they were last worked out."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it does not know
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [_sheet_lines(sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise NewswatchError(f"the workbook cannot be read: {error}") from error


def _sheet_lines(sheet: Any) -> list[Line]:
    sheet.reset_dimensions()  # some programs state them wrongly
    rows = enumerate(islice(sheet.values, MAX_SHEET_ROWS), 1)
    return [(line, [_cell(value) for value in values[:MAX_COLUMNS]]) for line, values in rows if values]


def _cell(value: object) -> str:
    """A date is written as in ISO 8601."""
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else tidy(str(value))
