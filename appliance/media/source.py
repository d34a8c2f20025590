"""A file's chosen sound and picture as packets, each with its position on the true timeline."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import av
from av import Packet
from av.container import InputContainer
from av.format import Flags
from av.stream import Discard, Stream

from appliance.errors import NewswatchError
from appliance.media.clock import LONGEST_LOSS, SKEW, Clock
from appliance.media.opening import open_file
from appliance.media.streams import Choice, choose

LONGEST_PAUSE = 6 * 3_600_000  # believed of a container that keeps its own timeline
MOST_ERRORS = 1000  # in a row, before the rest of a damaged file is given up


class Placed(NamedTuple):
    position: float  # milliseconds
    packet: Packet
    is_sound: bool


class Source:
    def __init__(self, container: InputContainer, choice: Choice) -> None:
        self.container = container
        self.audio, self.video = choice
        # Broadcast streams carry the sender's clock. MP4, Matroska, WAV and the like keep a timeline of their own.
        self.may_jump = bool(container.format.flags & Flags.ts_discont.value) or container.format.name == "flv"
        self.origin = self._origin()

    def packets(self, picture: bool, start: int = 0) -> Iterator[Placed]:
        """Packets in the file's order, from somewhere before `start`. Call it once."""
        # Where the clock may jump, the picture is read even if unwanted: it tells a long loss from a jump.
        streams: list[Stream] = [self.audio, self.video] if self.video and (picture or self.may_jump) else [self.audio]
        for stream in self.container.streams:
            stream.discard = Discard.default if stream in streams else Discard.all
        clock = Clock(self.origin, LONGEST_LOSS if self.may_jump else LONGEST_PAUSE)
        if not self.may_jump and start > SKEW:
            self._seek(start, clock)
        ticks = {stream.index: _tick(stream) for stream in streams}
        for packet in self._demux(streams):
            tick, shown = ticks[packet.stream_index], packet.pts
            if packet.stream is self.audio:
                if not self.may_jump and packet.is_discard:  # an encoder's lead-in, which the decoder drops
                    yield Placed(clock.end, packet, True)
                    continue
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

    def _seek(self, start: int, clock: Clock) -> None:
        try:
            self.container.seek(round((start - SKEW + (self.origin or 0)) * 1000))
        except av.FFmpegError:
            return  # a file with no index is read from its beginning
        clock.longest_loss += start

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
        yield Source(container, choice)


def _tick(stream: Stream) -> float:
    return 1000 * float(stream.time_base or 0)
