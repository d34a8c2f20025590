"""What lines that came on screen together are: a name and a role, a headline, or something else.

No layout is known beforehand. What holds for any channel is that a strap lies near the foot or the top of the picture,
that its lines are stacked and aligned, and that a role is in no larger type than its name.
"""

import functools
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from appliance import dictionary, hub
from appliance.phrases import fold
from appliance.screen import grid
from appliance.screen.grid import COLUMNS
from appliance.screen.ocr import Line
from appliance.stories import places, sentences
from appliance.stories.names import tagger
from appliance.stories.names.features import names_in
from appliance.stories.names.words import HIRAGANA, KANA, KANJI, PARTICLES, is_common
from appliance.timeline import ScreenKind

HEADLINE_ROWS = 2 * grid.ROWS / 3  # a name may stand higher than this, as it may be above a headline
MOST_LINES = 4  # of a strap
SMALLEST_CELLS = 1.1  # a headline's letters are taller
POSTER_CELLS = 6  # and less tall than this
NAME_EVIDENCE = 2
SHORT_WORD = 6  # letters
SAFE_CELLS = 2  # graphics keep clear of the sides of the picture, and scenery does not

CLOCK = re.compile(r"^\d{1,2}[:h.]\d\d(:\d\d)?( ?[AP]M)?(\s+|$)|^\d\d:\d\d(?=[A-ZÀ-Þ])|\s+\d{1,2}:\d\d(:\d\d)?$")
_NAME_THEN_ROLE = re.compile(r"\s*[,，、|｜•·/(（]\s*|\s+[-–—]\s+")
_HONORIFIC = re.compile(r"^(dra?|prof|sra?|mrs?|ms|sir|eng|d)\.? |\s*(さん|氏)$", re.IGNORECASE)
_JAPANESE = re.compile(f"[{HIRAGANA}{KANA}{KANJI}]")
_JAPANESE_NAME = re.compile(rf"[{KANJI}]{{1,3}} ?([{KANJI}]{{1,3}}|[{HIRAGANA}]{{2,3}})|[{KANA}]+([・ ][{KANA}]+)+")


class Strap(NamedTuple):
    kind: ScreenKind
    text: str
    lines: tuple[Line, ...]  # it is on screen for as long as the first is


def sort(lines: Sequence[Line], language: str, names: Sequence[Sequence[Line]] = ()) -> Iterator[Strap]:
    """`names` are the lines of earlier name straps: a channel sets them all alike."""
    for stack in _stacks([line for line in lines if sum(map(str.isalpha, _bare(line.text))) >= 2]):
        yield from _sort_stack(stack, language, names)


def are_stacked(upper: Line, lower: Line) -> bool:
    a, b = upper.box, lower.box
    size = min(max(a.height, b.height), 2 * min(a.height, b.height))
    misalignment = min(abs(a.left - b.left), abs(a.right - b.right), abs(a.left + a.right - b.left - b.right) / 2)
    is_next = a.top < b.top and -0.3 * size < b.top - a.bottom < 2.2 * size
    return is_next and misalignment < 2.5 * size and _are_together(upper, lower)


def says(kind: str, text: str) -> bool:
    """Whether a text has a word of one of the lists in words.toml."""
    return bool(_words(kind).search(fold(text)))


def _are_together(one: Line, other: Line) -> bool:
    return all(a.until is None or b.since < a.until for a, b in ((one, other), (other, one)))


def _stacks(lines: Sequence[Line]) -> list[list[Line]]:
    stacks: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.box):
        before = [stack for stack in stacks if are_stacked(stack[-1], line) or _is_role_beside(stack[-1], line)]
        after = [stack for stack in stacks if len(stack) == 1 and _is_role_beside(line, stack[0])]
        if before:
            before[-1].append(line)
        elif after:
            after[0].insert(0, line)
        else:
            stacks.append([line])
    return stacks


def _is_role_beside(name: Line, role: Line) -> bool:
    shared = name.box.meet(role.box)
    is_near = shared.height > 0 and name.box.left < role.box.left and -shared.width < 5 * name.box.height
    is_name = _name_words(_name_and_rest(name.text)[0]) is not None and not _is_flag(name)
    return is_near and is_name and not _is_flag(role) and _are_together(name, role)


def _sort_stack(stack: list[Line], language: str, names: Sequence[Sequence[Line]]) -> Iterator[Strap]:
    flags = [line for line in stack if _is_flag(line)]
    stack = [line for line in stack if line not in flags]
    yield from (Strap("other", line.text, (line,)) for line in flags)
    if not stack:
        return
    box = stack[0].box.union(stack[-1].box)
    is_low = grid.is_low(box)
    may_be_strap = len(stack) <= MOST_LINES
    if may_be_strap and (named := _name_strap(stack, language, is_low, names)):
        yield named
        stack = [line for line in stack if line not in named.lines]
    paragraphs = _paragraphs(stack)
    is_placed = box.bottom > HEADLINE_ROWS if is_low else grid.is_at_edge(box)
    is_poster = any(line.box.height > POSTER_CELLS for line in stack)  # or a logo, with its motto
    headlines = [p for p in paragraphs if may_be_strap and is_placed and not is_poster and _may_be_headline(p, is_low)]
    headline = max(headlines, key=lambda p: p[0].box.height ** 2 * len(_joined(p)) ** 0.5, default=None)
    for paragraph in paragraphs:
        yield Strap("headline" if paragraph is headline else "other", _joined(paragraph), tuple(paragraph))


def _paragraphs(stack: list[Line]) -> list[list[Line]]:
    """Lines in one type on one plate run on."""
    paragraphs: list[list[Line]] = []
    for line in stack:
        last = paragraphs[-1][-1] if paragraphs else None
        if last and _runs_on(last, line):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return paragraphs


def _runs_on(upper: Line, lower: Line) -> bool:
    if not are_stacked(upper, lower):
        return False
    if lower.text[0].islower():
        # A line's height is that of its capitals or of its small letters, so one type can measure half as much again.
        return _are_alike(upper, lower, 1.5)
    is_kicker = upper.box.width < lower.box.width / (3 if " " in upper.text else 2)  # a line would not break so soon
    return not is_kicker and _are_alike(upper, lower)


def _are_alike(upper: Line, lower: Line, ratio: float = 1.25) -> bool:
    heights, pitches = upper.box.height / lower.box.height, _pitch(upper) / _pitch(lower)
    is_one_size = 1 / ratio < heights < ratio or (1 / 1.5 < heights < 1.5 and 1 / 1.12 < pitches < 1.12)
    is_one_plate = upper.shade is None or lower.shade is None or abs(upper.shade - lower.shade) < 40
    return is_one_size and is_one_plate and upper.text.isupper() == lower.text.isupper()


def _pitch(line: Line) -> float:
    return line.box.width / len(line.text)


def _may_be_headline(paragraph: list[Line], is_low: bool) -> bool:
    text, box = _joined(paragraph), paragraph[0].box
    words = sentences.size(re.sub(r"\b(\w) (?=\w\b)", r"\1", text))  # a logo may space its letters
    letters = sum(map(str.isalpha, text))
    is_aside = box.left > COLUMNS * 0.6 or (not is_low and box.right < COLUMNS * 0.4)
    is_logo = is_aside and words <= 3 and box.width < COLUMNS / 4 and letters < 14
    if not is_low and not (grid.is_at_edge(box) and box.left > SAFE_CELLS and box.right < COLUMNS - SAFE_CELLS):
        return False
    is_address = re.search(r"www\.|\.(com|pt|es|gal|jp|uk)\b|^[@#]", text, re.IGNORECASE)
    is_long = words >= 3 or (is_low and words >= 2 and letters >= 14)
    return is_long and letters > len(text) / 2 and box.height >= SMALLEST_CELLS and not (is_logo or is_address)


def _name_strap(stack: list[Line], language: str, is_low: bool, names: Sequence[Sequence[Line]]) -> Strap | None:
    margins = {}
    for number, line in enumerate(stack):
        name, role = _name_and_rest(line.text)
        if _name_words(name) is None:
            continue
        lines = [line]
        beside = stack[number + 1 : number + 2] or [above for above in stack[:number][-1:] if is_role(above.text)]
        if not role and beside and _may_be_role(line, beside[0]):
            lines += next(p for p in _paragraphs([o for o in stack if o is not line]) if beside[0] in p)[:2]
            role = _joined(lines[1:])
        # The first line of a headline may be no more than a name.
        runs_on = len(lines) > 1 and _are_alike(line, lines[1]) and role[:1].islower()
        doubt = -1.5 if any(_are_set_alike(lines, earlier) for earlier in names) else 0 if is_low else 2
        if not runs_on and (margin := _evidence(name, role, language) - NAME_EVIDENCE - doubt) >= 0:
            margins[Strap("name", f"{name}\n{role}".strip(), tuple(lines))] = margin
    return max(margins, key=margins.__getitem__, default=None)


def _are_set_alike(lines: Sequence[Line], others: Sequence[Line]) -> bool:
    return min(len(lines), len(others)) > 1 and all(
        abs(one.box.bottom - other.box.bottom) < 0.8 and _are_alike(one, other)
        for one, other in zip(lines, others[:2], strict=False)
    )


def _name_and_rest(text: str) -> tuple[str, str]:
    """A role on the name's own line comes after a mark, in another case, or is known by its first word."""
    text = re.sub(r"^l", "I", text)
    name, *rest = _NAME_THEN_ROLE.split(text, maxsplit=1)
    words = name.split()
    if _JAPANESE.search(name) and not rest and len(words) > 1 and is_role(words[-1]):
        count = 1 if len(words[0]) > 3 else 2  # the space within a name may be missing
        return " ".join(words[:count]), " ".join(words[count:])
    for number in range(2, min(len(words), 5)):
        before, word = " ".join(words[:number]), words[number]
        opens_role = is_role(word) or (is_role(after := "".join(words[number + 1 : number + 2])) and after.islower())
        if word[0].isupper() and not word.isupper() and (before.isupper() or opens_role):
            return before, text.partition(before)[2].strip()
    return name, "".join(rest).rstrip(")）")


def is_role(text: str) -> bool:
    return says("roles", text) or says("journalists", text) or says("bodies", text)


def _may_be_role(name: Line, role: Line) -> bool:
    # Small letters are less tall than capitals of the same type, and a short word is measured by its capital.
    is_taller = (role.text.isupper() or len(role.text) <= SHORT_WORD) and not name.text.isupper()
    allowance = 1.6 if is_taller and is_role(role.text) else 1.45 if is_taller else 1.2
    return role.box.height <= allowance * name.box.height


def _name_words(text: str) -> list[str] | None:
    """The words that matter of something that has the shape of a name."""
    text = _HONORIFIC.sub("", text)
    if _JAPANESE.search(text):
        return [text] if _JAPANESE_NAME.fullmatch(text) else None
    words = [word for word in text.split() if word.lower() not in PARTICLES]
    is_shaped = all(re.fullmatch(r"[^\W\d_]+([-'’][^\W\d_]+)*|\w\.", word) and not word.islower() for word in words)
    return words if is_shaped and 2 <= len(words) <= 5 else None


def _evidence(name: str, role: str, language: str) -> float:
    words = _name_words(name) or []
    bare = _HONORIFIC.sub("", name)
    mentions = [m for m in tagger.mentions(bare, language) if len(m.text) >= len(bare) - 1]
    evidence = (1.5 * is_role(role) or 0.75 * says("trades", role)) + 1.5 * bool(role) + 2 * (bare != name)
    evidence += sum(2 * mention.confidence if mention.type == "person" else -1 for mention in mentions)
    evidence -= 3 * bool(places.lookup(bare)) + 2 * is_role(bare) * (not _is_listed(words[-1], "family"))
    if _JAPANESE.search(bare):
        return evidence + 1.5 * (" " in bare)
    first, *others = (_plainness(word, language) for word in words)
    evidence += 2 if _is_listed(words[0], "given") else 0.75 - 2.5 * first
    evidence += _is_listed(words[-1], "family") + 0.25 - 0.75 * sum(others)  # many a surname is a plain word
    return evidence + (not bare.isupper() and language != "en")  # only English gives a headline's words capitals


def _plainness(word: str, language: str) -> float:
    """1 for an ordinary word, 0 for a name or no known word, and a half for one that is both."""
    if language not in dictionary.LANGUAGES:
        is_word, is_name = is_common(word.lower()), False
    else:
        forms = [form.text for form in dictionary.lookup(dictionary.fold(word), language)]
        is_word, is_name = word.lower() in forms, word.capitalize() in forms
    return is_word / (1 + (is_name or _is_listed(word, "given") or _is_listed(word, "family")))


def _is_flag(line: Line) -> bool:
    return bool(_words("flags").fullmatch(fold(_bare(line.text)).strip(" :•|")))


def _bare(text: str) -> str:
    return CLOCK.sub("", text)


def _joined(lines: Sequence[Line]) -> str:
    text = " ".join(_bare(line.text) for line in lines)
    flag = _words("flags").match(fold(text))
    if (
        flag
        and text[: flag.end()].isupper()
        and not text[flag.end() :].lstrip()[:1].islower()
        and (" " in flag[0] or not text.isupper() or ":" in text[flag.end() :][:1])
    ):
        text = text[flag.end() :].lstrip(" :•|-") or text
    return re.sub(rf"(?<={_JAPANESE.pattern}) (?={_JAPANESE.pattern})", "", text) if len(lines) > 1 else text


def _is_listed(word: str, kind: str) -> bool:
    return fold(word).lower() in _names(kind)


@functools.cache
def _names(kind: str) -> frozenset[str]:
    return frozenset(fold(name).lower() for name, _ in names_in(kind))


@functools.cache
def _words(kind: str) -> re.Pattern[str]:
    pattern = tomllib.loads((hub.SHIPPED / "screen" / "words.toml").read_text("utf-8"))[kind].replace("\n", "")
    return re.compile(rf"(?<![a-z])({pattern})(?![a-z])", re.IGNORECASE)
