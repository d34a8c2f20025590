"""Which track to hear, moment by moment: the best by its labels, unless the speech is on another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum

import numpy as np
from av.stream import Disposition

from appliance.errors import NewswatchError
from appliance.media import headers
from appliance.media.program import Frame, Program
from appliance.media.soundtrack import TWO_PROGRAMMES, Soundtrack, fresh_decoder
from appliance.media.tracks import TAPE_PROVIDER, Track, TrackChoice, named, side_in, standing
from appliance.timeline import RATE

WINDOW_MS = 4000  # tracks are listened to this much at a time
PATIENCE_WINDOWS = 8  # without speech, before a track is left
FIRST_PATIENCE_WINDOWS = 2  # live, where the tape waits for the first choice
RESTING_WINDOWS = 3  # live, speech on the best track is not checked again for this long
COMPARED_WINDOWS, COMPARISON_PERIOD_WINDOWS = 4, 60  # live, the sides of stereo are compared for 16 s in 4 minutes
ABSENT_MS = 3000  # live, a track that is not sent is left this soon, since the tape is timed by it
MOST_HELD_BYTES = 200 << 20  # a studio's picture fills this in seconds, and then the verdict cannot wait
FRAME_BYTES = 500  # what Python and FFmpeg add to each

SILENT_DB = -60
STEADY_DB = 3  # a line-up tone or a hiss varies less than this
DIP_SHARE = 0.2  # between syllables, speech is this often 10 dB below its mean; most music is not

Selected = Iterator[tuple[Frame, Track]]


class Content(IntEnum):
    NOTHING = 0
    SOUND = 1
    SPEECH = 2


class Selector:
    """A file waits for each verdict, so a change of track loses nothing. Live, only the first one is waited for."""

    def __init__(self, choice: TrackChoice, warnings: list[str], live: bool) -> None:
        self._choice, self._warnings, self._live = choice, warnings, live
        self._first: tuple[str, bool] | None = None  # the labels of the track that a number first meant
        self._pid: int | None = None
        self._has_spoken = self._has_judged = False

    def begin(self, program: Program, silence: Track | None = None) -> list[Track]:
        """Ranks a program's tracks. The first program must have the one that was asked for."""
        self._silence = silence
        if silence and not program.tracks:
            self._heard, self._allowed = silence, [silence]
            return self._allowed
        usable = [track for track in program.tracks if track.stream.codec_context]
        if not usable:
            raise NewswatchError("its sound is in a format that cannot be decoded")
        provider = program.service.provider.split()
        if self._choice.track is not None:
            self._allowed = self._named(usable, self._choice.track)
        elif provider[:1] == [TAPE_PROVIDER]:
            self._allowed = [usable[0]._replace(side=side_in(provider))]
        else:
            self._allowed = []
        self._is_fixed = bool(self._allowed)
        self._allowed = sorted(self._allowed or usable, key=self._rank)
        self._spare = sorted(usable, key=self._rank)
        self._heard = self._allowed[0]
        self._first = self._first or (self._heard.language, self._heard.is_accessory)
        self._pid = self._heard.stream.id
        self._warn_of_labels()
        return self._allowed

    def select(self, frames: Iterable[Frame]) -> Selected:
        """Each frame of the program that was begun, with the track that is heard at that point."""
        self._held: list[Frame] = []
        self._window: dict[int, list[Frame]] = defaultdict(list)
        self._window_start = self._held_bytes = self._resting = self._windows = 0
        self._compared: list[Frame] = []
        self._awaited: Track | None = None  # the track to go back to, once it is sent again
        self._forget()
        lengths: dict[int, float] = defaultdict(float)
        unanswered: dict[int, float] = defaultdict(float)  # how much of each other track has come since ours
        is_silent = False
        for frame in frames:
            if frame.length:
                is_silent = self._silence is not None and frame.stream is self._silence.stream
            if is_silent and self._silence:  # there is nothing to choose from
                yield from self._release(len(self._held))
                yield frame, self._silence
                continue
            self._held.append(frame)
            self._held_bytes += frame.packet.size + FRAME_BYTES
            if frame.length:
                index = frame.stream.index
                if not lengths[index]:
                    self._look_for_sides(frame)
                self._window[index].append(frame)
                lengths[index] += frame.length
                unanswered[index] += frame.length
                if self._awaited and frame.stream is self._awaited.stream:
                    yield from self._release(len(self._held) - 1)
                    self._heard, self._awaited = self._awaited, None
                if frame.stream is self._heard.stream:
                    unanswered.clear()
                elif self._live and unanswered[index] > ABSENT_MS:
                    self._awaited = self._awaited or self._heard
                    self._switch(next(t for t in self._spare if t.stream.index in unanswered), "was not sent")
                    unanswered.clear()
                if lengths[index] >= WINDOW_MS:
                    yield from self._judge()
                    lengths.clear()
            if is_full := self._held_bytes > MOST_HELD_BYTES:
                self._give_way()
                self._forget()
            if is_full or not (self._is_waiting or (self._live and unanswered)):
                yield from self._release(len(self._held))
        yield from self._judge(final=True)
        yield from self._release(len(self._held))

    @property
    def _is_waiting(self) -> bool:
        return len(self._allowed) > 1 and not (self._live and self._has_judged)

    def _judge(self, final: bool = False) -> Selected:
        self._resting -= 1
        if len(self._allowed) > 1 and self._resting < 0:
            yield from self._listen(final)
        if self._live:
            self._compare_sides()
        self._window.clear()
        self._window_start = len(self._held)

    def _compare_sides(self) -> None:
        """The warning stands for as long as the sides differ. A file is judged whole, as it is decoded."""
        self._windows = self._windows % COMPARISON_PERIOD_WINDOWS + 1
        if self._windows <= COMPARED_WINDOWS:
            self._compared += self._window.get(self._heard.stream.index, [])
        if self._windows == COMPARED_WINDOWS:
            sound = Soundtrack()
            _decode(self._heard, [frame for frame in self._compared if frame.stream is self._heard.stream], sound)
            self._compared = []
            if sound.has_two_programmes:
                self._warn(TWO_PROGRAMMES)
            elif TWO_PROGRAMMES in self._warnings:
                self._warnings.remove(TWO_PROGRAMMES)

    def _listen(self, final: bool) -> Selected:
        heard, content = self._heard, self._content(self._heard)
        for better in self._allowed[: self._allowed.index(heard)]:
            if self._content(better) == Content.SPEECH:
                yield from self._release(self._window_start)
                self._heard, self._awaited, content = better, None, Content.SPEECH
                break
        if content == Content.SPEECH:
            self._has_spoken = True
            self._resting = RESTING_WINDOWS if self._live and self._heard == self._allowed[0] else 0
        else:
            self._speechless[content] += 1
            self._rivals |= {t for t in self._allowed if t != heard and self._content(t) == Content.SPEECH}
            patience = FIRST_PATIENCE_WINDOWS if self._live and not self._has_judged else PATIENCE_WINDOWS
            if self._speechless.total() < patience and (self._has_spoken or not final):
                return
            self._give_way()
        self._has_judged = True
        self._forget()
        yield from self._release(len(self._held))

    def _give_way(self) -> None:
        """Music gives way only to a track with as good labels. Silence gives way to any."""
        is_dead = self._speechless[Content.NOTHING] > self._speechless[Content.SOUND]
        own = standing(self._heard, self._choice.languages)
        for track in self._allowed:
            if track in self._rivals and (is_dead or standing(track, self._choice.languages) <= own):
                self._switch(track, "had no speech")
                return

    def _switch(self, track: Track, why: str) -> None:
        self._warn(f"track {self._heard} {why} for a time, so track {track} was heard instead")
        self._heard = track

    def _forget(self) -> None:
        self._speechless: Counter[Content] = Counter()
        self._rivals: set[Track] = set()

    def _release(self, count: int) -> Selected:
        released, self._held = self._held[:count], self._held[count:]
        self._window_start = 0
        self._held_bytes = sum(frame.packet.size + FRAME_BYTES for frame in self._held) if self._held else 0
        return ((frame, self._heard) for frame in released)

    def _content(self, track: Track) -> Content:
        """Part of a window is usually enough to find speech in."""
        frames = self._window.get(track.stream.index, [])
        is_speech = content(_decode(track, frames[len(frames) * 2 // 5 :])) == Content.SPEECH
        return Content.SPEECH if is_speech else content(_decode(track, frames))

    def _look_for_sides(self, frame: Frame) -> None:
        for track in self._allowed:
            is_whole = track.stream is frame.stream and not track.side
            if is_whole and headers.is_dual_mono(frame.packet, track.stream.codec_context):
                right = track._replace(side="right")
                if track == self._heard and not self._is_fixed:
                    self._warn(f"track {track} is dual mono: its left side is heard, and track “{right}” is the other")
                if right not in self._allowed and not self._is_fixed:
                    self._allowed.insert(self._allowed.index(track) + 1, right)
                return

    def _named(self, usable: list[Track], wanted: int | str) -> list[Track]:
        fitting = named(usable, wanted)
        if self._first is None and not fitting:
            raise NewswatchError(f"it has no audio track {wanted}, only: {'; '.join(t.describe() for t in usable)}")
        if self._first is not None:  # tracks are added and removed, so a number goes on meaning what it first did
            alike = [track for track in usable if (track.language, track.is_accessory) == self._first]
            same = [track for track in fitting if track in alike]
            side = side_in(str(wanted).casefold().split())
            fitting = same or [track._replace(side=side or track.side) for track in alike] or fitting
        if not fitting:
            self._warn(f"track {wanted} was gone for a time, so another was heard instead")
        return [min(fitting, key=self._rank)] if fitting else []

    def _rank(self, track: Track) -> tuple:
        is_default = Disposition.default in track.stream.disposition
        return standing(track, self._choice.languages), not is_default, track.stream.id != self._pid

    def _warn_of_labels(self) -> None:
        best, languages = self._heard, self._choice.languages
        equals = [track for track in self._allowed if standing(track, languages) == standing(best, languages)]
        if len(equals) > 1 and standing(best, languages)[1] >= len(languages):
            listing = "; ".join(track.describe() for track in equals)
            self._warn(f"no label says which track to hear, so the first with speech is, of: {listing}")

    def _warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.append(text)


def _decode(track: Track, frames: list[Frame], sound: Soundtrack | None = None) -> np.ndarray:
    sound = sound or Soundtrack()
    sound.tune(fresh_decoder(track.stream.codec_context), track.side)
    return np.concatenate([*(part for frame in frames for part in sound.add(0, frame.packet)), *sound.finish()])


def content(samples: np.ndarray) -> Content:
    """A rough verdict on a few seconds, from how their level moves. It only ever compares the tracks of one service."""
    step = RATE // 50
    seconds = len(samples) // RATE
    if not seconds:
        return Content.NOTHING
    power = np.square(samples[: seconds * RATE]).reshape(seconds, -1, step).mean(axis=2) + 1e-10
    quiet, loud = 10 * np.log10(np.percentile(power, [10, 90]))
    if loud < SILENT_DB or loud - quiet < STEADY_DB:
        return Content.NOTHING
    dips = power < 0.1 * power.mean(axis=1, keepdims=True)
    return Content.SPEECH if dips.mean() > DIP_SHARE else Content.SOUND
