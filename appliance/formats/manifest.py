"""A manifest: the table that says which file aired when, and on which channel."""

import re
from collections.abc import Sequence
from datetime import time, tzinfo
from pathlib import Path
from typing import NamedTuple

from appliance.errors import NewswatchError, naming
from appliance.formats import dates, tables
from appliance.formats.flaws import Flaws

LONGEST_ID_LETTERS = 100
HEADINGS = {
    "path": r"(file ?|media )?path|file( ?name)?|media( file)?|(nome do )?(ficheiro|arquivo)|caminho|archivo|ruta",
    "channel": r"channel( name)?|canal|canle|station",
    "aired": r"aired( at| on)?|air ?date( time)?|(tx |broadcast )?date( ?time)?|emitido( em)?|emis+[aio]+n?"
    r"|(data|fecha)( [ey])?( hora)?( de emis+[aio]+n?)?",
    "time": r"(air ?|start |tx |broadcast )?time|start|hora( de (emis+[aio]+n?|inicio))?|inicio",
    "title": r"(program(me)? )?title|program(me|a)?|titulo",
    "id": r"(house ?|asset |media |material )?id|house (number|no)|identificador|cota|codigo|referencia",
    "subtitles": r"subtitles?( file| path)?|captions|legendas?|subtitulos",
}
ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
FRACTION_OF_A_DAY = re.compile(r"0[.,]\d{3,}")


class Entry(NamedTuple):
    line: int
    path: str
    channel: str
    aired: dates.AirTime | None
    title: str
    house_id: str
    subtitles: str


def read(path: Path, zone: tzinfo, order: dates.Order | None = None) -> tuple[list[Entry], Flaws]:
    """The rows that can be read, and what is wrong with the others."""
    with naming(path):
        table = tables.read(path, HEADINGS, ["path"])
        rows = _one_column_each(list(table))
        if not rows and not table.flaws:
            raise NewswatchError("it lists no files")
        _check_headings(table, rows)
        order = order or _order(rows)
    entries = []
    for row in rows:
        try:
            entries.append(_entry(row, zone, order))
        except NewswatchError as error:
            table.flaws.add(str(error), row.line)
    flaws, table.flaws = table.flaws, Flaws()  # an asset manager's export has many more columns, which do no harm
    table.note_unread_columns()
    table.flaws.warn(path)
    return entries, flaws


def _one_column_each(rows: list[tables.Row]) -> list[tables.Row]:
    """An asset manager exports several dates and ids. The column under our own heading wins, or there is no telling."""
    filled = dict.fromkeys(column for row in rows for column in row.cells)
    passed_over: set[tables.Column] = set()
    for name in HEADINGS:
        rivals = [column for column in filled if column.name == name]
        best = [column for column in rivals if column.heading == "house id"]
        best = best or [column for column in rivals if column.heading == name] or rivals
        if len(best) > 1 and name != "title":
            either = " and ".join(repr(column.heading) for column in best)
            raise NewswatchError(f"the columns {either} could each be {name!r}: head the right one so")
        passed_over.update(set(rivals) - set(best))
    return [
        tables.Row(line, {column: cell for column, cell in cells.items() if column not in passed_over})
        for line, cells in rows
    ]


def _check_headings(table: tables.Table, rows: Sequence[tables.Row]) -> None:
    """Or the files would be dated in some other way, unnoticed."""
    if rows and not any(column.name in ("aired", "time") for column in table.columns):
        for column, cell in rows[0].cells.items():
            if not column.name and dates.days_in(cell):
                raise NewswatchError(f"no column is headed 'aired': if {column.heading!r} is that, rename it")


def _order(rows: Sequence[tables.Row]) -> dates.Order | None:
    """One day over 12 settles it for the whole column."""
    lines = {order: row.line for row in reversed(rows) for order in dates.order_of([row.get("aired")])}
    if len(lines) > 1:
        raise NewswatchError(f"line {lines['dmy']} has the day first, and line {lines['mdy']} the month")
    return next(iter(lines), None)


def _entry(row: tables.Row, zone: tzinfo, order: dates.Order | None) -> Entry:
    if not row.get("path"):
        raise NewswatchError("it has no path")
    house_id = " ".join(row.get("id").split())
    if ROUNDED_NUMBER.fullmatch(house_id):
        raise NewswatchError(f"the id {house_id} was rounded by a spreadsheet: format that column as text")
    if len(house_id) > LONGEST_ID_LETTERS:
        raise NewswatchError(f"an id has up to {LONGEST_ID_LETTERS} characters")
    title = " ".join(row.get("title").split())
    aired = _aired(row.get("aired"), row.get("time"), zone, order)
    return Entry(row.line, row.get("path"), row.get("channel"), aired, title, house_id, row.get("subtitles"))


def _aired(day: str, clock: str, zone: tzinfo, order: dates.Order | None) -> dates.AirTime | None:
    """The time of day may have a column of its own."""
    if not (day and clock):
        return dates.parse(day or clock, zone, order) if day or clock else None
    if FRACTION_OF_A_DAY.fullmatch(clock):
        seconds = round(float(clock.replace(",", ".")) * 86400)
        clock = f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    dated = dates.parse(day, zone, order)
    return dated if dated.moment.time() != time() else dates.parse(f"{dated.moment:%Y-%m-%d} {clock}", zone)
