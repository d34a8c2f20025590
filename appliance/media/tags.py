"""What a media file says of itself: when it was recorded, and the timecode at which it starts."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from appliance.errors import NewswatchError, naming
from appliance.formats import dates
from appliance.media.inputs import Input

DATE_TAGS = ("com.apple.quicktime.creationdate", "date_recorded", "date", "creation_time", "modification_date")
USUAL_FRAME_MS = 40


def recorded(path: Path, zone: tzinfo) -> dates.AirTime | None:
    """A year alone is no date, and nor is the 1904 or 1970 of a clock that was never set."""
    tags = _tags(path)
    if re.fullmatch(r"\d\d\D\d\d\D\d\d", clock := tags.get("creation_time", "")):  # Broadcast WAV has them apart
        tags["date"] = re.sub(r"\D", "-", tags.get("date", "")) + " " + re.sub(r"\D", ":", clock)
    found = []
    for name in DATE_TAGS:
        with suppress(NewswatchError):
            if re.match(r"\d{4}\D?\d\d\D?\d\d", tags.get(name, "")):
                found.append(dates.parse(tags[name], zone))
    return next((one for one in found if one.moment <= datetime.now(UTC)), None)


def timecode(path: Path) -> int | None:
    """In milliseconds, to within a few frames."""
    if not (found := re.fullmatch(r"(\d\d):(\d\d):(\d\d)[:;.](\d\d)", _tags(path).get("timecode", ""))):
        return None
    hours, minutes, seconds, frames = map(int, found.groups())
    return ((hours * 60 + minutes) * 60 + seconds) * 1000 + min(frames * USUAL_FRAME_MS, 999)


def _tags(path: Path) -> dict[str, str]:
    with Input(path) as file, naming(path):
        owners = (*file.container.streams, file.container)
        return {name.lower(): value for owner in owners for name, value in owner.metadata.items()}
