"""A channel's graphics, drawn at random: its type, plates, places and animations."""

import functools
import random
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

FONTS = {
    "development": [
        "DejaVuSans-Bold",
        "DejaVuSansCondensed",
        "LiberationSans-Bold",
        "Lato-Regular",
        "DejaVuSerif-Bold",
    ],
    "held-out": [
        "Roboto-Medium",
        "OpenSans-Semibold",
        "RobotoCondensed-Bold",
        "LiberationSerif-Bold",
        "OpenSans-Italic",
    ],
}
FORMATS = [  # width, height, codec, interlaced, pictures between key frames
    (720, 576, "mpeg2video", True, 12),
    (1280, 720, "libx264", False, 50),
    (720, 576, "libx264", True, 25),
    (640, 360, "libx264", False, 250),
    (1920, 1080, "libx264", True, 25),
    (720, 480, "mpeg2video", True, 15),
]
SHADES = [(235, 40), (235, 75), (25, 230), (30, 175), (205, 30), (235, 110)]  # of ink, and of its plate


@dataclass(frozen=True)
class Layout:
    width: int
    height: int
    codec: str
    interlaced: bool
    key_frames: int
    font: str = "DejaVuSans-Bold"
    size: float = 0.05  # of a headline's type, as a share of the picture's height, like all lengths here
    capitals: bool = False
    shades: tuple[int, int] = SHADES[0]
    role_shades: tuple[int, int] = SHADES[2]
    opacity: float = 1  # of plates; with none, letters have an outline
    full_width: bool = False
    align: float = 0  # 0 left, 0.5 centre, 1 right
    foot: float = 0.88
    headline_on_top: bool = False
    two_lines: bool = False
    flag: bool = False
    name_style: str = "stacked"  # or "comma", or "beside"
    name_replaces: bool = True  # the headline
    animation: str = "cut"
    ticker: str | None = None  # what parts its items, or "flip"
    speed: float = 0.12  # of its crawl, in widths a second
    banner: bool = False

    @classmethod
    def draw(cls, number: int, part: str, language: str) -> "Layout":
        dice = random.Random(f"{part} {number}")
        return cls(
            *FORMATS[number % len(FORMATS)],
            font="ipag" if language == "ja" else dice.choice(FONTS[part]),
            size=dice.uniform(0.042, 0.065),
            capitals=dice.random() < 0.45,
            shades=dice.choice(SHADES),
            role_shades=dice.choice(SHADES),
            opacity=dice.choice([1, 1, 1, 0.8, 0.65, 0]),
            full_width=dice.random() < 0.4,
            align=dice.choice([0, 0, 0, 0.5, 1]),
            foot=dice.uniform(0.82, 0.9),
            headline_on_top=dice.random() < 0.15,
            two_lines=dice.random() < 0.25,
            flag=dice.random() < 0.3,
            name_style=dice.choice(["stacked", "stacked", "stacked", "comma", "beside"]),
            name_replaces=dice.random() < 0.6,
            animation=dice.choice(["cut", "fade", "wipe", "slide", "rise"]),
            ticker=dice.choice([None, None, "  •  ", "  |  ", " +++ ", " " * 10, "  ■  ", "flip"]),
            speed=dice.uniform(0.08, 0.16),
            banner=dice.random() < 0.25,
        )

    def line(self, text: str, size: float, shades: tuple[int, int], opacity: float | None = None) -> np.ndarray:
        """Luma and opacity, as [rows, columns, 2], in the picture's own pixels."""
        opacity = self.opacity if opacity is None else opacity
        ink, plate = shades if opacity else (235, 16)
        is_symbolic = "■" in text and self.font != "ipag"  # which few fonts have
        font = _font("DejaVuSans-Bold" if is_symbolic else self.font, round(2 * size * self.height))
        width, height = round(font.getlength(text) + font.size), round(font.size * 1.45)
        image = Image.new("LA", (width, height), (plate, round(255 * opacity)))
        outline = 0 if opacity else max(font.size // 14, 2)
        at = font.size / 2, height / 2
        ImageDraw.Draw(image).text(at, text, (ink, 255), font, "lm", stroke_width=outline, stroke_fill=(plate, 255))
        squeeze = self.width / self.height * 9 / 16
        return np.asarray(image.resize((round(width / 2 * squeeze), height // 2), Image.Resampling.LANCZOS))

    def stack(self, lines: list[np.ndarray]) -> np.ndarray:
        width = max(round(0.9 * self.width) * self.full_width, *(line.shape[1] for line in lines))
        rows = []
        for line in lines:
            spare = width - line.shape[1]
            left = round(spare * self.align)
            rows.append(np.pad(line, ((0, 0), (left, spare - left), (0, 0)), "edge" if self.full_width else "constant"))
        return np.concatenate(rows)

    def headline(self, text: str, flag: str) -> np.ndarray:
        text = text.upper() if self.capitals else text
        words = text.split()
        halves = [" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])]
        is_long = self.line(text, self.size, self.shades).shape[1] > 0.88 * self.width
        texts = halves if is_long or (self.two_lines and len(words) > 3) else [text]
        lines = [self.line(text, self.size, self.shades) for text in texts]
        return self.stack([self.line(flag, 0.7 * self.size, self.role_shades)] * self.flag + lines)

    def name(self, name: str, role: str = "") -> np.ndarray:
        name = name.upper() if self.capitals else name
        if not role:
            return self.stack([self.line(name, 0.9 * self.size, self.shades)])
        if self.name_style == "comma":
            return self.stack([self.line(f"{name}, {role}", 0.75 * self.size, self.shades)])
        first, second = (
            self.line(name, 0.9 * self.size, self.shades),
            self.line(role, 0.68 * self.size, self.role_shades),
        )
        if self.name_style == "stacked" or first.shape[1] + second.shape[1] > 0.88 * self.width:
            return self.stack([first, second])
        spare = len(first) - len(second)
        return self.stack(
            [np.hstack([first, np.pad(second, ((spare - spare // 2, spare // 2), (0, 0), (0, 0)), "edge")])]
        )


@functools.cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"{name}.ttf", size)
