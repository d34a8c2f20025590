"""Air times as people, spreadsheets and file names write them. What could mean two things is refused."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from pathlib import PurePath
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from appliance.errors import NewswatchError

Order = Literal["dmy", "mdy"]

FIRST_YEAR, LAST_YEAR = 1971, 2199
LONGEST_LETTERS = 100
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_MONTHS = (
    "january janeiro enero xaneiro",
    "february fevereiro febrero febreiro",
    "march marco marzo",
    "april abril",
    "may maio mayo",
    "june junho junio xuno",
    "july julho julio xullo",
    "august agosto",
    "september setembro septiembre sept",
    "october outubro octubre",
    "november novembro noviembre",
    "december dezembro diciembre decembro",
)
MONTHS = {name[:cut]: n for n, names in enumerate(_MONTHS, 1) for name in names.split() for cut in (3, None)}
MONTH = "|".join(sorted(MONTHS, key=len, reverse=True))
ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "jst": 9}

_TO = r"(?:[ ,./_-]{0,2}| del? | of )"
NUMERIC = re.compile(r"(?P<d>\d\d?)(?P<mark>[/._ -])(?P<m>\d\d?)(?P=mark)(?P<y>\d{4}|\d\d)(?!\d)")
DAYS = (
    re.compile(r"(?P<y>\d{4})[/._ 年-](?P<m>\d\d?)[/._ 月-](?P<d>\d\d?)(?!\d)日?"),
    re.compile(r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)(?=(?:\d{4}|\d{6})?(?!\d))"),
    re.compile(rf"(?P<y>\d{{4}}){_TO}(?P<m>{MONTH}){_TO}(?P<d>\d\d?)(?!\d)"),
    re.compile(rf"(?P<d>\d\d?)(?:st|nd|rd|th|\.?o)?{_TO}(?P<m>{MONTH})\.?{_TO}(?P<y>\d{{4}}|\d\d)(?![\d:])"),
    re.compile(rf"(?P<m>{MONTH}){_TO}(?P<d>\d\d?)(?:st|nd|rd|th)?[ ,./_-]{{1,2}}(?P<y>\d{{4}})(?!\d)"),
    NUMERIC,
)
WEEKDAY = re.compile(r"[a-z-]{3,13}\.?,? ")
CLOCK = re.compile(
    r"(?:\(\w\))?[ ,t_-]*(?:(?:at|as|a las|pelas) )?"
    r"(?:(?P<H>\d\d?)(?: ?[:h.時] ?|(?=\d\d)| ?(?=[ap]\.? ?m))(?P<M>\d\d)?"
    r"(?:[:m.分]?(?P<S>\d\d)(?:[.,](?P<fraction>\d{1,9})|[:;]\d\d)?)?(?:min|[hms分秒])?"  # frames are left out
    r" ?(?:(?P<half>[ap])\.? ?m\.?)?)?"
    r" ?(?P<zone>[a-z]{1,4})? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)
SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
NAMED_ZONE = re.compile(r"[ \[(]([A-Z][a-z]+/[A-Z][\w/-]+)[\])]?$")
DIRECTIVES = {
    "%Y": r"(?P<y>\d{4})",
    "%y": r"(?P<y>\d\d)",
    "%m": r"(?P<m>\d\d?)",
    "%b": f"(?P<m>{MONTH})",
    "%B": f"(?P<m>{MONTH})",
    "%d": r"(?P<d>\d\d?)",
    "%H": r"(?P<H>\d\d?)",
    "%M": r"(?P<M>\d\d)",
    "%S": r"(?P<S>\d\d)",
    "*": "[^/]*?",
}


class AirTime(NamedTuple):
    moment: datetime  # with its zone
    is_day: bool = False  # no time of day was given


def parse(typed: str, zone: tzinfo, order: Order | None = None) -> AirTime:
    """In `zone`, unless it names its own. `order` says how to read 01/03/1998."""
    try:
        return _parse(typed[:LONGEST_LETTERS].strip(" '"), zone, order)
    except (ValueError, OverflowError, ZoneInfoNotFoundError):
        raise NewswatchError(f"{typed[:LONGEST_LETTERS]!r} is not a time such as '2026-03-01 20:00'") from None


def order_of(texts: Iterable[str]) -> set[Order]:
    """The orders of day and month that these dates prove, by a day over 12."""
    found = [numeric for text in texts if (numeric := NUMERIC.match(_without_weekday(_bare(text))))]
    return {"dmy" if int(one["d"]) > 12 else "mdy" for one in found if (int(one["d"]) > 12) != (int(one["m"]) > 12)}


def days_in(name: str) -> set[date]:
    """Each reading of the date that a name plainly holds: one with the whole of its year."""
    days = set()
    for pattern in (*DAYS, re.compile(r"(?P<d>\d\d)(?P<m>\d\d)(?P<y>(?:19|20)\d\d)(?!\d)")):
        for found in re.finditer(rf"(?<!\d)(?={pattern.pattern})", _bare(name)):
            year, month, day = found["y"], found["m"], found["d"]
            may_swap = month.isdigit() and found.start("y") > found.start("d")
            for first, second in [(month, day), (day, month)][: 1 + may_swap]:
                with suppress(ValueError):
                    days.add(date(int(year), MONTHS.get(first) or int(first), int(second)))
    return {day for day in days if 1930 <= day.year <= date.today().year + 1}


class NamePattern:
    """Where the names of files hold their air time, as in `%Y-%m-%d_%H%M`. It may take in folders."""

    def __init__(self, text: str) -> None:
        self.text = text
        pieces = re.split(r"(%.|\*)", text.strip("*"))
        if unknown := [piece for piece in pieces[1::2] if piece not in DIRECTIVES]:
            raise NewswatchError(f"a pattern cannot hold {unknown[0]}, only {' '.join(DIRECTIVES)}")
        source = "".join(DIRECTIVES[piece] if n % 2 else re.escape(_bare(piece)) for n, piece in enumerate(pieces))
        if re.search("%[YymdHMS]%[YymdHMS]", text):  # numbers that touch can be told apart only if they are padded
            source = source.replace(r"\d\d?", r"\d\d")
        try:
            self._search = re.compile(rf"(?<!\d){source}(?!\d)[^/]*$").search
            is_whole = {"y", "m", "d"} <= re.compile(source).groupindex.keys()
        except re.error:
            is_whole = False
        if not is_whole:
            raise NewswatchError("a pattern needs the year, the month and the day once each, as in %Y-%m-%d_%H%M")

    def read(self, path: PurePath, zone: tzinfo) -> AirTime | None:
        if not (found := self._search(_bare(str(path)))):
            return None
        fields = found.groupdict()
        try:
            clock = time(*(int(fields.get(name) or 0) for name in "HMS"))  # type: ignore[arg-type]
            return _placed(datetime.combine(_day(fields), clock), zone, is_day="H" not in fields)
        except ValueError:
            raise NewswatchError(f"by the pattern, its name holds no real time: {found[0]!r}") from None


def _parse(typed: str, zone: tzinfo, order: Order | None) -> AirTime:
    if named := NAMED_ZONE.search(typed):
        typed, zone = typed[: named.start()], ZoneInfo(named[1])
    text = _without_weekday(" ".join(_bare(typed).split()))
    if SERIAL.fullmatch(text):  # a cell that has lost its format
        seconds = round(float(text.replace(",", ".")) * 86400)
        return _placed(SPREADSHEET_EPOCH + timedelta(seconds=seconds), zone, is_day=text.isdigit())
    found = next(filter(None, (pattern.match(text) for pattern in DAYS)), None)
    clock = found and CLOCK.fullmatch(text, found.end())
    if not (found and clock):
        raise ValueError
    fields = found.groupdict()
    if found.re is NUMERIC and _is_month_first(found, order):
        fields["d"], fields["m"] = fields["m"], fields["d"]
    if clock["zone"] or clock["sign"]:
        zone = _offset(clock)
    return _placed(datetime.combine(_day(fields), time()) + _since_midnight(clock), zone, is_day=not clock["H"])


def _is_month_first(found: re.Match[str], order: Order | None) -> bool:
    first, second = int(found["d"]), int(found["m"])
    if order:
        return order == "mdy"
    if first == second or max(first, second) > 12 or found["mark"] == ".":  # dots go only with the day first
        return second > 12
    raise NewswatchError(f"{found[0]!r} may have the day or the month first: put the year first, or use ingest --dates")


def _day(fields: dict[str, str]) -> date:
    year = int(fields["y"])
    if len(fields["y"]) == 2:
        year += 2000 if 2000 + year <= date.today().year else 1900
    return date(year, MONTHS.get(fields["m"]) or int(fields["m"]), int(fields["d"]))


def _since_midnight(clock: re.Match[str]) -> timedelta:
    """Schedules count on past midnight: 25:30 is half past one of the next day."""
    hour, minute, second = (int(clock[name] or 0) for name in "HMS")
    if hour > (12 if clock["half"] else 29) or max(minute, second) > 59:
        raise ValueError
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    return timedelta(hours=hour, minutes=minute, seconds=second + float(f"0.{clock['fraction'] or 0}"))


def _offset(clock: re.Match[str]) -> tzinfo:
    if (clock["zone"] or "z") not in ZONE_HOURS or int(clock["hours"] or 0) > 14:
        raise ValueError
    ahead = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    return timezone(timedelta(hours=ZONE_HOURS[clock["zone"] or "z"]) + (-ahead if clock["sign"] == "-" else ahead))


def _placed(local: datetime, zone: tzinfo, is_day: bool) -> AirTime:
    if not FIRST_YEAR <= local.year <= LAST_YEAR:
        raise NewswatchError(f"{local:%Y-%m-%d} is out of reach: the archive holds what aired from {FIRST_YEAR} on")
    moment, again = local.replace(tzinfo=zone), local.replace(tzinfo=zone, fold=1)
    if moment.utcoffset() != again.utcoffset() and not is_day:
        said = f"{local:%Y-%m-%d %H:%M}"
        if moment.astimezone(UTC).astimezone(zone).replace(tzinfo=None) != local:
            raise NewswatchError(f"there was no {said} in {zone}, as the clocks went forward")
        raise NewswatchError(f"{said} came twice in {zone}, as the clocks went back: add {moment:%z} or {again:%z}")
    return AirTime(moment, is_day)


def _without_weekday(text: str) -> str:
    weekday = WEEKDAY.match(text)
    return text[weekday.end() :] if weekday and any(day.match(text, weekday.end()) for day in DAYS) else text


def _bare(text: str) -> str:
    """In lower case, with no accents, and with plain digits and dashes."""
    return re.sub(
        "[\u2010-\u2015\u2212]", "-", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))
    )
