"""Synthetic programmes with known cuts. Their voices, pauses, sounds and shots are simulated, faults included."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from appliance.timeline import Background, Repeat, ScreenText, Segment, Shot, StoryKind, Timeline, Turn, Word
from models.boundaries import mishearings
from models.boundaries.items import Item, frames

NAMES = ("Ana Lobo", "Rui Matos", "Clara Vidal", "Tom Reed", "Sara Nunes", "Paul Marsh", "Marta Rey", "Hugo Lima")
LINKS = {"pt": "E ", "en": "And ", "es": "Y ", "gl": "E ", "ja": "では、"}
ERROR_RATES = {"garbled": (0.08, 0.25), "mangled": (0.25, 0.45)}  # in the words of journalists, and of guests
PLACES = ("Lisboa", "Porto", "Madrid", "London", "Atlanta", "Vigo", "Berlin")


class Source(Struct, frozen=True):
    """Which evidence a programme comes with."""

    speakers: str = "known"  # known, marked (a change is seen, but no return) or none
    pauses: str = "telling"  # telling (longer between stories), even or none
    jingles: bool = True
    music: bool = True
    shots: bool = True
    repeats: bool = True
    text: str = "clean"  # clean, garbled, mangled, capitals or unpunctuated
    straps: bool = False


TEXT_ALONE = Source("none", "none", False, False, False, False)


class Passage(NamedTuple):
    start: int
    kind: StoryKind
    item: Item | None


class Programme(NamedTuple):
    timeline: Timeline
    passages: list[Passage]


def any_source(rng: random.Random) -> Source:
    text = rng.choices(("clean", "garbled", "mangled", "capitals", "unpunctuated"), (3, 4, 3, 2, 0.6))[0]
    pauses = rng.choice(("telling", "even", "even"))
    if rng.random() < 0.5:
        speakers = rng.choices(("none", "marked"), (6, 1))[0]
        pauses = pauses if rng.random() < 0.3 else "none"
        return Source(speakers, pauses, False, False, False, False, text, straps=rng.random() < 0.15)
    text = {"capitals": "clean", "mangled": "garbled"}.get(text, text)  # where there are voices, the words are ours
    jingles, music, shots, repeats = (rng.random() < share for share in (0.6, 0.8, 0.6, 0.5))
    straps = shots and rng.random() < 0.4
    return Source("known", pauses, jingles, music, shots, repeats, text, straps)


def assemble(items: Sequence[Item], source: Source, seed: int, loose: bool = False, stories: int = 16) -> Programme:
    """Headlines, then reports, interviews and runs of briefs, with one or two anchors, a sports anchor and a break.

    The items are of one language. The same seed gives the same running order from any source. A `loose` programme is
    less tidy than its scripts, as real ones are.
    """
    rng = random.Random(f"order {seed}")
    studio = _Studio(items[0].language, source, random.Random(f"studio {seed}"))
    stock = {layout: [item for item in items if item.layout == layout] for layout in {item.layout for item in items}}
    for _, pile in sorted(stock.items()):
        rng.shuffle(pile)
    order: list[Item] = []
    briefs = rng.choice((1.5, 4)) if loose and source.speakers == "known" else 1.5  # radio has more of them
    while len(order) < stories and any(stock.get(layout) for layout in ("report", "brief", "interview")):
        layout = rng.choices(("report", "brief", "interview"), (6, briefs if order else 4, 2))[0]
        for _ in range(rng.randint(1, 5) if layout == "brief" else 1):
            order += [stock[layout].pop()] if stock.get(layout) else []

    if loose:
        order = [part for item in order for part in _with_sequel(item, rng)]

    def frame(name: str, role: str, chance: float) -> list[tuple[str, str]]:
        line = _frame(name, studio.language, rng)
        return [(role, line)] if rng.random() < chance else []

    def some(layout: str, count: int) -> list[Item]:
        return rng.sample(stock.get(layout, []), min(count, len(stock.get(layout, []))))

    anchors = ("anchor", "second anchor")[: rng.choice((1, 1, 2))]
    sport = len(order) - rng.choice((0, 0, 3))
    breaks = {1 + rng.randrange(len(order)) for _ in range(rng.choice((0, 1, 1, 2, 3)))}
    signs_off, hands_over, wanders = rng.uniform(0, 0.8), rng.uniform(0, 0.5), rng.uniform(0, 0.5)
    links, stings = rng.choice((0, 0.15, 0.4)) * loose, rng.choice((0.05, 0.05, 0.5)) if loose else 0.05
    opening, anchor = frame("greeting", "A", 0.85), "anchor"
    studio.play("opening")
    if rng.random() < 0.45:
        leads = [item.lines[0][1] for item in order] if rng.random() < 0.3 else frames(studio.language)["headline"]
        leads = rng.sample(leads, min(len(leads), rng.randint(2, 4)))
        read = [("AB"[at % len(anchors)], text) for at, text in enumerate(leads)]
        studio.air("filler", None, opening + frame("headlines", "A", 0.6) + read, anchor)
        studio.play("filler")
        opening = frame("greeting", "A", 0.4)
    for number, item in enumerate(order):
        if number >= sport:
            anchor = "sports anchor"
        elif number and rng.random() < (0.3 if item.layout == order[number - 1].layout == "brief" else 0.85):
            anchor = anchors[anchor == anchors[0] and len(anchors) > 1]
        if number in breaks:
            for teaser in some("teaser", rng.random() < 0.8):
                studio.air("filler", teaser, teaser.lines, anchor)
            if rng.random() < 0.7:
                studio.play("break")
                for advert in some("advert", rng.randint(2, 6)):
                    studio.air("advert", advert, advert.lines, anchor)
                studio.play("break")
            opening = frame(rng.choice(("resuming", "greeting")), "A", 0.8)
        elif number and rng.random() < stings:
            studio.play("filler")
        lines = opening or frame("opening", "A", 0.1)
        if number == sport and rng.random() < 0.7:
            lines = frame("desk", "B", 1) + frame(rng.choice(("greeting", "thanks")), "A", 0.7)
        item = _loosened(item, items, rng) if loose else item
        linked = item.layout == "report" and rng.random() < links
        if linked and not lines and item.lines[0][0] == "A" and rng.random() < 0.25:  # it opens with the link
            item = item._replace(lines=tuple(line for line in item.lines if line[0] != "A") or item.lines)
        for at, (role, text) in enumerate(item.lines):
            if item.layout == "report" and role == "R" and all(said == "A" for said, _ in item.lines[:at]):
                reader = "B" if loose and at and len(anchors) > 1 and rng.random() < 0.4 else "A"  # they share the lead
                lines += frame("link", reader, 1) if linked else frame("handover", reader, hands_over)
            lines += [(role, text), *frame("aside", role, wanders * (role != "A") * (0.3 if role == "R" else 1))]
        if item.layout == "report" and lines[-1][0] != "A":
            lines += frame("signoff", "R", signs_off) + frame("thanks", "A", 0.12)
        studio.air("story", item, lines + frame("farewell", "A", 0.8 * (number == len(order) - 1)), anchor)
        opening = []
    studio.play("closing")
    return studio.programme()


def features(items: Sequence[Item], source: Source, seed: int, stories: int = 10) -> Programme:
    """Packages end to end, each with its own presenters. Many roam in one voice, and some are cut short."""
    rng = random.Random(f"features {seed}")
    studio = _Studio(items[0].language, source, random.Random(f"studio {seed}"))
    reports = [item for item in items if item.layout == "report"]
    for number, item in enumerate(rng.sample(reports, min(stories, len(reports)))):
        item = _loosened(item, items, rng)
        lines = list(item.lines)
        if rng.random() < 0.5:
            lines = [("A", text) for _, text in lines]
        elif rng.random() < 0.6 and (lead := next((at for at, line in enumerate(lines) if line[0] != "A"), 0)):
            lines.insert(lead, (rng.choice("AB"), _frame("handover", item.language, rng)))
        if rng.random() < 0.25:
            *lines, (role, text) = lines[: rng.randint(len(lines) // 2 + 1, len(lines))]
            lines.append((role, text[: rng.randint(len(text) // 4 + 1, len(text))].strip()))
        else:
            closing = ["appeal"] * rng.choice((0, 0, 1, 3)) + ["signoff"] * (rng.random() < 0.5)
            lines += [(lines[-1][0], _frame(name, item.language, rng)) for name in closing]
        studio.air("story", item, lines, f"presenter {number}")
    return studio.programme()


def _frame(name: str, language: str, rng: random.Random) -> str:
    line = rng.choice(frames(language)[name])
    return re.sub(r"\{(\w+)\}", lambda slot: rng.choice(NAMES if slot[1] == "name" else PLACES), line)


def _with_sequel(item: Item, rng: random.Random) -> list[Item]:
    """A big subject gets two stories in a row. Our scripts have one lead each, so only borrowed texts are parted."""
    if item.source == "scripts" or len(item.lines) < 12 or rng.random() < 0.6:
        return [item]
    half = len(item.lines) // 2
    sequel = tuple((role, text) for (role, _), (_, text) in zip(item.lines, item.lines[half:], strict=False))
    return [item._replace(lines=item.lines[:half]), item._replace(lines=sequel)]


def _loosened(item: Item, others: Sequence[Item], rng: random.Random) -> Item:
    """A story may open without a lead, or stray into another subject and perhaps come back."""
    lines = list(item.lines)
    if len(lines) > 3 and lines[1][0] == "A" and rng.random() < 0.3:
        del lines[0]
    elif len(lines) > 3 and lines[0][1] != lines[1][1] and rng.random() < 0.15:
        lines[:2] = (lines[0][0], lines[1][1]), (lines[1][0], lines[0][1])
    alike = [other for other in others if other.layout == item.layout and other != item and len(other.lines) > 8]
    for _ in range(rng.choice((0, 1, 2, 4) if item.layout == "interview" else (0, 0, 1, 1, 2)) if alike else 0):
        body, at = rng.choice(alike).lines[3:-2], rng.randrange(min(4, len(lines) - 1), len(lines))
        first = rng.randrange(len(body))
        if item.layout == "interview":
            lines[at:at] = body[first : first + rng.randint(5, 14)]
        else:
            lines[at:at] = [line for line in body[first : first + rng.randint(1, 4)] if line[0] != "A"]
    linked = [
        (role, LINKS[item.language] + text[0].lower() + text[1:] if rng.random() < (0.05 if at else 0.15) else text)
        for at, (role, text) in enumerate(lines)
    ]
    return item._replace(lines=tuple(linked))


class _Studio:
    """Puts lines on a timeline, as the earlier stages would report them."""

    def __init__(self, language: str, source: Source, rng: random.Random) -> None:
        self.language, self.source, self.rng, self.now = language, source, rng, 0
        self.turns: list[Turn] = []
        self.segments: list[Segment] = []
        self.shots: list[Shot] = []
        self.repeats: list[Repeat] = []
        self.straps: list[ScreenText] = []
        self.passages: list[Passage] = []
        self.unevenness = rng.uniform(0.4, 0.9)  # of the pauses
        self.story_pause = 1.0 if source.pauses == "even" else rng.uniform(1.3, 3.5)
        self.turn_pause = 1.0 if source.pauses == "even" else 1.4
        self.newsroom = rng.choice((3, 25, 25))  # few voices are heard, or told apart, in some programmes
        self.bedded = rng.random() < 0.7  # headlines and teasers are read over music
        self.mixed_adverts = rng.random() < 0.7  # in captions
        self.voice: str | None = None

    def play(self, jingle: str) -> None:
        start, length, found = self.now + 200, self.rng.randint(1500, 6000), self.rng.random() < 0.9
        if self.source.jingles and found:
            self.segments.append(Segment(start, start + length, "jingle", jingle))  # type: ignore[arg-type]
        elif self.source.music:
            self.segments.append(Segment(start, start + length, "music"))
        if self.source.pauses != "none":
            self.now = start + length

    def air(self, kind: StoryKind, item: Item | None, lines: Sequence[tuple[str, str]], anchor: str) -> None:
        rng, number, before = self.rng, len(self.passages), None
        reporter, *others = (f"reporter {n}" for n in rng.sample(range(self.newsroom), 3))
        guests = others if self.newsroom == 3 else (f"guest {number}", f"other {number}")
        colleague = {"anchor": "second anchor", "second anchor": "anchor", "sports anchor": "anchor"}.get(
            anchor, f"{anchor}b"
        )
        cast = dict(zip("ABRGH", (anchor, colleague, reporter, *guests), strict=True))
        cast["R"] = anchor if rng.random() < 0.2 and item and item.layout == "report" else cast["R"]  # a voice-over
        music = rng.random() < {"story": 0.08, "filler": 0.9 * self.bedded, "advert": 0.85}[kind]
        in_studio = kind == "story" and item is not None and item.layout == "interview"
        repeated = rng.random() < {"story": 0.1, "filler": 0.05, "advert": 0.8}[kind]
        # Reporters and their guests are often in the street, and an anchor may talk over the sound of the pictures.
        outdoors = {role for role in cast if rng.random() < (0.15 if in_studio or role in "AB" else 0.5)}
        for role, text in self._spoken(lines, kind):
            self._pause(before, role)
            if before is None:
                self.passages.append(Passage(self.now, kind, item))
            if role != before:
                self._change(cast[role])
            if rng.random() < (0.75 if role != before else 0.1):
                returns = rng.random() < (0.75 if role == "A" or in_studio else 0.12)
                self.shots.append(Shot(self.now + rng.randint(-500, 500), returns))
            start, words = self.now, []
            for word in re.findall(r".{1,2}[、。]?", text) if self.language == "ja" else text.split():
                words.append(Word(word, self.now, self.now + 350))
                self.now += 350
            if role == "R" or kind != "story" or (role == "A" and rng.random() < 0.3):
                self.shots += [
                    Shot(at, rng.random() < 0.08) for at in range(start, self.now, 350) if rng.random() < 0.08
                ]
            edited = kind != "story" or role != "A"
            bed = self.source.music and rng.random() < (0.85 if music and edited else 0.02)
            is_noisy = self.source.music and rng.random() < (0.7 if role in outdoors else 0.04)
            background: Background = "music" if bed else "noise" if is_noisy else "clean"
            self.turns.append(Turn(start, self.now, self.voice, self.language, tuple(words), background))
            if repeated and edited:
                self.repeats.append(Repeat(start, self.now, 0))
            before = role
        if self.source.straps and kind == "story":
            self._caption(self.passages[-1].start, self.now)

    def _caption(self, start: int, end: int) -> None:
        """Most stories get a headline strap, some of them late, and a long one may change it."""
        rng = self.rng
        start += rng.randint(0, 4000) if rng.random() < 0.9 else rng.randint(0, 30_000)
        while start < end and rng.random() < 0.9:
            until = min(start + rng.randint(60_000, 400_000), end + rng.randint(-1500, 1500))
            text = " ".join("".join(rng.choices("bdfgklmnprtv", k=6)) for _ in range(3))
            self.straps.append(ScreenText(start, max(until, start + 1), "headline", text))
            start = until + 1500

    def programme(self) -> Programme:
        timeline = Timeline(
            end=self.now,
            segments=tuple(self.segments),
            turns=tuple(self.turns),
            shots=tuple(sorted(self.shots, key=lambda shot: shot.start)) if self.source.shots else (),
            repeats=tuple(self.repeats) if self.source.repeats else (),
            screen=tuple(self.straps),
        )
        return Programme(timeline, self.passages)

    def _pause(self, before: str | None, role: str) -> None:
        scale = self.story_pause if before is None else self.turn_pause if role != before else 1
        length = round(400 * scale * self.rng.lognormvariate(0, self.unevenness))
        natural, sound = self.rng.randint(1500, 7000), self.rng.choice(("noise", "noise", "music"))
        if self.rng.random() < (0.08 if role == "R" else 0.03 * (role != before)):  # the pictures speak for a moment
            length = natural
            if self.source.music:
                self.segments.append(Segment(self.now, self.now + length, sound))  # type: ignore[arg-type]
        stall = self.source.text == "capitals" and self.rng.random() < (0.2 if before is None else 0.05)
        self.now += natural if stall else length * (self.source.pauses != "none")

    def _change(self, person: str) -> None:
        fault = self.rng.random()
        if self.source.speakers == "marked" or (self.source.speakers == "known" and fault < 0.06):
            self.voice = f"stranger {self.now}"
        elif self.source.speakers == "known" and fault > 0.96 and self.turns:
            self.voice = self.rng.choice(self.turns).speaker
        elif self.source.speakers == "known" and (fault > 0.1 or self.voice is None):
            self.voice = person

    def _spoken(self, lines: Sequence[tuple[str, str]], kind: StoryKind) -> list[tuple[str, str]]:
        if self.source.text == "capitals" and not (kind == "advert" and self.mixed_adverts):
            return [(role, text.upper()) for role, text in lines]
        if self.source.text == "unpunctuated":
            return [(role, re.sub(r"[.,;:?!¿¡。、]", "", text).lower()) for role, text in lines]
        if self.source.text in ERROR_RATES and self.language != "ja":
            heard: list[tuple[str, str]] = []
            for role, text in lines:
                text = garbled(role, text, self.language, self.source.text)
                if heard and heard[-1][0] == role and len(heard[-1][1] + text) < 200 and len(text) % 4:
                    text = f"{heard.pop()[1][:-1]} {text[0].lower()}{text[1:]}"  # a full stop was missed
                heard.append((role, text))
            return heard
        return list(lines)


def garbled(role: str, text: str, language: str, how: str = "garbled") -> str:
    """A sentence as it is heard in poor sound, always with the same faults so that its vector can be cached."""
    rng = random.Random(text)
    *words, last = text.split()
    rate = ERROR_RATES[how][role in "GH"]
    words = mishearings.garbled(words, language, rate, rng)
    if len(words) > 10 and rng.random() < 0.25 + rate:  # a full stop is heard where there is none
        at = rng.randrange(2, len(words) - 2)
        words[at : at + 2] = words[at].rstrip(",") + ".", words[at + 1].capitalize()
    return " ".join([*words, last])
