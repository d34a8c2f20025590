"""Kinds of value that settings share, read as people type them."""

import os
import re
import unicodedata
from datetime import time, timedelta
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, ValidationInfo, WithJsonSchema

from appliance import languages

NAME, NAME_RULE = r"\w[\w.+-]{0,49}", "a name has up to 50 letters, digits and . _ + - and no spaces"
SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86_400),
    **dict.fromkeys(("w", "week"), 7 * 86_400),
    **dict.fromkeys(("y", "year"), 365 * 86_400),
}
FOREVER = timedelta(days=365_000)
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# From Monday on, with no accents. Any three letters or more of a name's start will do.
DAY_NAMES = (
    DAYS,
    ("segunda", "terca", "quarta", "quinta", "sexta", "sabado", "domingo"),
    ("2a", "3a", "4a", "5a", "6a"),
    ("lunes", "martes", "miercoles", "jueves", "viernes"),
    ("luns", "martes", "mercores", "xoves", "venres"),
    tuple("月火水木金土日"),
)
DAY_PHRASES = {
    r"daily|every ?day|diari\w+|todos l?os dias|毎日": "mon-sun",
    r"weekdays?|(dias? )?(ut(eis|il)|laborables?|laborais)|平日": "mon-fri",
    r"weekends?|fi[mn]e?s?[ -]de[ -]semana|週末": "sat-sun",
    r"[- ]feiras?\b|曜日?|\.": "",
    r"\b(from|de|and|e|y)\b|[&/、・]": ",",
    r"\s*([-–—~〜]|\b(to|a|ate)\b)\s*": "-",
}


def milliseconds(period: timedelta) -> int:
    return period // timedelta(milliseconds=1)


def _read_period(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    text = str(value).lower().strip()
    if text in ("0", "forever"):
        return FOREVER if text == "forever" else timedelta()
    part = rf"(\d{{1,9}}(?:[.,]\d\d?)?)\s*({'|'.join(sorted(SECONDS, key=len, reverse=True))})s?\s*"
    if "ms" in text or not re.fullmatch(f"(?:{part})+", text):
        raise ValueError("give a number and a unit, such as 90s, 20m, 1h30m, 14d or 2y")
    seconds = sum(float(number.replace(",", ".")) * SECONDS[unit] for number, unit in re.findall(part, text))
    return timedelta(seconds=min(seconds, FOREVER.total_seconds()))


def _write_period(period: timedelta) -> str:
    seconds = round(period.total_seconds())
    unit = next(unit for unit in "dhms" if seconds % SECONDS[unit] == 0)
    return "forever" if period == FOREVER else f"{seconds // SECONDS[unit]}{unit}"


def _read_time(value: object) -> time:
    if isinstance(value, time):
        return value
    match = re.fullmatch(r"(\d\d?)(?:[:h.](\d\d)?(?::(\d\d))?)?\s*(?:([ap])\.?m\.?)?", str(value).lower().strip())
    if not match:
        raise ValueError("give a time of day, such as 20:00")
    hour = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
    return time(hour, int(match[2] or 0), int(match[3] or 0))


def _listed(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _read_days(value: object) -> tuple[str, ...]:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", _listed(value).lower()))
    for phrase, meaning in DAY_PHRASES.items():
        text = re.sub(phrase, meaning, text)
    chosen: set[int] = set()
    for word in re.findall(r"[^,;\s]+", text) or [""]:
        ends = [_weekday(name) for name in word.split("-")]
        if len(ends) > 2:  # seg-qua-sex is a list
            chosen.update(ends)
        else:
            chosen.update((ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1))
    return tuple(DAYS[day][:3] for day in sorted(chosen))


def _weekday(name: str) -> int:
    for names in DAY_NAMES:
        for number, day in enumerate(names):
            if name in (day, f"{day}s") or (len(name) >= 3 and day.startswith(name)):
                return number
    raise ValueError("give days such as [mon, wed], mon-fri, seg-sex, weekends or daily")


def _read_languages(value: object) -> str:
    """With commas between them."""
    codes = languages.codes(_listed(value))
    if codes != ("auto",) and not (0 < len(codes) <= 8 and all(re.fullmatch("[a-z]{2}(-..)?", code) for code in codes)):
        raise ValueError("give a two-letter code such as pt, a list such as [gl, es], or auto")
    return ",".join(codes)


def _check_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("give the name of a time zone, such as Europe/Lisbon") from None
    return name


def _check_label(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]", text):
        raise ValueError("write this on one line, with no tabs or other control characters")
    return text


def locate(path: Path, info: ValidationInfo) -> Path:
    """Relative paths start at the settings file, so that every process finds the same thing."""
    if "\0" in str(path) or len(str(path)) > 1000:
        raise ValueError("this is not a path")
    return ((info.context or {}).get("folder", Path()) / os.path.expanduser(path)).absolute()  # noqa: PTH111 - never raises


TEXT = WithJsonSchema({"type": "string"})
Period = Annotated[timedelta, BeforeValidator(_read_period), PlainSerializer(_write_period, when_used="json"), TEXT]
TimeOfDay = Annotated[time, BeforeValidator(_read_time), TEXT]
Days = Annotated[tuple[str, ...], BeforeValidator(_read_days, json_schema_input_type=str | list[str])]
Languages = Annotated[str, BeforeValidator(_read_languages, json_schema_input_type=str | list[str])]
Zone = Annotated[str, AfterValidator(_check_zone)]
LocalPath = Annotated[Path, AfterValidator(locate)]
Name = Annotated[str, Field(pattern=f"^{NAME}$")]
Label = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_check_label)]
