"""The heavy step for pictures: the lines of text in crops, in strips of a crawl and in subtitles sent as images."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from appliance.screen import gaps, grid, networks
from appliance.screen.crawls import Strip
from appliance.screen.grid import Box
from appliance.screen.networks import Letter
from appliance.screen.watcher import Crop, Look

CELL_PIXELS = 6, 6.4  # the size at which lines are looked for: a whole picture would be 768 by 432
MOST_LINES = 12  # of a crop, or else it is a page of text and only its first lines are read
LEGIBLE = 0.85  # a line's mean confidence
DOUBTFUL = 0.6  # a letter's
LETTER_PIXELS = 48  # the height at which a line would be read in its own proportions

# Spaces that a squeezed line loses: between a name and its role, or after a short word.
_RUN_TOGETHER = r"(?:(?<=[A-ZÀ-Þ]{3}|[a-zà-ÿ]{3})|(?<= [a-z]{2}))(?=[A-ZÀ-Þ][a-zà-ÿ]{3})"
_ZERO_AS_O = re.compile(r"^[0©](?= [^\W\d])|(?<=[A-ZÀ-Þ]{2})0(?=[A-ZÀ-Þ])")
_SIDE_OF_PLATE = re.compile(r"[1Il|\[][A-ZÀ-Þ][a-zà-ÿ]")
# In type without serifs, only their neighbours tell these two letters apart.
_STROKE_AS_I = re.compile(r"(?<=[A-ZÀ-Þ]{2})l(?![a-zà-ÿ])|l(?=[A-ZÀ-Þ]{2})|\bl(?=[bcdgmnrstvz][a-zà-ÿ])")
_STROKE_AS_L = re.compile(r"(?<=[a-zà-ÿ]{2})I(?![A-Z])")
_SMALL_AMONG_CAPITALS = re.compile(r"(?:(?<=[A-Z])|\b)[à-ÿ](?=[A-Z]{2})|(?<=[A-Z]{3})[à-ÿ](?![a-z])")
# Nor do some kanji differ from katakana.
_KANA_TWINS = str.maketrans("口力工卜夕一", "ロカエトター")
_KANJI_AS_KANA = re.compile("(?<=[ァ-ー])[口力工卜夕一](?=[ァ-ー])|(?<=[ァ-ー])口")


class Size(NamedTuple):
    """At which a line is read, in pixels."""

    height: int
    stroke: float  # it is squeezed until its strokes are this far apart


STILL = Size(48, 11)  # at less, accents on capitals are lost
CRAWL = Size(32, 9.5)


class Line(Struct, frozen=True):
    text: str
    box: Box  # of its small letters or capitals
    shade: int | None  # of its plate, if it has an even one
    since: int
    until: int | None = None


class Stretch(Struct, frozen=True):
    """A strip's letters, placed along the crawl."""

    strip: Strip  # without its pixels
    letters: tuple[Letter, ...]


class Reading(Struct, frozen=True):
    look: Look  # without its pixels
    lines: tuple[Line, ...] = ()
    stretches: tuple[Stretch, ...] = ()


def read(look: Look) -> Reading:
    lines = tuple(line for crop in look.crops for line in _lines(crop))
    return Reading(replace(look, crops=(), strips=()), lines, tuple(map(_stretch, look.strips)))


def read_subtitle(image: np.ndarray) -> tuple[str, ...]:
    """An image that holds nothing but lines of text needs no search."""
    inked = _strokes(image).sum(axis=1) > 0
    rows = [(start, end) for _, start, end in grid.runs(grid.along(inked[None], 5) > 0)]
    tallest = max((end - start for start, end in rows), default=0)
    lines = []
    for start, end in [(start, end) for start, end in rows if end - start > max(tallest / 2, 5)][:4]:
        columns = np.flatnonzero(_strokes(image[start:end]).any(axis=0))
        box = Box(start, end, columns[0], columns[-1]).grown(0.1 * tallest, 0.4 * tallest)
        lines.append(text_of(_spell(image[box.slices], STILL)))
    return tuple(filter(None, lines))


def text_of(letters: Sequence[Letter]) -> str:
    text = "".join(letter.text for letter in letters)
    text = re.sub("[０-９Ａ-Ｚａ-ｚ]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    text = re.sub(_RUN_TOGETHER, " ", text)
    text = _STROKE_AS_I.sub("I", _STROKE_AS_L.sub("l", text))
    text = _SMALL_AMONG_CAPITALS.sub(lambda small: small[0].upper(), text)
    text = _ZERO_AS_O.sub("O", text.strip())
    text = _KANJI_AS_KANA.sub(lambda kanji: kanji[0].translate(_KANA_TWINS), text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_legible(letters: Sequence[Letter]) -> bool:
    confidences = [letter.confidence for letter in letters if letter.text.isalnum()]
    return len(confidences) > 1 and fmean(confidences) >= LEGIBLE


def _lines(crop: Crop) -> Iterator[Line]:
    image, whole = crop.pixels, crop.box
    height, width = round(whole.height * CELL_PIXELS[0]), round(whole.width * CELL_PIXELS[1])
    to_cells = whole.height / len(image), whole.width / image.shape[1]
    cores = _side_by_side(networks.find_lines(image, height, width))
    # A line in the margin is cut through, and belongs to another crop.
    cores = [core for core in cores if 1 < (core.top + core.bottom) / 2 * to_cells[0] < whole.height - 1]
    cells = {core: core.scaled(*to_cells).slices for core in cores}
    wanted = [core for core, at in cells.items() if crop.fresh[at].sum() >= 2 and crop.moving[at].mean() < 0.5]
    for core in sorted(wanted)[:MOST_LINES]:
        # The detector's core is about the middle half of a line.
        box = core.grown(0.75 * core.height, core.height).meet(Box(0, len(image), 0, image.shape[1]))
        pixels = image[box.slices]
        top, bottom = _body(pixels)
        above, below = (round(share * max(bottom - top, len(pixels) / 4)) for share in (0.85, 0.65))  # accents, tails
        letters = _spell(pixels[max(top - above, 0) : bottom + below], STILL)
        rows = pixels[max(top - 2, 0) : bottom + 2]
        starts = {0, *gaps.wide(rows, letters), *gaps.new_plate(rows, letters)}
        for first, last in pairwise(sorted({*starts, len(letters)})):
            if is_legible(part := _trimmed(letters[first:last])):
                left, right = (box.left + letter.place * box.width for letter in (part[0], part[-1]))
                body = Box(box.top + top, box.top + bottom, left, right).grown(0, (bottom - top) / 3)
                placed = body.scaled(*to_cells).moved(whole.top, whole.left)
                yield Line(text_of(part), placed, _shade(image[body.grown(1, 0).slices]), crop.since, crop.until)


def _trimmed(letters: list[Letter]) -> list[Letter]:
    """Without what the side of a plate was taken for."""
    head = "".join(letter.text for letter in letters[:3])
    is_doubtful = len(head) == 3 and letters[0].confidence < DOUBTFUL and (head[1] == " " or head[1:].istitle())
    return letters[1:] if (is_doubtful and head[0] not in "AEO0ÀÉY") or _SIDE_OF_PLATE.match(head) else letters


def _shade(line: np.ndarray) -> int | None:
    """Of the columns between letters."""
    contrast = np.ptp(line, axis=0)
    shades = np.sort(line[:, contrast <= np.sort(contrast)[len(contrast) // 5]], axis=None)
    dark, middle, light = (int(shades[len(shades) * tenths // 10]) for tenths in (1, 5, 9))
    return middle if light - dark < gaps.PLATE_STEP else None


def _side_by_side(cores: list[Box]) -> list[Box]:
    """The detector sometimes parts a line at a space."""
    joined: list[Box] = []
    for core in sorted(cores, key=lambda core: core.left):
        for number, other in enumerate(joined):
            shared = core.meet(other)
            if shared.height > 0.7 * max(core.height, other.height) and -shared.width < 2.5 * core.height:
                joined[number] = other.union(core)
                break
        else:
            joined.append(core)
    return joined


def _stretch(strip: Strip) -> Stretch:
    if strip.pixels is None:
        return Stretch(strip, ())
    letters: list[Letter] = []
    if strip.pixels.shape[1] > len(strip.pixels):
        pixels = _fields_in_step(strip.pixels)
        top, bottom = _body(pixels)
        line = pixels[max(round(top - 0.55 * (bottom - top)), 0) : round(bottom + 0.45 * (bottom - top))]
        letters = gaps.with_bars(pixels, top, bottom, _spell(line, CRAWL))
    placed = [replace(letter, place=strip.left + letter.place * (strip.right - strip.left)) for letter in letters]
    return Stretch(replace(strip, pixels=strip.pixels[:0]), tuple(placed) if is_legible(placed) else ())


def _fields_in_step(pixels: np.ndarray) -> np.ndarray:
    """An interlaced crawl has moved between a picture's two fields."""
    pairs = len(pixels) // 2
    even, odd = pixels[0 : 2 * pairs : 2].astype(np.int16), pixels[1::2]
    shift = min(range(-8, 9), key=lambda shift: np.abs(even - np.roll(odd, shift, axis=1)).sum())
    woven = pixels.copy()
    woven[1::2] = np.roll(odd, shift, axis=1)
    return woven


def _spell(pixels: np.ndarray, size: Size) -> list[Letter]:
    strokes = _strokes(pixels)
    busiest = strokes[strokes.sum(axis=1).argmax()]
    distances = np.diff(np.flatnonzero(busiest))
    natural = pixels.shape[1] * LETTER_PIXELS / len(pixels)
    apart = distances[distances <= 3 * median(distances)].mean() if len(distances) > 3 else np.inf
    width = np.clip(pixels.shape[1] * size.stroke / apart, 0.6 * natural, 1.3 * natural)
    return networks.spell(pixels, size.height, round(width))


def _strokes(pixels: np.ndarray) -> np.ndarray:
    """One mark wherever a row turns lighter."""
    lighter = pixels[:, 2:].astype(np.int16) - pixels[:, :-2] > grid.CONTRAST
    return lighter[:, 1:] & ~lighter[:, :-1]


def _body(pixels: np.ndarray) -> tuple[int, int]:
    """The rows of the line nearest the middle, without what rises above most of its letters or hangs below."""
    strokes = _strokes(pixels).sum(axis=1)
    middle = len(strokes) // 2
    busiest = strokes[len(strokes) // 4 : middle + len(strokes) // 4 + 1].max()
    bodies = [(start, end) for _, start, end in grid.runs(strokes[None] >= 0.3 * busiest)]
    return max(bodies, key=lambda body: min(body[1], middle * 1.5) - max(body[0], middle * 0.5))
