"""A file's chosen sound and picture as packets, each with its position on the true timeline."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import NamedTuple

import av
from av import Packet
from av.container import InputContainer
from av.stream import Discard, Stream

from appliance.errors import NewswatchError
from appliance.media.clock import LONGEST_LOSS, SKEW, Clock
from appliance.media.inputs import open_file
from appliance.media.tracks import Choice, choose

LONGEST_PAUSE = 6 * 3_600_000  # believed of a container that keeps its own timeline
DISCONTINUOUS = 0x200  # FFmpeg's AVFMT_TS_DISCONT
MOST_ERRORS = 1000  # in a row, before the rest of a damaged file is given up
LANDMARKS_APART = 15_000  # more than any broadcaster leaves between key frames

Landmark = tuple[int, Clock]  # a byte position, and the clock there


class Placed(NamedTuple):
    position: float  # milliseconds
    packet: Packet
    is_sound: bool


class Source:
    def __init__(self, path: Path, container: InputContainer, choice: Choice) -> None:
        self.path, self.container = path, container
        self.audio, self.video = choice
        # Broadcast streams carry the sender's clock. MP4, Matroska, WAV and the like keep a timeline of their own.
        self.may_jump = bool(container.format.flags & DISCONTINUOUS) or container.format.name == "flv"
        self.origin = self._origin()

    def packets(self, picture: bool, start: int = 0) -> Iterator[Placed]:
        """Packets in the file's order, from somewhere before `start`. Call it once."""
        # Where the clock may jump, the picture is read even if unwanted: it tells a long loss from a jump.
        streams: list[Stream] = [self.audio, self.video] if self.video and (picture or self.may_jump) else [self.audio]
        for stream in self.container.streams:
            stream.discard = Discard.default if stream in streams else Discard.all
        marks = _landmarks(self._identity()) if start > 0 and self.container.format.name == "mpegts" else None
        clock = self._seek(start, marks or [])
        ticks = {stream.index: _tick(stream) for stream in streams}
        for packet in self._demux(streams):
            tick, shown = ticks[packet.stream_index], packet.pts
            if packet.stream is self.audio:
                if not self.may_jump and packet.is_discard:  # an encoder's lead-in, which the decoder drops
                    yield Placed(clock.end, packet, True)
                    continue
                if marks is not None and packet.pos and clock.end > (len(marks) + 1) * LANDMARKS_APART:
                    marks.append((packet.pos, copy(clock)))
                length = (packet.duration or 0) * tick
                yield Placed(clock.place(None if shown is None else shown * tick, length), packet, True)
            elif (decoded := shown if packet.dts is None else packet.dts) is not None:
                position = clock.place_picture(decoded * tick) if self.may_jump else decoded * tick + clock.offset
                delay = 0 if shown is None else (shown - decoded) * tick
                if picture:
                    yield Placed(position + (delay if abs(delay) < LONGEST_LOSS else 0), packet, False)

    def _origin(self) -> float | None:
        """The stamp of time 0: the first sound, or the first picture if a player would show that earlier."""
        sound, picture = (
            s.start_time * _tick(s) if s and s.start_time is not None else None for s in (self.audio, self.video)
        )
        if sound is None or picture is None:
            return picture if sound is None else sound
        if not self.may_jump:
            return min(sound, picture)
        return picture if SKEW < sound - picture <= LONGEST_LOSS else sound

    def _seek(self, start: int, marks: list[Landmark]) -> Clock:
        """Skips ahead where that is safe, and gives the clock as it stands there."""
        with suppress(av.FFmpegError):  # a file with no index is read from its beginning
            if not self.may_jump and start > SKEW:
                self.container.seek(round((start - SKEW + (self.origin or 0)) * 1000))
                return Clock(self.origin, LONGEST_PAUSE + start)
            for byte, clock in reversed(marks):
                if clock.end < start - LANDMARKS_APART:
                    self.container.seek(byte, unsupported_byte_offset=True)
                    return copy(clock)
        return Clock(self.origin, LONGEST_LOSS if self.may_jump else LONGEST_PAUSE)

    def _identity(self) -> tuple:
        status = self.path.stat()
        return self.path, status.st_size, status.st_mtime_ns, self.audio.index

    def _demux(self, streams: list[Stream]) -> Iterator[Packet]:
        errors = 0
        while errors < MOST_ERRORS:
            try:
                for packet in self.container.demux(streams):
                    if packet.size:
                        errors = 0
                        yield packet
                    elif packet.pts is None:  # PyAV's mark of the end
                        return
                return
            except av.FFmpegError:
                errors += 1


@contextmanager
def open_source(path: Path, service: int | str | None = None, track: int | str | None = None) -> Iterator[Source]:
    with open_file(path) as container:
        try:
            choice = choose(container, service, track)
        except NewswatchError as error:
            raise NewswatchError(f"{path}: {error}") from error
        yield Source(path, container, choice)


@functools.lru_cache(64)
def _landmarks(file: tuple) -> list[Landmark]:
    """Where the clock may jump, only reading finds a time. What was found is kept for the next clip."""
    return []


def _tick(stream: Stream) -> float:
    return 1000 * float(stream.time_base or 0)
