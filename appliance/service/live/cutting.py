"""From a channel's tape to pieces, with what it takes to carry on from any of them after a restart."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from appliance.audio import pieces
from appliance.capture.player import Player
from appliance.capture.tape import END_OF_TIME, Gap, Tape, TapeSegment, now
from appliance.errors import NewswatchError
from appliance.media import shots
from appliance.timeline import SAMPLES_A_MS, Audio, Piece, Shot

LONGEST_GAP = 15_000  # a longer one ends a stretch, and with it the story on air
RECORDER_SILENCE = 30_000
PRIMING = 500  # a decoder needs the sound before the first that is wanted
UNREADABLE = "a segment cannot be read"


class State(Struct, frozen=True):
    position: int  # the sound before this has gone into `cutting`
    stretch: int | None = None  # where the unbroken recording began, if one is open
    cutting: pieces.State = field(default_factory=pieces.State)  # less its samples, which are on the tape
    watching: shots.State = field(default_factory=shots.State)
    watched: int = 0


class Cut(Struct, frozen=True):
    pieces: list[Piece]
    shots: list[Shot]
    damage: list[Gap]
    stretch: int
    after: State

    @property
    def final(self) -> bool:
        return self.after.stretch is None


class Cutter:
    def __init__(self, tape: Tape, state: State, end: int | None) -> None:
        self.end = end or END_OF_TIME
        self.wants_shots = True
        self._tape = tape
        self._state = state
        self._upcoming: deque[TapeSegment] = deque()
        self._shots: list[Shot] = []
        self._damage: list[Gap] = []
        resume = state.position if state.cutting.start is None else state.cutting.start
        self._player = Player(resume)
        self._read = resume if state.stretch is None else resume - PRIMING
        self._looked = (0, 0)

    @property
    def exhausted(self) -> bool:
        """Whether it has given all of a bounded interval."""
        return self.end < END_OF_TIME and self._state.stretch is None and not self._next()

    def cuts(self) -> Iterator[Cut]:
        """Whatever the tape now allows. The caller may stop at any point, and ask again later."""
        while segment := self._next():
            if self._state.stretch is not None and segment.start - max(self._read, self._state.position) > LONGEST_GAP:
                yield self._close()
            elif cut := self._play(self._upcoming.popleft()):
                yield cut
        if self._state.stretch is not None and (self.end < END_OF_TIME or self._off_air()):
            yield self._close()

    def _next(self) -> TapeSegment | None:
        if not self._upcoming:
            # The status is one small read, where the tape is several listings.
            look = self._tape.status().end, now() // 5000
            if look != self._looked:
                self._upcoming.extend(
                    s for s, _ in zip(self._tape.scan(self._read, self.end), range(100), strict=False)
                )
                self._looked = (0, 0) if len(self._upcoming) == 100 else look
        return self._upcoming[0] if self._upcoming else None

    def _off_air(self) -> bool:
        status = self._tape.status()
        if status.end > self._read and any(self._tape.scan(self._read)):
            return False
        if status.state == "recording":
            return now() - status.written > RECORDER_SILENCE
        return now() - min(self._read, status.last_byte or self._read) > LONGEST_GAP

    def _play(self, segment: TapeSegment) -> Cut | None:
        if self._state.stretch is None:
            start = max(segment.start, self._state.position)
            self._state, self._player = State(start, start), Player(start)
        self._read = segment.end
        try:
            audio = self._player.play(segment)
        except NewswatchError:
            if segment.end > self._state.position:
                self._damage.append(Gap(segment.start, segment.end, UNREADABLE))
            return None
        self._watch(segment)
        found = self._feed(audio)
        return self._cut(found, self._state) if found else None

    def _watch(self, segment: TapeSegment) -> None:
        if self.wants_shots and self._player.has_picture and segment.end > self._state.watched:
            try:
                watching, seen = shots.scan(self._state.watching, segment.path, segment.start)
            except NewswatchError:
                return  # the words matter more
            self._state = replace(self._state, watching=watching, watched=segment.end)
            self._shots += seen

    def _feed(self, audio: Audio, final: bool = False) -> list[Piece]:
        state, cutting = self._state, self._state.cutting
        if audio.start < state.position:  # after a restart, the sound since the last cut is put back
            cutting = replace(cutting, samples=np.concatenate([cutting.samples, audio.between(0, state.position)]))
        fresh = Audio(state.position, audio.between(state.position, self.end))
        found: list[Piece] = []
        if len(fresh.samples) or final:
            cutting, found = pieces.step(cutting, fresh if len(fresh.samples) else None, final)
        self._state = replace(state, position=fresh.end, cutting=cutting)
        return found

    def _close(self) -> Cut:
        rest = self._player.drain()
        missing = np.zeros(max(self._state.position - rest.end, 0) * SAMPLES_A_MS, np.float32)
        found = self._feed(Audio(rest.start, np.concatenate([rest.samples, missing])), final=True)
        cut = self._cut(found, State(max(self._state.position, min(self._read, self.end))))
        self._state = cut.after
        return cut

    def _cut(self, found: list[Piece], after: State) -> Cut:
        assert self._state.stretch is not None
        light = replace(after, cutting=replace(after.cutting, samples=np.zeros(0, np.float32)))
        cut = Cut(found, self._shots, self._damage, self._state.stretch, light)
        self._shots, self._damage = [], []
        return cut
