"""A programme's picture: moving scenes with a layout's graphics over them, through a broadcast codec."""

import random
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageDraw

from benchmarks.screen.layouts import Layout

FPS = 25
ANIMATION_S = 0.5
FLIP_S = 6


class Strap(NamedTuple):
    start: float
    end: float
    kind: str
    text: str  # of a name strap, the name and the role on a line each


class Script(NamedTuple):
    seconds: float
    cuts: list[float]
    straps: list[Strap]
    ticker: Sequence[str] = ()
    flag: str = ""
    banner: str = ""


def render(path: Path, layout: Layout, script: Script, sound: Path | None = None, stills: Sequence = ()) -> list[Strap]:
    """Writes the programme, and gives the straps as they were shown. `stills` are real pictures to use as scenes."""
    graphics = _Graphics(layout, script)
    starts = [0, *script.cuts]
    scene, shown = None, -1
    with av.open(path, "w") as file:
        options = {"g": str(layout.key_frames), "bf": "2", "threads": "1"}
        options |= {"preset": "superfast", "crf": "25"} if layout.codec == "libx264" else {"b": "3500k"}
        options |= {"flags": "+ildct+ilme"} if layout.interlaced else {}
        video = file.add_stream(layout.codec, FPS, options)
        video.width, video.height = layout.width, layout.height
        audio = list(_sound(file, sound, script.seconds))
        planes = np.full((layout.height * 3 // 2, layout.width), 128, np.uint8)
        for number in range(round(script.seconds * FPS)):
            time = number / FPS
            if (latest := sum(start <= time for start in starts)) != shown:
                scene, shown = _Scene(layout, f"{path.name} {latest}", stills), latest
            luma = planes[: layout.height]
            luma[:] = scene.at(time - starts[shown - 1])
            graphics.paint(luma, time)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts, frame.time_base = number, Fraction(1, FPS)
            file.mux(video.encode(frame))
            while audio and audio[0].pts * audio[0].time_base < time:
                file.mux(audio.pop(0))
        file.mux(video.encode(None) + audio)
    return graphics.straps


def _sound(file: av.container.OutputContainer, source: Path | None, seconds: float):
    if source:
        with av.open(source) as container:
            stream = file.add_stream_from_template(container.streams.audio[0])
            for packet in container.demux(audio=0):
                if packet.size and 0 <= packet.pts * packet.time_base < seconds:
                    packet.stream = stream
                    yield packet
        return
    stream = file.add_stream("mp2", 48_000, layout="mono")
    silence = av.AudioFrame.from_ndarray(np.zeros((1, round(seconds * 48_000)), np.int16), "s16", "mono")
    silence.sample_rate, silence.pts = 48_000, 0
    yield from stream.encode(silence) + stream.encode(None)


class _Scene:
    """A camera that stands or pans, over a real picture or over clouds, grain and boxes."""

    def __init__(self, layout: Layout, seed: str, stills: Sequence) -> None:
        dice = random.Random(seed)
        self.size = layout.height, layout.width
        size = layout.width * 5 // 4, layout.height * 5 // 4
        if stills and dice.random() < 0.5:
            image = dice.choice(stills).resize(size, Image.Resampling.BICUBIC)
        else:
            noise = np.random.default_rng(dice.getrandbits(32))
            layers = [
                (noise.normal(0, spread, (rows, 2 * rows)), rows) for rows, spread in ((4, 50), (20, 16), (160, 9))
            ]
            clouds = sum(np.asarray(Image.fromarray(layer.astype("f4")).resize(size)) for layer, _ in layers)
            image = Image.fromarray((clouds + dice.randint(70, 170)).clip(16, 235).astype(np.uint8))
            pen = ImageDraw.Draw(image)
            for _ in range(dice.randint(5, 60)):
                x, y, width, height = (dice.random() * length for length in (*size, size[0] / 12, size[1] / 5))
                dice.choice([pen.rectangle, pen.ellipse])((x, y, x + width, y + height), dice.randint(20, 230))
        self.pixels = np.asarray(image)
        self.pace = dice.choice([0, 0.15, 0.4]), dice.choice([0, 0, 0.2])

    def at(self, time: float) -> np.ndarray:
        height, width = self.size
        left, top = (
            round((1 + np.sin(time * p)) * length / 8.1) for p, length in zip(self.pace, (width, height), strict=True)
        )
        return self.pixels[top : top + height, left : left + width]


class _Graphics:
    def __init__(self, layout: Layout, script: Script) -> None:
        self.layout, self.script = layout, script
        self.straps = _without_clashes(script.straps) if layout.name_replaces else script.straps
        self.images = [
            layout.headline(strap.text, script.flag)
            if strap.kind == "headline"
            else layout.name(*strap.text.split("\n"))
            for strap in self.straps
        ]
        self.logo = layout.line("CANAL 9", 0.04, (235, 60), 0.6)
        self.banner = layout.line(script.banner, 0.04, layout.role_shades, 1)
        self.clocks = [
            layout.line(f"20:{minute:02}", 0.04, (235, 20), 1) for minute in range(int(script.seconds / 60) + 1)
        ]
        items = [item.upper() if layout.capitals else item for item in script.ticker]
        texts = items if layout.ticker == "flip" else ["".join(item + (layout.ticker or "") for item in items)]
        self.crawls = [layout.line(text, 0.038, layout.role_shades, 1) for text in texts]
        self.tallest = max(
            (len(i) for i, s in zip(self.images, self.straps, strict=True) if s.kind == "headline"), default=0
        )

    def paint(self, luma: np.ndarray, time: float) -> None:
        layout = self.layout
        height, width = luma.shape
        _blend(luma, self.logo, height // 20, width * 19 // 20 - self.logo.shape[1])
        if layout.banner and not layout.headline_on_top:
            _blend(luma, self.banner, height // 20, width // 20)
        for strap, image in zip(self.straps, self.images, strict=True):
            if strap.start <= time < strap.end:
                is_above = strap.kind == "name" and not (layout.name_replaces or layout.headline_on_top)
                top = round(layout.foot * height) - len(image) - is_above * (self.tallest + height // 100)
                top = height // 8 if layout.headline_on_top and strap.kind == "headline" else top
                left = round(width / 20 + (0.9 * width - image.shape[1]) * layout.align)
                self._animate(luma, image, top, left, min(time - strap.start, strap.end - time) / ANIMATION_S)
        if layout.ticker:
            self._ticker(luma, time, round(0.915 * height))
        _blend(luma, self.clocks[int(time / 60)], round(0.915 * height), width // 30)

    def _animate(self, luma: np.ndarray, image: np.ndarray, top: int, left: int, progress: float) -> None:
        animation = self.layout.animation if progress < 1 else "cut"
        if animation == "fade":
            image = (image * [1, progress]).astype(np.uint8)
        elif animation == "wipe":
            image = image[:, : round(progress * image.shape[1])]
        elif animation == "slide":
            left -= round((1 - progress) ** 2 * (left + image.shape[1]))
        elif animation == "rise":
            hidden = round((1 - progress) * len(image))
            image, top = image[: len(image) - hidden], top + hidden
        _blend(luma, image, top, left)

    def _ticker(self, luma: np.ndarray, time: float, top: int) -> None:
        layout, left = self.layout, luma.shape[1] // 7
        image = self.crawls[int(time / FLIP_S) % len(self.crawls)]
        band = luma[top : top + len(image)]
        band[:] = image[0, 0, 0]
        if layout.ticker == "flip":
            _blend(luma, image, top, left)
            return
        for field in (0, 1):
            moved = round((time + field * layout.interlaced / FPS / 2) * layout.speed * layout.width)
            columns = (np.arange(band.shape[1] - left) + moved) % image.shape[1]
            band[field::2, left:] = image[field::2, columns, 0]


def _without_clashes(straps: list[Strap]) -> list[Strap]:
    """A headline makes way for each name, and comes back if there is time."""
    shown = [strap for strap in straps if strap.kind == "name"]
    for strap in straps:
        if strap.kind == "headline":
            edges = [
                t for name in shown if name.kind == "name" and strap.start <= name.start < strap.end for t in name[:2]
            ]
            edges = [strap.start, *edges, strap.end]
            shown += [
                strap._replace(start=a, end=b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b - a >= 3.5
            ]
    return sorted(shown)


def _blend(luma: np.ndarray, image: np.ndarray, top: int, left: int) -> None:
    image = image[:, max(-left, 0) : luma.shape[1] - left]
    under = luma[top : top + len(image), max(left, 0) :][:, : image.shape[1]]
    opacity = image[..., 1].astype(np.uint16)
    under[:] = (image[..., 0] * opacity + under * (255 - opacity)) // 255
