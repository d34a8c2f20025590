"""What a channel's archive knows of its story boundaries: editors' splits and merges, and the headline straps."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from appliance import intervals, timeline
from appliance.intervals import Span
from appliance.service.archive import transcripts
from appliance.service.archive.models import Channel, Correction, ScreenText, Sound
from appliance.service.clock import HOUR, MINUTE, SECOND
from appliance.stories import headlines

CONTEXT_MS = 3 * MINUTE  # read on each side of what is labelled
EDGE_MS = 5 * SECOND
STRAP_MS = 20 * MINUTE  # a headline that stays for longer is a banner
MOST_MS = 20 * HOUR  # of the latest labelled programmes


class Stretch(NamedTuple):
    timeline: timeline.Timeline  # without the screen, which would give the straps' labels away
    cuts: list[int]
    known: list[Span]  # there are no other cuts in these


def stretches(channel: Channel) -> Iterator[Stretch]:
    """The latest first."""
    cuts, known = _from_straps(channel)
    edits = Correction.objects.filter(channel=channel, kind=Correction.Kind.BOUNDARIES, undone=None)
    for edit in edits.order_by("id"):  # each overrules the straps and earlier edits
        first, *inner, last = edit.change["edges"]
        cuts = [cut for cut in cuts if not first + EDGE_MS < cut < last - EDGE_MS] + inner
        known.append((first + EDGE_MS, last - EDGE_MS))
    known = intervals.merge((start, end) for start, end in known if start < end)
    labelled = [*known, *((cut, cut) for cut in cuts)]
    room_ms = MOST_MS
    for start, end in reversed(intervals.merge((start - CONTEXT_MS, end + CONTEXT_MS) for start, end in labelled)):
        for until in range(end, start, -HOUR):
            since = max(until - HOUR, start)
            said = transcripts.read(channel, since, until)
            if said.turns:  # the words may have expired
                heard = timeline.Timeline(until, _sounds(channel, since, until), turns=said.turns)
                own = sorted({cut for cut in cuts if said.turns[0].start + EDGE_MS < cut < said.turns[-1].end})
                yield Stretch(heard, own, intervals.within(known, since, until))
                room_ms -= until - since
            if room_ms <= 0:
                return


def _from_straps(channel: Channel) -> tuple[list[int], list[Span]]:
    """No story ends under a headline, and one begins with a headline that shares no word with the last."""
    rows = ScreenText.objects.filter(channel=channel, kind="headline").order_by("-start")[: MOST_MS // (10 * SECOND)]
    straps: Sequence[ScreenText] = [strap for strap in reversed(rows) if strap.duration < STRAP_MS]
    cuts = [
        new.start
        for old, new in pairwise(straps)
        if 0 <= new.start - old.end < 2 * EDGE_MS and headlines.are_unrelated(old.text, new.text)
    ]
    return cuts, [(strap.start + EDGE_MS, strap.end - EDGE_MS) for strap in straps]


def _sounds(channel: Channel, start: int, end: int) -> tuple[timeline.Segment, ...]:
    rows = Sound.during(channel, start, end).values_list("start", "end", "kind", "jingle")
    return tuple(timeline.Segment(since, until, kind, jingle or None) for since, until, kind, jingle in rows)
