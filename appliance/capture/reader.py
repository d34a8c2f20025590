"""A channel's tape as a driver reads it. The same tape gives the same samples, wherever reading is resumed.

A decoder's output depends on where it began: AAC draws noise at random, and frames do not last whole milliseconds.
So decoding begins afresh at fixed places, every REEL_MS of a stretch, and a restart goes back to the last of them.
"""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
from av import Packet
from msgspec.structs import replace

from appliance.capture.player import Player
from appliance.capture.tape import END_OF_TIME, LONGEST_SEGMENT_MS, Tape, TapeSegment, now
from appliance.driver.readers import UNREADABLE, Bookmark, Chunk, Fault, no_sound
from appliance.driver.retry import cause_of
from appliance.errors import NewswatchError
from appliance.media.viewer import Viewer
from appliance.screen import footage
from appliance.screen.footage import Footage
from appliance.timeline import Audio

LONGEST_GAP_MS = 15_000  # a longer one ends a stretch, and with it the story on air
RECORDER_SILENCE_MS = 30_000
REEL_MS = 300_000
MARGIN_MS = LONGEST_GAP_MS + 2 * LONGEST_SEGMENT_MS  # a reel's first segment, and the one before it, lie within this
SUBTITLE_MS = 15_000  # after a restart, so much is decoded again for the subtitle that was being built
LISTED_AT_ONCE = 100


class TapeReader:
    def __init__(self, tape: Tape, end: int | None = None, languages: Sequence[str] = ()) -> None:
        self.viewer = Viewer(languages)
        self._tape = tape
        self._end = end or END_OF_TIME
        self._read = 0  # the end of the last segment taken
        self._upcoming: deque[TapeSegment] = deque()
        self._looked = (0, 0)

    def read(self, bookmark: Bookmark, since: int) -> Generator[Chunk | None, None, None]:
        self._read = bookmark.position
        if bookmark.stretch is not None:
            reel = max(since - bookmark.stretch - MARGIN_MS, 0) // REEL_MS * REEL_MS
            self._read = bookmark.stretch + max(reel - MARGIN_MS, 0)
            bookmark = yield from self._stretch(bookmark, bookmark.stretch)
        while (segment := self._next()) or self._end == END_OF_TIME:
            if segment:
                self._read = start = max(segment.start, bookmark.position)
                bookmark = yield from self._stretch(Bookmark(start, start), start)
            else:
                yield None

    def _stretch(self, bookmark: Bookmark, start: int) -> Generator[Chunk | None, None, Bookmark]:
        player, previous = Player(self._read), None
        self.viewer.begin(bookmark.picture)
        for segment in self._unbroken(bookmark.position):
            if segment is None:
                yield None
                continue
            sound, seen, faults = [no_sound(player.position)], Footage(), []
            if previous and _reel(segment, start) != _reel(previous, start):
                sound.append(player.drain())
                player = Player(player.position)
                with suppress(Exception):
                    sound.append(player.play(previous))  # a decoder needs the sound before the first that is wanted
            previous = segment
            try:
                audio, bookmark, seen = self._play(player, segment, bookmark)
                sound.append(audio)
            except Exception as error:
                if segment.end > bookmark.watched:
                    faults = [Fault(segment.start, segment.end, UNREADABLE, cause_of(error))]
                if not isinstance(error, NewswatchError):  # the sound is kept, and the picture is seen afresh
                    sound.append(player.drain())
                    bookmark = Bookmark(bookmark.position, bookmark.stretch, watched=bookmark.watched)
                    self.viewer.begin(bookmark.picture)
                bookmark = replace(bookmark, watched=max(bookmark.watched, segment.end))
            audio = self._joined(sound)
            bookmark = replace(bookmark, position=max(bookmark.position, audio.end))
            yield Chunk(audio, bookmark, start, seen, tuple(faults))
        audio = self._joined([player.drain()])
        after = Bookmark(min(max(bookmark.position, audio.end, self._read), self._end))
        yield Chunk(audio, after, start, footage.finish(bookmark.text, after.position))
        return after

    def _unbroken(self, position: int) -> Iterator[TapeSegment | None]:
        """The segments up to a long gap, and None while the next is still to come."""
        while True:
            if segment := self._next():
                if segment.start - max(self._read, position) > LONGEST_GAP_MS:
                    return
                self._read = segment.end
                yield self._upcoming.popleft()
            elif self._end < END_OF_TIME or self._off_air():
                return
            else:
                yield None

    def _next(self) -> TapeSegment | None:
        if not self._upcoming:
            # The status is one small read, where the tape is several listings.
            look = self._tape.status().end, now() // 5000
            if look != self._looked:
                self._upcoming.extend(islice(self._tape.scan(self._read, self._end), LISTED_AT_ONCE))
                self._looked = (0, 0) if len(self._upcoming) == LISTED_AT_ONCE else look
        return self._upcoming[0] if self._upcoming else None

    def _off_air(self) -> bool:
        status = self._tape.status()
        if status.end > self._read and any(self._tape.scan(self._read)):
            return False
        if status.state == "recording":
            return now() - status.written > RECORDER_SILENCE_MS
        return now() - min(self._read, status.last_byte or self._read) > LONGEST_GAP_MS

    def _play(self, player: Player, segment: TapeSegment, bookmark: Bookmark) -> tuple[Audio, Bookmark, Footage]:
        viewer, text, seen = self.viewer, bookmark.text, Footage()
        if segment.end <= bookmark.watched:
            is_recent = viewer.wants_text and segment.end > bookmark.watched - SUBTITLE_MS
            return player.play(segment, viewer.subtitles if is_recent else None), bookmark, seen

        def see(decoded: float, shown: float, packet: Packet) -> None:
            nonlocal text, seen
            if events := viewer.see(decoded, shown, packet):
                text, more = footage.step(text, events)
                seen += more

        audio = player.play(segment, see if viewer.is_wanted else None)
        return audio, replace(bookmark, picture=viewer.state, text=text, watched=segment.end), seen

    def _joined(self, sound: list[Audio]) -> Audio:
        whole = Audio(min(sound[0].start, self._end), np.concatenate([audio.samples for audio in sound]))
        return Audio(whole.start, whole.between(whole.start, self._end))


def _reel(segment: TapeSegment, stretch: int) -> int:
    return max(segment.start - stretch, 0) // REEL_MS
