"""An HLS subtitle rendition as packets of a transport stream, so that it goes to the tape with the rest."""

import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import av
from av import Packet

from appliance.errors import NewswatchError
from appliance.formats import cues
from appliance.formats.captions import VOICE, Cue
from appliance.formats.flaws import Flaws
from appliance.media.clock import ahead
from appliance.media.playlist import Playlist, PlaylistEntry
from appliance.media.remuxer import TICK
from appliance.media.subtitles.teletext import cue_packet
from appliance.media.subtitles.tracks import MOST_LETTERS

LARGEST_SEGMENT_BYTES = 4 << 20
REMEMBERED_CUES = 50
MOST_WAITING = 10_000
LATE_MS = 30_000  # a cue that comes later than this is dropped

_STAMP = re.compile(r"X-TIMESTAMP-MAP=.*MPEGTS:(\d{1,12})")
_LOCAL = re.compile(r"X-TIMESTAMP-MAP=.*LOCAL:(?:(\d{1,9}):)?(\d\d):(\d\d)\.(\d{3})")


class Rendition:
    def __init__(self, playlist: Playlist, language: str) -> None:
        self.playlist = playlist
        self._container = av.open(io.BytesIO(), "w", "null")  # only a stream in a container can be a template
        self.stream = self._container.add_mux_stream("dvb_teletext")
        self.stream.metadata.update({"language": language} if language else {})
        self._waiting: deque[Cue] = deque(maxlen=MOST_WAITING)  # on the clock of the stamps
        self._seen: deque[Cue] = deque(maxlen=REMEMBERED_CUES)  # a cue is repeated in each segment that it touches

    def keep_up(self, leading: PlaylistEntry, first: float, last: float) -> Iterator[tuple[float, Packet]]:
        """The cues that go with a segment whose stamps run from `first` to `last`. Sound never waits for one."""
        with suppress(NewswatchError, OSError):
            while (entry := self.playlist.peek(0)) and entry.start < leading.end + self.playlist.target_ms / 2:
                self._add(self.playlist.take()[:LARGEST_SEGMENT_BYTES].decode("utf-8-sig", "replace"))
        stamp = first
        while self._waiting and (leading.spliced or ahead(self._waiting[0].start, last) < 0):
            cue = self._waiting.popleft()
            if -LATE_MS < ahead(cue.start, first) < LATE_MS + last - first:
                stamp = max(first + ahead(cue.start, first), stamp + 1)  # a muxer takes only stamps that rise
                packet = Packet(cue_packet(VOICE.sub("", "\n".join(cue.lines))[:MOST_LETTERS], cue.end - cue.start))
                packet.time_base = TICK
                packet.pts = packet.dts = round(90 * stamp)
                yield stamp, packet

    def _add(self, text: str) -> None:
        stamp, local = _STAMP.search(text), _LOCAL.search(text)
        shift = (int(stamp[1]) // 90 if stamp else 0) - (cues.milliseconds(*local.groups()) if local else 0)
        for cue in cues.parse(text.replace("\r", ""), Flaws()):
            cue = cue._replace(start=cue.start + shift, end=cue.end + shift)
            if cue.lines and cue not in self._seen:
                self._seen.append(cue)
                self._waiting.append(cue)
