"""Broadcast pictures as a screen wants them: upright, progressive, with square pixels, in a frame of one size."""

from collections.abc import Iterator
from fractions import Fraction

import av
from av import VideoCodecContext, VideoFrame
from av.filter import Graph

from appliance.media.playback import MS

STANDARD_RASTERS = {(width, height) for width in (720, 704) for height in (576, 486, 480)}
TURNS = {90: "transpose=cclock", 180: "hflip,vflip", 270: "transpose=clock"}  # by degrees anticlockwise


def aspect(frame: VideoFrame, decoder: VideoCodecContext) -> Fraction:
    """Width over height as shown. Standard definition has oblong pixels, and is 4:3 unless it says otherwise."""
    shape = Fraction(frame.width, frame.height) * (decoder.sample_aspect_ratio or 1)
    if not decoder.sample_aspect_ratio and (frame.width, frame.height) in STANDARD_RASTERS:
        shape = Fraction(4, 3)
    return 1 / shape if is_on_its_side(frame) else shape


def is_on_its_side(frame: VideoFrame) -> bool:
    return frame.rotation % 180 == 90


def fit(shape: Fraction, width: int, height: int) -> tuple[int, int]:
    """The largest even size of a shape within a box."""
    shown = min(Fraction(width), height * shape)
    return max(2 * round(shown / 2), 2), max(2 * round(shown / shape / 2), 2)


class Scaler:
    def __init__(self, width: int, height: int, still: bool = False) -> None:
        self.width, self.height, self.still = width, height, still
        self._graph: Graph | None = None
        self._geometry: tuple = ()

    def add(self, frame: VideoFrame, shape: Fraction) -> Iterator[VideoFrame]:
        """Deinterlacing looks one picture ahead. A change of shape, as from 16:9 to 4:3, gets black bars."""
        geometry = (frame.width, frame.height, frame.format.name, shape, frame.rotation)
        if self._graph is None or geometry != self._geometry:
            yield from self.finish()
            self._graph, self._geometry = self._build(frame, shape), geometry
        self._graph.push(frame)
        yield from _ready(self._graph)

    def finish(self) -> Iterator[VideoFrame]:
        if graph := self._graph:
            self._graph = None
            graph.push(None)
            yield from _ready(graph)

    def _build(self, frame: VideoFrame, shape: Fraction) -> Graph:
        graph = Graph()
        graph.threads = 1
        width, height = fit(shape, self.width, self.height)
        # A still has no neighbours to deinterlace by, and a small picture no use for both fields.
        one_field = frame.interlaced_frame and (self.still or 2 * height <= frame.height)
        graph.link_nodes(
            graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=MS),
            graph.add("field") if one_field else graph.add("bwdif", mode="send_frame", deint="interlaced"),
            *(graph.add(*step.split("=")) for step in TURNS.get(frame.rotation % 360, "null").split(",")),
            graph.add("scale", f"{width}:{height}:flags=bilinear"),
            graph.add("format", "yuvj420p" if self.still else "yuv420p"),
            graph.add("pad", f"{self.width}:{self.height}:-1:-1"),
            graph.add("setsar", "1"),
            graph.add("settb", str(MS)),
            graph.add("buffersink"),
        ).configure()
        return graph


def _ready(graph: Graph) -> Iterator[VideoFrame]:
    try:
        while True:
            yield graph.vpull()
    except (av.BlockingIOError, av.EOFError):
        return
