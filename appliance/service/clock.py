"""Channel time, in milliseconds since the Unix epoch, and the reader's calendar."""

import ctypes
from datetime import UTC, date, datetime, time, timedelta

from django.utils import timezone

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
EPOCH = datetime.fromtimestamp(0, UTC)
FIRST_DAY, LAST_DAY = date(1900, 1, 1), date(2200, 1, 1)
UNSYNCHRONISED = 5  # the kernel's TIME_ERROR


def now() -> int:
    return instant(timezone.now())


def is_synchronised() -> bool:
    """Whether the kernel says that NTP is keeping the clock right."""
    return ctypes.CDLL(None).ntp_gettime(ctypes.create_string_buffer(256)) not in (UNSYNCHRONISED, -1)


def instant(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(milliseconds=1)


def local(instant: int) -> datetime:
    """An instant in the reader's zone."""
    return timezone.localtime(EPOCH + timedelta(milliseconds=instant))


def length(duration: int) -> str:
    """As a player shows it."""
    minutes, seconds = divmod(round(duration / 1000), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def day(when: date) -> tuple[int, int]:
    """When a day starts and ends in the reader's zone."""
    start = datetime.combine(min(max(when, FIRST_DAY), LAST_DAY), time(), timezone.get_current_timezone())
    return instant(start), instant(start + timedelta(days=1))
