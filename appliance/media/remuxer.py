"""Anything else as a transport stream: web radio, fragmented MP4, a board. What one cannot hold is encoded."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import av
from av import AudioFrame, AudioStream, Packet, VideoFrame, VideoStream
from av.container import InputContainer, OutputContainer
from av.stream import Stream
from av.video.frame import PictureType

from appliance.media.program import demux, picture

SOUND = {"aac", "aac_latm", "mp2", "mp3", "ac3", "eac3", "opus"}
PICTURE = {"mpeg1video", "mpeg2video", "mpeg4", "h264", "hevc", "vvc"}
ENCODED_RATE = 48_000
TICK = Fraction(1, 90_000)
CHUNK_S = 0.2
OPTIONS = {"flush_packets": "1", "pes_payload_size": "0", "max_interleave_delta": "100000"}

Packets = Iterable[tuple[int, Packet]]  # each with the place of its stream


def streams_of(container: InputContainer) -> list[Stream]:
    sounds: list[Stream] = [stream for stream in container.streams.audio if stream.codec_context]
    return [*sounds, shown] if (shown := picture(container)) else sounds


def remux_container(container: InputContainer) -> Iterator[bytes]:
    streams = streams_of(container)
    return remux(streams, ((streams.index(packet.stream), packet) for packet in demux(container, streams)))


def remux(streams: Sequence[Stream], packets: Packets) -> Iterator[bytes]:
    remuxer, taken_s = Remuxer(streams), 0.0
    try:
        for place, packet in packets:
            at_s = float((packet.dts or 0) * packet.time_base)
            remuxer.write(place, packet)
            if abs(at_s - taken_s) >= CHUNK_S:
                taken_s = at_s
                yield remuxer.take()
    except Exception:
        yield remuxer.close()
        raise
    yield remuxer.close()


def copy_stream(output: OutputContainer, template: Stream) -> Stream:
    if template.codec_context is None:
        stream = output.add_mux_stream("dvb_teletext")  # the one subtitle for which PyAV has no decoder
    else:
        stream = output.add_stream_from_template(template, opaque=True)
    if isinstance(stream, AudioStream) and not stream.codec_context.sample_rate:
        stream.codec_context.sample_rate = ENCODED_RATE  # it is not being sent yet, and the muxer insists on one
    if template.language:
        stream.metadata["language"] = template.language
    stream.disposition = template.disposition
    return stream


class Remuxer:
    def __init__(self, streams: Sequence[Stream]) -> None:
        self._encoders = {place: Encoder(stream) for place, stream in enumerate(streams) if not _fits(stream)}
        self._templates = [self._encoders[n].stream if n in self._encoders else s for n, s in enumerate(streams)]
        self._written = _Sink()
        self._open()

    def write(self, place: int, packet: Packet) -> None:
        for fitting in self._encoders[place].encode(packet) if place in self._encoders else [packet]:
            self._mux(place, fitting)

    def take(self) -> bytes:
        data = bytes(self._written)
        self._written.clear()
        return data

    def close(self) -> bytes:
        for place, encoder in self._encoders.items():
            for packet in encoder.stream.encode(None):
                self._mux(place, packet)
        self._output.close()
        return self.take()

    def _mux(self, place: int, packet: Packet) -> None:
        if packet.dts is None:
            packet.dts = packet.pts
        if packet.dts is not None:
            at_s = packet.dts * float(packet.time_base)
            if at_s <= self._last_s[place]:  # a muxer takes only stamps that rise
                self._output.close()
                self._open()
            self._last_s[place] = at_s
        packet.stream = self._streams[place]
        with suppress(av.InvalidDataError, av.ArgumentError):  # a packet damaged in transit
            self._output.mux_one(packet)

    def _open(self) -> None:
        self._output = av.open(self._written, "w", "mpegts", container_options=OPTIONS | {"mpegts_copyts": "1"})
        self._output.metadata.update(service_name=" ", service_provider=" ")  # or FFmpeg makes them up
        self._streams = [copy_stream(self._output, template) for template in self._templates]
        self._last_s = [-float("inf")] * len(self._streams)
        self._output.start_encoding()


class _Sink(bytearray):
    write = bytearray.extend


class Encoder:
    """To AAC or H.264. `follow_stamps` stretches the sound to its time stamps, as a board's crystal drifts."""

    def __init__(self, source: Stream, follow_stamps: bool = False, shape: Fraction | None = None) -> None:
        self._container = av.open(io.BytesIO(), "w", "null")  # only a stream in a container can be a template
        self._follow_stamps = follow_stamps
        self._resampler: av.filter.Graph | None = None
        self._kind: tuple = ()
        self._samples: int | None = None
        self.stream: AudioStream | VideoStream
        if isinstance(source, VideoStream):
            self.stream = self._picture(source, shape)
        else:
            self.stream = self._container.add_stream("aac", ENCODED_RATE, layout="stereo", bit_rate=128_000)
        self.stream.metadata.update({"language": source.language} if source.language else {})
        self.stream.disposition = source.disposition
        self._container.start_encoding()

    def encode(self, packet: Packet) -> list[Packet]:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            return []
        return [encoded for frame in frames for ready in self._prepare(frame) for encoded in self.stream.encode(ready)]

    def _picture(self, source: VideoStream, shape: Fraction | None) -> VideoStream:
        options = {"preset": "veryfast", "tune": "zerolatency", "crf": "24", "g": "50"}
        stream = self._container.add_stream("libx264", source.guessed_rate or 25, options)
        assert isinstance(stream, VideoStream)
        stream.width, stream.height = source.width // 2 * 2, source.height // 2 * 2
        stream.codec_context.time_base = TICK
        if pixel := shape * stream.height / stream.width if shape else source.sample_aspect_ratio:
            stream.codec_context.sample_aspect_ratio = pixel
        return stream

    def _prepare(self, frame: object) -> Iterator:
        if isinstance(frame, VideoFrame):
            frame.pict_type = PictureType.NONE  # raw frames all claim to be key frames
            yield frame
            return
        assert isinstance(frame, AudioFrame)
        if self._samples is None:
            self._samples = round((frame.time or 0) * ENCODED_RATE)
        for resampled in self._resample(frame):
            if not self._follow_stamps:  # an encoder takes only stamps that rise
                resampled.pts, resampled.time_base = self._samples, Fraction(1, ENCODED_RATE)
                self._samples += resampled.samples
            yield resampled

    def _resample(self, frame: AudioFrame) -> Iterator[AudioFrame]:
        kind = frame.sample_rate, frame.format.name, frame.layout.name
        if self._resampler is None or kind != self._kind:
            self._resampler, self._kind = av.filter.Graph(), kind
            graph = self._resampler
            graph.link_nodes(
                graph.add_abuffer(None, frame.sample_rate, frame.format, frame.layout, time_base=frame.time_base),
                graph.add("aresample", f"{ENCODED_RATE}:async={1000 if self._follow_stamps else 0}"),
                graph.add("aformat", "sample_fmts=fltp:channel_layouts=stereo"),
                graph.add("abuffersink"),
            ).configure()
        self._resampler.push(frame)
        with suppress(BlockingIOError):
            while True:
                resampled = self._resampler.pull()
                assert isinstance(resampled, AudioFrame)
                yield resampled


def _fits(stream: Stream) -> bool:
    return not stream.codec_context or stream.codec_context.codec.canonical_name in SOUND | PICTURE
