"""The views of the bulletin, as flat drawings. Needs the DejaVu fonts."""

import random

from PIL import Image, ImageDraw, ImageFont

SIZE = (640, 360)
Pen = ImageDraw.ImageDraw
GUESTS = {  # wall, clothes, where they stand
    "guest1": ("#7a3b2e", "#1f2a44", 420),
    "guest2": ("#e8c98f", "#3d7a5c", 210),
    "guest3": ("#4f9a94", "#f4f6f8", 400),
    "guest4": ("#2b2b38", "#c1272d", 230),
}


def picture(view: str, speaker: str, caption: str, name: str, mouth_open: bool) -> Image.Image:
    image = Image.new("RGB", SIZE)
    pen = ImageDraw.Draw(image)
    if view == "studio":
        _backdrop(pen, "#0b1f4b", "#1f5fa8")
        pen.ellipse((370, 40, 590, 260), "#2f7fd0", "#9fd0ff", 3)
        for inset in (35, 80):
            pen.ellipse((370 + inset, 40, 590 - inset, 260), None, "#9fd0ff", 2)
        pen.line((370, 150, 590, 150), "#9fd0ff", 2)
        _person(pen, 220, "#b3263a", "#3a2418", mouth_open)
        pen.polygon([(40, 275), (600, 275), (640, 360), (0, 360)], "#d7e0ec")
    elif view == "interview":
        wall, clothes, x = GUESTS[speaker]
        _backdrop(pen, wall, "#77706a")
        pen.rectangle((560 - x, 50, 700 - x, 200), "#dce8f0", "#ffffff", 6)
        _person(pen, x, clothes, "#55504c", mouth_open)
    else:
        SCENES[view](pen)
    if caption and view != "titles":
        pen.rectangle((28, 300, 64 + pen.textlength(caption, _font(20)), 336), "#ffffff")
        pen.rectangle((28, 300, 36, 336), "#d62839")
        pen.text((48, 318), caption, "#10203f", _font(20), "lm")
    if name:
        first, second = name.split("\n")
        pen.rectangle((28, 246, 60 + max(pen.textlength(first, _font(18)), 180), 296), "#10203f")
        pen.text((40, 260), first, "#ffffff", _font(18), "lm")
        pen.text((40, 283), second, "#c9d6f2", _font(14), "lm")
    pen.rectangle((452, 10, 630, 30), "#10203f")
    pen.text((541, 20), "NOTÍCIAS FICTÍCIAS", "#ffffff", _font(13), "mm")
    return image


def ticker(items: list[str]) -> Image.Image:
    """One lap of the crawl."""
    text = "".join(f"{item}   •   " for item in items)
    image = Image.new("RGB", (round(_font(14).getlength(text)), 20), "#10203f")
    ImageDraw.Draw(image).text((0, 10), text, "#ffffff", _font(14), "lm")
    return image


def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype("DejaVuSans-Bold.ttf", size)


def _backdrop(pen: Pen, top: str, bottom: str) -> None:
    ends = list(zip(bytes.fromhex(top[1:]), bytes.fromhex(bottom[1:]), strict=True))
    for y in range(SIZE[1]):
        pen.line((0, y, SIZE[0], y), tuple(a + (b - a) * y // SIZE[1] for a, b in ends))


def _person(pen: Pen, x: int, clothes: str, hair: str, mouth_open: bool) -> None:
    pen.rounded_rectangle((x - 85, 195, x + 85, 420), 55, clothes)
    pen.rectangle((x - 16, 165, x + 16, 205), "#d9a17c")
    pen.ellipse((x - 54, 58, x + 54, 172), hair)
    pen.ellipse((x - 42, 80, x + 42, 184), "#e8b48f")
    for eye in (x - 17, x + 17):
        pen.ellipse((eye - 4, 120, eye + 4, 128), "#2a1c14")
    pen.ellipse((x - 11, 153, x + 11, 164 if mouth_open else 157), "#8c3b3b")


def _titles(pen: Pen) -> None:
    _backdrop(pen, "#d62839", "#5c0f2e")
    pen.text((320, 165), "JORNAL DA NOITE", "#ffffff", _font(48), "mm")
    pen.text((320, 220), "boletim sintético", "#ffd9dd", _font(20), "mm")


def _houses(pen: Pen, sky: tuple[str, str], lean: int) -> None:
    _backdrop(pen, *sky)
    dice = random.Random(lean)
    for x in range(-20, 640, 110):
        top, tilt = dice.randint(110, 200), dice.randint(-lean, lean)
        pen.polygon([(x, 360), (x + tilt, top), (x + 100 + tilt, top + tilt), (x + 100, 360)], "#f0e6d6")
        pen.polygon([(x - 6 + tilt, top), (x + 50 + tilt, top - 40), (x + 106 + tilt, top + tilt)], "#b5502f")
        for left in (x + 18, x + 60):
            pen.rectangle((left, top + 40, left + 22, top + 72), "#35506b")
        if lean:
            pen.line([(x + 50 + dice.randint(-14, 14), y) for y in range(top + 20, 360, 25)], "#3b3027", 3)


def _parliament(pen: Pen) -> None:
    _backdrop(pen, "#5aa6e8", "#d8ecfb")
    pen.polygon([(90, 130), (320, 45), (550, 130)], "#efe9dc")
    pen.rectangle((100, 130, 540, 280), "#7d776c")
    for x in range(110, 540, 65):
        pen.rectangle((x, 130, x + 30, 280), "#f8f4ea")
    pen.rectangle((0, 280, 640, 360), "#b9b2a3")


def _chart(pen: Pen) -> None:
    _backdrop(pen, "#12332c", "#0b1d1a")
    for number, height in enumerate((210, 185, 150, 120, 80)):
        pen.rectangle((90 + 96 * number, 280 - height, 160 + 96 * number, 280), "#f2b544")


def _hospital(pen: Pen) -> None:
    _backdrop(pen, "#27405c", "#8a97a8")
    pen.rectangle((250, 60, 620, 360), "#f4f8fb")
    for x in range(275, 600, 56):
        for y in (170, 225):
            pen.rectangle((x, y, x + 36, y + 34), "#69b3d6")
    pen.rectangle((400, 80, 470, 150), "#1769aa")
    pen.text((435, 115), "H", "#ffffff", _font(54), "mm")


def _pitch(pen: Pen) -> None:
    for stripe in range(8):
        pen.rectangle((80 * stripe, 0, 80 * stripe + 80, 360), "#2e8b3d" if stripe % 2 else "#37a048")
    for box in ((30, 40, 320, 320), (320, 40, 610, 320), (30, 110, 110, 250), (530, 110, 610, 250)):
        pen.rectangle(box, None, "#ffffff", 3)
    pen.ellipse((270, 130, 370, 230), None, "#ffffff", 3)
    dice = random.Random(0)
    for player in range(20):
        x, y = dice.randint(60, 570), dice.randint(55, 285)
        pen.ellipse((x, y, x + 14, y + 14), "#c1272d" if player % 2 else "#f7f7f7")


def _weather(pen: Pen) -> None:
    _backdrop(pen, "#39465a", "#8696ab")
    for x, y in ((70, 80), (340, 55)):
        for left, top in ((0, 30), (55, 0), (115, 30)):
            pen.ellipse((x + left, y + top, x + left + 120, y + 110), "#e6ebf2")
        for drop in range(x + 40, x + 220, 35):
            pen.line((drop, y + 125, drop - 15, y + 175), "#9fd0ff", 5)


SCENES = {
    "titles": _titles,
    "town": lambda pen: _houses(pen, ("#f7b267", "#fde9c9"), 0),
    "ruins": lambda pen: _houses(pen, ("#343a46", "#8b8f99"), 22),
    "parliament": _parliament,
    "chart": _chart,
    "hospital": _hospital,
    "pitch": _pitch,
    "weather": _weather,
}
