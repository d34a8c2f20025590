"""A recording as the pipeline hears and sees it: 16 kHz mono sound from time 0, and shot changes."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Self

import av
import numpy as np

from appliance.errors import NewswatchError
from appliance.media.clock import LONGEST_LOSS_MS
from appliance.media.demuxer import TimedPacket
from appliance.media.inputs import Input
from appliance.media.soundtrack import TWO_PROGRAMMES, Soundtrack
from appliance.media.tracks import TrackChoice
from appliance.media.viewer import Seen, Viewer
from appliance.timeline import SAMPLES_A_MS, Audio, Floats, Shot

LONGEST_MS = 7 * 24 * 3_600_000  # a few stamps in a tiny file could otherwise stand for years of silence
LONGEST_SAMPLE_MS = 15 * 60_000
PATIENCE_MS = 15_000  # sound waits this long for the picture's next key frame
NOTICEABLE_MS = 2000  # of missing sound
MOST_HOLES_TOLD = 5


def sample(path: Path) -> Audio:
    """All the sound of a short recording, such as a jingle or a voice."""
    parts = [np.zeros(0, np.float32)]
    with Recording(path) as recording:
        for audio in recording.read():
            assert isinstance(audio, Audio)
            if audio.end > LONGEST_SAMPLE_MS:
                raise NewswatchError(f"{path}: a sample may last up to {LONGEST_SAMPLE_MS // 60_000} minutes")
            parts.append(audio.samples)
    return Audio(0, np.concatenate(parts))


class Recording:
    def __init__(
        self,
        path: Path,
        service: int | str | None = None,
        track: int | str | None = None,
        languages: Sequence[str] = (),
    ) -> None:
        self.path = Path(path)
        self.warnings: list[str] = []  # once it is read: doubtful choices, and what the file itself lacks
        self.dropped: list[str] = []  # and sound that is in the file but was not heard
        with ExitStack() as stack:
            self._input = stack.enter_context(Input(self.path))
            self._demuxer = self._input.demux(TrackChoice(service, track, languages))
            self._open = stack.pop_all()
        self.has_picture = self._demuxer.program.picture is not None
        self._end = 0
        self._odd = np.zeros(0, np.float32)  # samples short of a whole millisecond
        self._holes: list[str] = []
        self._hole_count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._open.close()

    @cached_property
    def duration(self) -> int | None:
        """Only an estimate: the clock may jump."""
        stated = self._input.stated_ms
        return stated if 0 < stated < LONGEST_MS else None

    def length(self, limit_ms: int) -> int:
        """Where the sound ends, or any instant past the limit. Call it in place of `read`."""
        end = 0.0
        if self._demuxer.program.states_its_length and self._input.stated_ms > limit_ms:
            return limit_ms + 1
        for placed in self._input.packets(self._demuxer, picture=False):
            end = max(end, placed.position + placed.length)
            if end > limit_ms:
                break
        return math.ceil(end)

    def read(self, shots: bool = False) -> Iterator[Audio | Shot]:
        """Contiguous sound. A shot comes before the sound that follows it. Call it once."""
        for event in self.view(Viewer(wants_shots=shots, wants_text=False)):
            assert isinstance(event, Audio | Shot)
            yield event

    def view(self, viewer: Viewer) -> Iterator[Audio | Seen]:
        """In place of `read`: the sound, and all that a viewer wants."""
        try:
            yield from self._read(viewer)
        except (av.FFmpegError, OSError) as error:
            raise NewswatchError(f"{self.path}: cannot read past {self._end // 1000} s ({error.strerror})") from error

    def _read(self, viewer: Viewer) -> Iterator[Audio | Seen]:
        sound, track = Soundtrack(), None
        waiting: deque[Audio] = deque()
        told = 0
        for placed in self._input.packets(self._demuxer, viewer.is_wanted, viewer.wants_text):
            if not placed.is_sound:
                yield from _in_time(viewer.see(placed.position, placed.shown, placed.packet), told)
                continue
            if placed.track is not track:
                track = placed.track
                sound.tune(track.stream.codec_context, track.side, placed.program.is_transport)
            self._check(placed, sound)
            for samples in sound.add(placed.position, placed.packet):
                waiting += self._timed(samples)
                is_watching = viewer.is_wanted and placed.program.picture
                settled = max(viewer.settled, self._end - PATIENCE_MS) if is_watching else self._end
                while waiting and waiting[0].end <= settled:
                    told = waiting[0].end
                    yield waiting.popleft()
        if not sound.heard:
            cause = next(iter(self._input.dropped()), "its audio track holds no sound that can be decoded")
            raise NewswatchError(f"{self.path}: {cause}")
        for samples in sound.finish():
            waiting += self._timed(samples)
        self._sum_up(sound)
        yield from _in_time(viewer.finish(), told)
        yield from waiting

    def _check(self, placed: TimedPacket, sound: Soundtrack) -> None:
        if placed.position > LONGEST_MS:
            raise NewswatchError(f"{self.path}: it lasts over {LONGEST_MS // 86_400_000} days, the most that is read")
        if placed.jump > LONGEST_LOSS_MS and not placed.program.spliced:
            leap = f"at {_time(placed.position)} its clock leaps {_time(placed.jump)} ahead"
            self._note_hole(f"{leap}; if that much was lost, later times are early by it")
        elif placed.position - sound.end > NOTICEABLE_MS and not sound.failed:
            self._note_hole(f"it has no sound from {_time(sound.end)} to {_time(placed.position)}")

    def _note_hole(self, text: str) -> None:
        self._hole_count += 1
        if self._hole_count <= MOST_HOLES_TOLD:
            self._holes.append(text)

    def _sum_up(self, sound: Soundtrack) -> None:
        program = self._demuxer.program
        warnings, dropped = [*self._demuxer.warnings, *self._holes], self._input.dropped() + self._demuxer.dropped
        if self._hole_count > MOST_HOLES_TOLD:
            warnings.append(f"it has {self._hole_count - MOST_HOLES_TOLD} more holes or leaps")
        if sound.has_two_programmes:
            warnings.append(TWO_PROGRAMMES)
        promised = self._input.stated_ms if program.states_its_length else self._demuxer.clock.picture_end
        if promised - self._end > NOTICEABLE_MS:
            warnings.append(f"its sound ends at {_time(self._end)} of {_time(promised)}")
        if sound.undecoded_ms > NOTICEABLE_MS:
            dropped.append(f"about {_time(sound.undecoded_ms)} of its sound cannot be decoded")
        if program.is_given_up:
            dropped.append(f"it is too damaged to be read past {_time(self._end)}")
        self.warnings = [f"{self.path}: {text}" for text in warnings]
        self.dropped = [f"{self.path}: {text}" for text in dropped]

    def _timed(self, samples: Floats) -> list[Audio]:
        samples = np.concatenate([self._odd, samples])
        whole = len(samples) - len(samples) % SAMPLES_A_MS
        audio, self._odd = Audio(self._end, samples[:whole]), samples[whole:]
        self._end = audio.end
        return [audio] if whole else []


def _in_time(seen: list[Seen], told: int) -> list[Seen]:
    return [one for one in seen if not isinstance(one, Shot) or one.start > told]


def _time(length_ms: float) -> str:
    minutes, seconds = divmod(round(length_ms / 1000), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
