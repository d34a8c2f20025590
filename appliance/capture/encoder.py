"""Encoding what a transport stream cannot hold as it is: a board's raw frames, or Vorbis from Icecast."""

from collections.abc import Iterator
from fractions import Fraction

import av
from av.stream import Stream
from av.video.frame import PictureType

SOUND = {"aac", "aac_latm", "mp2", "mp3", "ac3", "eac3", "opus"}
PICTURE = {"mpeg1video", "mpeg2video", "mpeg4", "h264", "hevc", "vvc"}
RATE = 48_000
TICK = Fraction(1, 90_000)

Packets = Iterator[tuple[int, av.Packet]]


def fits(stream: Stream) -> bool:
    if stream.codec_context is None:
        return stream.type == "subtitle"  # teletext, for which PyAV has no decoder
    return stream.codec_context.codec.canonical_name in {*SOUND, *PICTURE, "dvb_subtitle"}


def fit(streams: list[Stream], packets: Packets) -> tuple[list[Stream], Packets]:
    """The same feed, with the streams that need it encoded."""
    encoders = {place: Encoder(stream) for place, stream in enumerate(streams) if not fits(stream)}
    if not encoders:
        return streams, packets
    encoded = (
        (place, fitting)
        for place, packet in packets
        for fitting in (encoders[place].encode(packet) if place in encoders else [packet])
    )
    return [encoders[place].stream if place in encoders else stream for place, stream in enumerate(streams)], encoded


class Encoder:
    """To AAC or H.264. `follow_stamps` stretches the sound to its time stamps, as a board's crystal drifts."""

    def __init__(self, source: Stream, follow_stamps: bool = False) -> None:
        self._container = av.open("-", "w", "null")  # only a stream in a container can be a segment's template
        self._stretcher: av.filter.Graph | None = None
        self.stream: av.AudioStream | av.VideoStream
        if isinstance(source, av.VideoStream):
            self.stream = self._picture(source)
        else:
            assert isinstance(source, av.AudioStream)
            self.stream = self._container.add_stream("aac", RATE, layout="stereo", bit_rate=128_000)
            if follow_stamps:
                graph = self._stretcher = av.filter.Graph()
                stretch = graph.add("aresample", f"{RATE}:async=1000")
                graph.link_nodes(graph.add_abuffer(template=source), stretch, graph.add("abuffersink")).configure()
        self._container.start_encoding()

    def encode(self, packet: av.Packet) -> list[av.Packet]:
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            return []
        return [encoded for frame in frames for ready in self._prepare(frame) for encoded in self.stream.encode(ready)]

    def _picture(self, source: av.VideoStream) -> av.VideoStream:
        options = {"preset": "veryfast", "tune": "zerolatency", "crf": "24", "g": "50"}
        stream = self._container.add_stream("libx264", source.guessed_rate or 25, options)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = source.width // 2 * 2, source.height // 2 * 2
        stream.codec_context.time_base = TICK
        if source.sample_aspect_ratio:
            stream.codec_context.sample_aspect_ratio = source.sample_aspect_ratio
        return stream

    def _prepare(self, frame: object) -> Iterator:
        if isinstance(frame, av.VideoFrame):
            frame.pict_type = PictureType.NONE  # raw frames all claim to be key frames
        if self._stretcher is None:
            yield frame
            return
        assert isinstance(frame, av.AudioFrame)
        self._stretcher.push(frame)
        while True:
            try:
                yield self._stretcher.pull()
            except BlockingIOError:
                return
