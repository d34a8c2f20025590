"""Tables on a terminal."""

from collections.abc import Sequence

from appliance.formats.words import INVISIBLE


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. Columns that are empty beneath it are left out."""
    cells = [[" ".join(INVISIBLE.sub("", cell).splitlines()) for cell in row] for row in rows]
    columns = [column for column in zip(*cells, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
