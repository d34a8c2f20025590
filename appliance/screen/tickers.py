"""Joining the strips of a crawl into whole items, each in the same words at every lap."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from appliance.screen import gaps, likeness, ocr
from appliance.screen.crawls import Strip
from appliance.screen.networks import Letter
from appliance.screen.ocr import Stretch
from appliance.stories import sentences
from appliance.timeline import ScreenText

MOST_ITEMS = 100  # remembered
FORGOTTEN_MS = 30 * 60_000
LONGEST_LAP_MS = 300_000  # that an item's cut-off end waits for the whole of it
PAUSE_MS = 30_000  # or that it waits for the crawl to come back
MOST_LETTERS = 400  # of an item, where nothing parts them
SHORTEST_MS = 1000
LONGEST_WORD = 16
SEAM_SAMPLES = 12  # how far two readings may differ on a letter's place

# A dash is a pause within an item.
_SEPARATOR = re.compile(
    r"[•●○◦■□▪▫◆◇♦★☆▶►▸▲▼|｜│¦◎※]+|[·・](?= )|(?<= )[·・]|(?<!\S)[·・/*+>»#~]+(?!\S)|[+*/>]{2,}| [.] "
)


class Crawl(Struct, frozen=True):
    letters: tuple[Letter, ...] = ()  # of the item that has not ended
    began: int = 0  # when that came on screen
    is_cut: bool = True  # its beginning was not seen


class State(Struct, frozen=True):
    crawls: dict[int, Crawl] = {}
    told: tuple[tuple[str, int], ...] = ()  # each item, and when it last went by
    scraps: tuple[ScreenText, ...] = ()  # items that were cut off, until a lap shows them whole


def step(state: State, stretches: Sequence[Stretch], time: int, final: bool) -> tuple[State, list[ScreenText]]:
    crawls, scraps, whole = dict(state.crawls), list(state.scraps), []
    for stretch in stretches:
        crawl = crawls.pop(stretch.strip.crawl, Crawl(began=stretch.strip.time))
        if stretch.strip.pixels is None:
            continue
        crawl, items = _extend(crawl, stretch)
        if not stretch.strip.is_last:
            crawls[stretch.strip.crawl] = crawl
        whole += [item for item, is_cut in items if not is_cut]
        scraps += [item for item, is_cut in items if is_cut and sentences.size(item.text) >= 3]
    due = [scrap for scrap in scraps if final or time - scrap.end > (LONGEST_LAP_MS if crawls else PAUSE_MS)]
    if not (whole or due):
        return State(crawls, state.told, tuple(scraps)), []
    told = {text: last for text, last in state.told if time - last < FORGOTTEN_MS}
    new = []
    for item in [*whole, *sorted(due, key=lambda scrap: -len(scrap.text))]:
        before = next((text for text in told if _is_lap(item.text, text, item in whole)), None)
        if before is None or item in whole:
            new.append(replace(item, text=before or item.text))
        told.pop(before or "", None)
        told[before or item.text] = item.end
    waiting = [scrap for scrap in scraps if scrap not in due][-MOST_ITEMS:]
    return State(crawls, tuple(told.items())[-MOST_ITEMS:], tuple(waiting)), new


def _is_lap(text: str, told: str, is_whole: bool) -> bool:
    return likeness.same(told, text) if is_whole else likeness.contains(told, text[1:-1])


def _extend(crawl: Crawl, stretch: Stretch) -> tuple[Crawl, list[tuple[ScreenText, bool]]]:
    """The items that a strip ends, each with whether it may be cut off."""
    strip = stretch.strip
    letters = _spliced(crawl.letters, stretch.letters, strip.left)
    is_blank_after = bool(letters) and strip.right - letters[-1].place > 6 * SEAM_SAMPLES
    letters = _whole_words(letters, strip, crawl.is_cut and not crawl.letters)

    def item(first: int, last: int, began: int) -> ScreenText:
        # A letter comes on screen at the right of the window, and takes about a window's width to cross it.
        part = letters[first:last]
        entered, left = (strip.time - round((strip.right - part[n].place) / strip.speed) for n in (0, -1))
        start = began if first == 0 else min(max(entered, began), strip.time)
        return ScreenText(
            start, max(left, strip.time, start + SHORTEST_MS), "ticker", ocr.text_of(part).strip(" ,-–—・")
        )

    *ended, (first, last) = _items(letters, strip.is_last)
    items = [(item(a, b, crawl.began), crawl.is_cut and a == 0) for a, b in ended if a < b]
    is_cut = crawl.is_cut and not ended
    if first < last and (strip.is_last or last - first > MOST_LETTERS):
        items.append((item(first, last, crawl.began), is_cut or not is_blank_after))
        first, is_cut = last, False
    began = item(first, last, crawl.began).start if first < last else strip.time
    worthy = [(text, is_cut) for text, is_cut in items if sentences.size(text.text) >= 2]
    return Crawl(tuple(letters[first:]), began, is_cut), worthy


def _whole_words(letters: list[Letter], strip: Strip, is_first: bool) -> list[Letter]:
    """Without a word that the window cuts, where no other strip shows the rest of it."""
    spaces = [number for number, letter in enumerate(letters) if letter.text == " "]
    first, last = 0, len(letters)
    if spaces and is_first and letters[0].place - strip.left < 1.5 * SEAM_SAMPLES and spaces[0] < LONGEST_WORD:
        first = spaces[0] + 1
    if spaces and strip.is_last and strip.right - letters[-1].place < SEAM_SAMPLES and last - spaces[-1] < LONGEST_WORD:
        last = spaces[-1]
    return letters[first:last]


def _spliced(old: Sequence[Letter], new: Sequence[Letter], left: int) -> list[Letter]:
    """Two readings that overlap, joined at the letter that they agree on nearest the middle of the overlap."""
    if not old or not new:
        return [*old, *new]
    middle = (left + old[-1].place) / 2
    seams = [
        (abs(a.place - middle) + 4 * abs(a.place - b.place) - 40 * (old[i - 1].text == new[j - 1].text), i, j)
        for i, a in enumerate(old)
        if a.place > left
        for j, b in enumerate(new[:30])
        if a.text == b.text != " " and abs(a.place - b.place) < SEAM_SAMPLES
    ]
    if seams:
        _, i, j = min(seams)
        return [*old[:i], *new[j:]]
    rest = [letter for letter in new if letter.place > old[-1].place + SEAM_SAMPLES / 2]
    old, rest = old[: len(old) - (old[-1].text == " " and len(old) > 1)], rest[bool(rest) and rest[0].text == " " :]
    mark = "|" if rest and rest[0].place - old[-1].place > gaps.WIDE_GAP * gaps.pitch([*old, *rest]) else " "
    return [*old, *[replace(letter, text=mark) for letter in rest[:1]], *rest]


def _items(letters: Sequence[Letter], is_last: bool) -> Iterator[tuple[int, int]]:
    """From and to which letter each item runs. The last goes on, and may be empty."""
    text = "".join(letter.text[:1] for letter in letters)
    breaks = [match.span() for match in _SEPARATOR.finditer(text)]
    # What is near the end may be misread, and the next strip shows it again.
    sure = [(start, end) for start, end in breaks if is_last or end < len(text) - 8]
    for (_, first), (last, _) in pairwise([(0, 0), *sure, (len(text), 0)]):
        yield first, max(first, last)
