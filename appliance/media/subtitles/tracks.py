"""Subtitle tracks that FFmpeg decodes: text, as in MP4 and Matroska, and images, as in DVB."""

import re
from collections.abc import Sequence

import av
import numpy as np
from av import Packet
from av.stream import Stream
from av.subtitles.codeccontext import SubtitleCodecContext
from av.subtitles.subtitle import AssSubtitle, BitmapSubtitle, SubtitleSet

from appliance.media.subtitles.display import Display

IMAGE_CODECS = ("dvbsub", "dvdsub", "pgssub", "xsub")
MOST_PIXELS = 1920 * 400
MOST_LETTERS = 600
MARGIN_PIXELS = 12


class Track:
    def __init__(self, stream: Stream) -> None:
        self._decoder = decoder(stream.codec_context.name)
        self._decoder.extradata = stream.codec_context.extradata

    def decode(self, time: int, packet: Packet) -> list[Display]:
        if (shown := decode(self._decoder, bytes(packet))) is None:
            return []
        stated_ms = round(1000 * packet.duration * packet.time_base) if packet.duration and packet.time_base else 0
        length_ms = stated_ms or shown.end_display_time
        images = [part for part in shown if isinstance(part, BitmapSubtitle)]
        return [Display(time, lines(shown), time + length_ms if length_ms else None, _image(images))]


def is_text(stream: Stream) -> bool:
    return stream.codec_context.name not in IMAGE_CODECS


def decoder(name: str) -> SubtitleCodecContext:
    context = av.CodecContext.create(name, "r")
    assert isinstance(context, SubtitleCodecContext)
    return context


def decode(context: SubtitleCodecContext, data: bytes) -> SubtitleSet | None:
    packet = Packet(len(data))  # one made from bytes would lack the padding that decoders read into
    packet.update(data)
    try:
        return context.decode2(packet)
    except av.FFmpegError:
        return None


def lines(shown: SubtitleSet) -> tuple[str, ...]:
    texts = [part.ass.decode(errors="replace").split(",", 8)[-1] for part in shown if isinstance(part, AssSubtitle)]
    return plain_lines(re.sub(r"\{\\[^{}]*\}", "", "\n".join(texts)).replace(r"\h", " ").replace(r"\N", "\n"))


def plain_lines(text: str) -> tuple[str, ...]:
    printable = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text[:MOST_LETTERS])
    return tuple(filter(None, (" ".join(line.split()) for line in printable.split("\n"))))


def _image(parts: Sequence[BitmapSubtitle]) -> np.ndarray | None:
    """The parts one above another, light on dark."""
    parts = sorted((part for part in parts if part.planes and part.width and part.height), key=lambda part: part.y)
    width = max((part.width for part in parts), default=0)
    if not 0 < width * sum(part.height for part in parts) <= MOST_PIXELS:
        return None
    images = []
    for part in parts:
        colours = np.frombuffer(part.planes[0], np.uint8)[: part.height * part.width].reshape(part.height, -1)  # type: ignore[call-overload]
        images.append(np.pad(_shaded(colours), MARGIN_PIXELS + np.array([(0, 0), (0, width - part.width)])))
    return np.concatenate(images)


def _shaded(colours: np.ndarray) -> np.ndarray:
    """PyAV gives no palette. But colours lie one inside another: nothing, a box or an outline, and then the letters."""
    used, numbered = np.unique(colours, return_inverse=True)
    outside = len(used)
    framed = np.pad(numbered.reshape(colours.shape), 1, constant_values=outside)
    pairs = np.concatenate([(framed[:, 1:] * 257 + framed[:, :-1]).ravel(), (framed[1:] * 257 + framed[:-1]).ravel()])
    borders = np.bincount(pairs, minlength=257**2).reshape(257, 257)[: outside + 1, : outside + 1]
    borders = (borders + borders.T) * (1 - np.eye(outside + 1))
    order = [outside]
    for _ in used:
        exposure = borders[:, order].sum(axis=1) / np.maximum(borders.sum(axis=1), 1)
        exposure[order] = -1
        order.append(int(exposure.argmax()))
    # The outer colours, which cover most of the image, are all dark.
    areas = np.bincount(numbered.ravel())[order[1:]]
    depths = np.maximum(np.arange(len(used)) - np.searchsorted(np.cumsum(areas), 0.6 * colours.size), 0)
    shades = np.zeros(len(used), np.uint8)
    shades[order[1:]] = 255 * (depths / max(depths[-1], 1)) ** (2 if depths[-1] == 2 else 1)
    return shades[numbered].reshape(colours.shape)
