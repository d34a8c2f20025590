"""What is drawn in place of the picture or over it: slates, and a clock."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from av import VideoFrame
from PIL import Image, ImageDraw, ImageFont

# In both languages, since a file travels without its page. Pillow's own font has no accents.
NOT_RECORDED = "SEM REGISTO\nNOT RECORDED"
WITHDRAWN = "RETIRADO\nWITHDRAWN"
BACKGROUND = (20, 38, 63)


class Slate(NamedTuple):
    """An interval whose picture is a card with this text, and whose sound is silence."""

    start: int
    end: int
    text: str


def since(slates: Sequence[Slate], origin: int) -> list[Slate]:
    return [Slate(start - origin, end - origin, text) for start, end, text in slates]


def card(text: str, width: int, height: int) -> VideoFrame:
    image = Image.new("RGB", (width, height), BACKGROUND)
    font = ImageFont.load_default(max(min(width, height) // 10, 6))
    ImageDraw.Draw(image).text((width / 2, height / 2), text, "white", font, "mm", align="center")
    return VideoFrame.from_ndarray(np.asarray(image), "rgb24").reformat(format="yuv420p")


def stamped(frame: VideoFrame, text: str) -> VideoFrame:
    """A copy with the text in its top left corner, on a dark ground."""
    label = _label(text, max(frame.width // 36, 8))[: frame.height, : frame.width]
    planes = frame.to_ndarray().copy()
    planes[: label.shape[0], : label.shape[1]] = label
    return VideoFrame.from_ndarray(planes, "yuv420p")


@functools.lru_cache(4)
def _label(text: str, size: int) -> np.ndarray:
    font = ImageFont.load_default(size)
    image = Image.new("L", (round(font.getlength(text)) + size, 3 * size // 2), 16)
    ImageDraw.Draw(image).text((size // 2, size // 8), text, 235, font)
    return np.asarray(image)
