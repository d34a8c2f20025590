"""Single turns that editors have confirmed, or given to somebody else, whatever voice the machine heard there."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import attrgetter

from appliance.service.archive.models import Correction

SLACK_MS = 300  # processing again moves a turn's edges a little, which must leave no sliver under the old name
FIELDS = ("name", "gender")

Said = dict[str, str]  # either or both of FIELDS


class Attributions:
    """Those of one channel."""

    def __init__(self, corrections: Iterable[Correction]) -> None:
        self.rows = sorted((one for one in corrections if one.kind == Correction.Kind.TURN), key=attrgetter("start"))
        self._longest = max((one.duration for one in self.rows), default=0)

    def cut(self, start: int, end: int) -> Iterator[tuple[int, int, Said]]:
        """A turn in parts, each with what editors have said of it. Mostly it is one part, with nothing."""
        first, last = (bisect_left(self.rows, at, key=attrgetter("start")) for at in (start - self._longest, end))
        near = sorted(self.rows[first:last], key=attrgetter("pk"))
        inner = {edge for one in near for edge in (one.start, one.end) if start + SLACK_MS <= edge <= end - SLACK_MS}
        for since, until in pairwise([start, *sorted(inner), end]):
            changes = [one.change for one in near if one.covers((since + until) // 2)]
            yield since, until, {field: change[field] for change in changes for field in FIELDS if field in change}
