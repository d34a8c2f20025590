"""What a check says."""

import traceback
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from appliance.config import Settings
from appliance.errors import NewswatchError


class Diagnosis(NamedTuple):
    level: Literal["ok", "warn", "FAIL"]
    text: str
    advice: str = ""


Check = Callable[[Settings], Iterator[Diagnosis]]


def good(text: str) -> Diagnosis:
    return Diagnosis("ok", text)


def doubt(text: str, advice: str) -> Diagnosis:
    return Diagnosis("warn", text, advice)


def fault(text: str, advice: str) -> Diagnosis:
    return Diagnosis("FAIL", text, advice)


def examine(check: Check, host: Settings) -> Iterator[Diagnosis]:
    """One check's failure is a finding like any other, and the rest still run."""
    try:
        yield from check(host)
    except (NewswatchError, OSError) as error:
        yield fault(str(error), "Put that right, and run this again.")
    except Exception:
        yield fault(f"the check itself failed:\n{traceback.format_exc()}", "Report this, with the lines above.")
