"""What aired on a channel in an interval, as files to hand over: see FILES."""

import functools
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from appliance.capture.tape import Gap, Tape
from appliance.intervals import Span, length, overlap, spans_of
from appliance.service import clock, spreadsheets
from appliance.service.archive.models import MediaFile
from appliance.service.archive.permissions import Visitor
from appliance.service.channels import causes
from appliance.service.publishing import media
from appliance.service.setup import host

LONGEST_MS = 6 * clock.HOUR
CHUNK_BYTES = 1 << 20
FILES = {
    "media": _("MP4 with a clock"),
    "original": _("Original stream"),
    "transcript": _("Transcript (plain text)"),
    "gaps": _("Gaps (CSV)"),
    "checksums": _("Checksums (SHA-256)"),
}
SUFFIXES = {"media": ".mp4", "transcript": ".txt", "gaps": "-gaps.csv", "checksums": ".sha256"}


class Export:
    def __init__(self, visitor: Visitor, start: int, end: int) -> None:
        """It ends at the live edge, if that comes first."""
        self.visitor, self.channel = visitor, visitor.channel
        self._tape = Tape(host().data, self.channel.name)
        if not 0 < end - start <= LONGEST_MS:
            raise ValidationError(_("A recording can last up to 6 hours. Ask for it in parts."))
        self.start, self.end = start, min(end, max(media.live_edge(self.channel), self._tape.status().end))
        self._missing = media.gaps(self.channel, self.start, self.end)
        if length(self._missing) >= self.end - self.start:
            raise ValidationError(_("Nothing was recorded between those times, or it is no longer kept."))
        self.withdrawn = visitor.hidden(self.start, self.end)

    @functools.cached_property
    def gaps(self) -> list[Gap]:
        noted, status = self._tape.gaps(self.start, self.end), self._tape.status()

        def reason(start: int, end: int) -> str:
            stored = [gap.reason for gap in noted if overlap(gap, start, end)]
            stored = stored or ([status.reason] if status.reason and end > status.end else [])
            told = dict.fromkeys(causes.of_gap(one, self.visitor.recipient) for one in stored)
            return "; ".join(told) or gettext("not recorded, or no longer kept")

        return [Gap(*span, reason(*span)) for span in self._missing]

    @property
    def original_span(self) -> Span | None:
        """The original is whole segments or a whole file, so it reaches beyond the interval."""
        spans = [span for _path, span in self._originals]
        return (spans[0][0], spans[-1][1]) if spans else None

    @property
    def original_bytes(self) -> int:
        return sum(path.stat().st_size for path, _span in self._originals)

    @property
    def urls(self) -> dict[str, str]:
        names = [name for name in FILES if name != "original" or self._originals]
        return {name: reverse("recording", args=[self.channel.name, self.start, self.end, name]) for name in names}

    def filename(self, name: str) -> str:
        stem = f"{self.channel.name}-{clock.local(self.start):%Y%m%d-%H%M%S}-{clock.local(self.end):%H%M%S}"
        return stem + (SUFFIXES.get(name) or f"-original{self._originals[0][0].suffix}")

    def media(self) -> Path:
        return media.with_clock(self.channel, self.start, self.end, self.withdrawn)

    def original(self) -> Iterator[bytes]:
        return _chunks(path for path, _span in self._originals)

    def transcript(self) -> str:
        said = self.visitor.said(self.start, self.end)
        names = {speaker.id: f"{speaker.name}: " for speaker in said.speakers if speaker.name}
        lines = [(turn.start, names.get(turn.speaker or "", "") + turn.text) for turn in said.turns]
        lines += [(gap.start, f"({gettext('Not recorded')} → {_time(gap.end)})") for gap in self.gaps]
        lines += [(start, f"({gettext('Withdrawn')} → {_time(end)})") for start, end in self.withdrawn]
        return "".join(f"[{_time(instant)}] {text}\n" for instant, text in sorted(lines))

    def gaps_table(self) -> str:
        rows = [(_time(gap.start), _time(gap.end), (gap.end - gap.start) / 1000, gap.reason) for gap in self.gaps]
        return spreadsheets.text(["start", "end", "seconds", "reason"], rows)

    def checksums(self) -> str:
        """Of the other files, as `sha256sum -c` reads them."""
        contents: dict[str, Iterable[bytes]] = {
            "media": _chunks([self.media()]),
            "original": self.original(),
            "transcript": [self.transcript().encode()],
            "gaps": [self.gaps_table().encode()],
        }
        return "".join(f"{_sha256(contents[name])}  {self.filename(name)}\n" for name in self.urls if name in contents)

    @functools.cached_property
    def _originals(self) -> list[tuple[Path, Span]]:
        """Empty if they do not make one file, or hold anything that is hidden from the visitor."""
        files = MediaFile.playing(self.channel, self.start, self.end)
        segments = self._tape.segments(self.start, self.end)
        paths = [*(file.location for file in files), *(segment.path for segment in segments)]
        spans = spans_of([*files, *segments])
        if not paths or (files and len(paths) > 1) or self.visitor.hidden(spans[0][0], spans[-1][1]):
            return []
        return list(zip(paths, spans, strict=True))


def _time(instant: int) -> str:
    return clock.local(instant).isoformat(timespec="seconds")


def _chunks(paths: Iterable[Path]) -> Iterator[bytes]:
    for path in paths:
        with path.open("rb") as file:
            yield from iter(functools.partial(file.read, CHUNK_BYTES), b"")


def _sha256(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()
