"""The timeline under a player, and of a channel's day: lanes of blocks over an interval of channel time."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from django.utils.translation import gettext as _

from appliance import intervals
from appliance.intervals import Span
from appliance.service.archive.models import Programme, Sound, Story
from appliance.service.archive.permissions import Visitor
from appliance.service.clock import MINUTE, now
from appliance.service.publishing import media
from appliance.service.scheduler import status
from appliance.service.setup import host
from appliance.timeline import Timeline

WIDTH = 10_000  # of the drawing, in its own units
NARROWEST = 40  # so that a word or a short gap shows
COLOURS = 4  # of speakers, in strip.css


class Block(NamedTuple):
    start: int
    end: int
    kind: str
    label: str


class Strip:
    def __init__(self, visitor: Visitor, start: int, end: int) -> None:
        self.channel, self.start, self.end = visitor.channel, start, max(end, start + 1)
        self.lanes: list[tuple[str, list[tuple[int, int, Block]]]] = []  # each block with its x and width
        self._recipient = visitor.recipient
        self._hidden = visitor.hidden(start, end)
        self._shown = intervals.gaps(self._hidden, start, end)

    @property
    def ticks(self) -> list[int]:
        return [self.start + (self.end - self.start) * quarter // 4 for quarter in range(5)]

    @property
    def is_short(self) -> bool:
        """Whether its ticks need seconds."""
        return self.end - self.start < 20 * MINUTE

    def programmes(self) -> "Strip":
        rows = Programme.during(self.channel, self.start, self.end)
        return self._add(_("Programmes"), (Block(row.start, row.end, "programme", row.title) for row in rows))

    def stories(self) -> "Strip":
        rows = Story.during(self.channel, self.start, self.end).values_list("start", "end", "kind", "title")
        blocks = [
            *self._visible(map(Block._make, rows)),
            *(Block(*s, "withdrawn", _("Withdrawn")) for s in self._hidden),
        ]
        return self._add(_("Stories"), blocks)

    def speakers(self, said: Timeline) -> "Strip":
        speakers = {speaker.id: (number, speaker.name) for number, speaker in enumerate(said.speakers, 1)}
        blocks = []
        for speaker, group in groupby(said.turns, key=lambda turn: turn.speaker):
            if speaker in speakers:
                number, name = speakers[speaker]
                kind, label = f"voice{number % COLOURS}", name or f"{_('Voice')} {number}"
                blocks += [Block(*span, kind, label) for span in intervals.merge(intervals.spans_of(group))]
        return self._add(_("Speakers"), blocks)

    def sounds(self) -> "Strip":
        labels = {"speech": _("Speech"), "music": _("Music"), "jingle": _("Jingle"), "noise": _("Noise")}
        rows = (
            Sound.during(self.channel, self.start, self.end).filter(kind__in=labels).values_list("start", "end", "kind")
        )
        return self._add(_("Sound"), self._visible(Block(start, end, kind, labels[kind]) for start, end, kind in rows))

    def hits(self, spans: Iterable[Span]) -> "Strip":
        return self._add(_("Mentions"), self._visible(Block(*span, "hit", _("Mentions")) for span in spans))

    def alerts(self) -> "Strip":
        """The mentions that the visitor was alerted to."""
        rows = self._recipient.alerts.filter(channel=self.channel, instant__range=(self.start, self.end))
        return self.hits(intervals.spans_of(mention for alert in rows for mention in alert.mentions))

    def gaps(self) -> "Strip":
        """What should have been recorded stands out from the time between programmes or files."""
        end = min(self.end, media.live_edge(self.channel))
        missing = media.gaps(self.channel, self.start, end) if end > self.start else []
        lost = status.gaps(host(), self.channel.name, self.start, end, now()) if missing else []
        blocks = [Block(*span, "gap", _("Not recorded")) for span in missing]
        blocks += [Block(gap.start, gap.end, "loss", _("Not recorded")) for gap in lost]
        return self._add(_("Gaps"), blocks)

    def _visible(self, blocks: Iterable[Block]) -> list[Block]:
        return [Block(*span, b.kind, b.label) for b in blocks for span in intervals.within(self._shown, b.start, b.end)]

    def _add(self, name: str, blocks: Iterable[Block]) -> "Strip":
        """An empty lane is left out."""
        placed = []
        for block in blocks:
            for start, end in intervals.within([(block.start, block.end)], self.start, self.end):
                left, right = (WIDTH * (edge - self.start) // (self.end - self.start) for edge in (start, end))
                placed.append((left, max(right - left, NARROWEST), block._replace(start=start, end=end)))
        if placed:
            self.lanes.append((name, placed))
        return self
