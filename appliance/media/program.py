"""What FFmpeg's demuxer makes of a file, or of one run of a service: its streams, and their frames."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import av
from av import AudioStream, Packet, VideoStream
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

from appliance.media import headers
from appliance.media.psi import Service
from appliance.media.soundtrack import fresh_decoder
from appliance.media.tracks import tracks
from appliance.media.transport import Arrival
from appliance.media.tuner import Run, Tuner

DISCONTINUOUS = 0x200  # FFmpeg's AVFMT_TS_DISCONT
MOST_ERRORS = 1000  # in a row, before the rest of a damaged file is given up
STATE_THEIR_LENGTH = ("wav", "flac", "ogg", "matroska,webm", "mov,mp4,m4a,3gp,3g2,mj2")  # the others guess it
UNKNOWN = Arrival()
NO_PROTOCOLS = {"protocol_whitelist": "none"}  # so that no content can send FFmpeg to a file or an address
LIVE_PROBE = {"analyzeduration": "1500000", "fpsprobesize": "0"}  # the tape waits for it


class Frame(NamedTuple):
    packet: Packet
    stream: Stream
    stamp: float | None  # ms; of a picture, when it is decoded
    length: float  # ms of sound
    arrival: Arrival
    new_clock: bool  # the sender has said that the stamps leap here


class Program:
    def __init__(self, container: InputContainer, run: Run | None = None, spliced: bool = False) -> None:
        self.container, self._run = container, run
        self.service = run.service if run else Service(1)
        self.is_transport = run is not None
        self.spliced = run.spliced if run else spliced
        self.tracks = tracks(container.streams.audio)
        self.picture = picture(container)
        self.picture_rate = (self.picture.guessed_rate or self.picture.average_rate) if self.picture else None
        self.subtitles: list[Stream] = list(container.streams.subtitles)
        # Broadcast streams carry the sender's clock. MP4, Matroska, WAV and the like keep a timeline of their own.
        self.may_jump = bool(container.format.flags & DISCONTINUOUS) or container.format.name == "flv"
        self.states_its_length = container.format.name in STATE_THEIR_LENGTH
        self.is_given_up = False
        weakref.finalize(self, container.close)  # its streams are needed for as long as any of its frames is

    def frames(self, streams: Sequence[Stream]) -> Iterator[Frame]:
        for stream in self.container.streams:
            stream.discard = Discard.default if stream in streams else Discard.all
        ticks = {stream.index: tick_ms(stream) for stream in streams}
        meters = {stream.index: _Meter(stream) for stream in streams if isinstance(stream, AudioStream)}
        last = UNKNOWN
        for packet in self._demux(streams):
            index, stamp = packet.stream_index, packet.pts
            length, new_clock = 0.0, False
            if meter := meters.get(index):
                length = meter.length_ms(packet)
                if self._run and (byte := packet.pos) is not None:
                    meter.arrival, new_clock = self._run.arrival(byte), self._run.has_new_clock(byte)
                elif self._run:  # only the first frame of a PES packet has a stamp of its own
                    stamp = None
                arrival = meter.arrival
            else:
                stamp = stamp if packet.dts is None else packet.dts
                arrival = self._run.arrival(packet.pos) if self._run and packet.pos is not None else last
            last = arrival
            yield Frame(packet, packet.stream, stamp and stamp * ticks[index], length, arrival, new_clock)

    def _demux(self, streams: Sequence[Stream]) -> Iterator[Packet]:
        try:
            yield from demux(self.container, streams)
        except av.FFmpegError:
            self.is_given_up = True


class _Meter:
    """How long the packets of a stream of sound last."""

    def __init__(self, stream: AudioStream) -> None:
        self.arrival = UNKNOWN
        self._tick = tick_ms(stream)
        self._context = stream.codec_context
        self._is_aac = bool(self._context) and self._context.name.startswith("aac")
        self._decoder: av.AudioCodecContext | None = None
        self._aac_ms: float | None = None

    def length_ms(self, packet: Packet) -> float:
        if self._is_aac:
            self._aac_ms = headers.aac_length_ms(packet) or self._aac_ms
        return self._aac_ms or (packet.duration or 0) * self._tick or self._decoded_ms(packet)

    def _decoded_ms(self, packet: Packet) -> float:
        if self._context:
            with suppress(av.FFmpegError, ZeroDivisionError):
                self._decoder = self._decoder or fresh_decoder(self._context)
                return sum(1000 * frame.samples / frame.sample_rate for frame in self._decoder.decode(packet))
        return 0.0


def programs(tuner: Tuner, live: bool = False) -> Iterator[Program]:
    for run in tuner.runs():
        try:
            options = NO_PROTOCOLS | (LIVE_PROBE if live else {})
            container = av.open(run, "r", "mpegts", None, options, metadata_errors="replace", buffer_size=1 << 17)
        except av.FFmpegError:
            continue  # a run of tables alone
        yield Program(container, run)


def demux(container: InputContainer, streams: Sequence[Stream]) -> Iterator[Packet]:
    """Past any damage, unless there is nothing else."""
    packets = _past_damage(container, streams)
    return _restamped(packets) if container.format.name in ("aac", "loas") else packets


def _restamped(packets: Iterator[Packet]) -> Iterator[Packet]:
    """Bare AAC has no stamps, and those that FFmpeg makes up are all at its first rate."""
    stamp, length = 0, 0
    for packet in packets:
        length_ms = headers.aac_length_ms(packet)
        length = round(length_ms / tick_ms(packet.stream)) if length_ms else length or packet.duration or 0
        packet.pts, packet.dts, packet.duration = stamp, stamp, length
        stamp += length
        yield packet


def _past_damage(container: InputContainer, streams: Sequence[Stream]) -> Iterator[Packet]:
    errors = 0
    while streams:
        try:
            for packet in container.demux(list(streams)):
                if packet.size:
                    errors = 0
                    yield packet
                elif packet.pts is None:  # PyAV's mark of the end
                    return
            return
        except av.FFmpegError:
            if (errors := errors + 1) == MOST_ERRORS:
                raise


def picture(container: InputContainer) -> VideoStream | None:
    """The first that is not cover art."""
    pictures = [stream for stream in container.streams.video if Disposition.attached_pic not in stream.disposition]
    return next((stream for stream in pictures if stream.codec_context), None)


def tick_ms(stream: Stream) -> float:
    return 1000 * float(stream.time_base or 0)
