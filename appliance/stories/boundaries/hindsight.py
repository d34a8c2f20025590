"""Looking at the decoder's cuts again, with what came after them in view.

The decoder judges a sentence by those before it. Here each place that may be a cut is judged by the whole passages on
its two sides, and the weakest is dropped until all that are left hold. That joins fragments, moves a cut to a better
place nearby, and makes one that was missed.
"""

import functools
import math
import tomllib
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from msgspec import Struct, ValidationError, convert

from appliance import hub, phrases
from appliance.errors import NewswatchError
from appliance.stories import sentences, styles, terms
from appliance.stories.boundaries import kinds, lattice, scores
from appliance.stories.boundaries.decoder import LONGEST_PASSAGE_MS, MOST_SENTENCES, Draft, Line, is_lone_lead
from appliance.stories.boundaries.features import DEPTHS, BoundaryFeatures
from appliance.stories.boundaries.scores import LAYOUTS
from appliance.stories.sentences import Sentence
from appliance.timeline import StoryKind

WEIGHTS = hub.SHIPPED / "boundaries" / "hindsight.toml"
MARKS = ("style.lead", "phrase.today", "phrase.handover", "phrase.after_thanks", "voice.same")
HORIZON_MS = 180_000  # a doubtful cut is settled by the first look that comes so long after it
POSSIBLE, SURE = 0.05, 0.8  # probabilities at which a place is looked at, and a cut is settled
TO_KEEP, TO_MAKE = 0.17, 0.45  # a cut of the decoder's, and a new one: second thoughts need good reason
LEAD_SIZE, BRIEF_SIZE = 3, 6  # in full sentences, at most
SIDE_SENTENCES = 40  # how many on each side of a cut are compared

Weights = Mapping[str, float]


class Passage(Struct, frozen=True):
    """The sentences between two cuts, each with its vector."""

    kind: StoryKind
    sentences: tuple[Sentence, ...]
    vectors: np.ndarray


class State(Struct, frozen=True):
    settled: int = 0  # the passages that end by now will not change
    layouts: tuple[float, ...] = (1.0,) * len(LAYOUTS)  # the belief in each, for the last of those
    lines: tuple[Line, ...] = ()  # of the others,
    given: tuple[tuple[int, StoryKind], ...] = ()  # which were given out with these lengths and kinds


class Verdict(Struct, frozen=True):
    """On a cut before the sentence that starts then."""

    start: int
    evidence: dict[str, float]
    probability: float


@functools.cache
def shipped() -> Weights:
    return tomllib.loads(WEIGHTS.read_text("utf-8"))


def load(path: Path | None) -> Weights:
    """A channel's own weights. Any that it lacks, as after an upgrade, is the shipped one."""
    try:
        own = convert(tomllib.loads(path.read_text("utf-8")), dict[str, float]) if path else {}
    except (OSError, ValueError, ValidationError) as error:
        raise NewswatchError(f"{path}: {error}. Delete it to go back to the shipped weights") from error
    return {name: own.get(name, weight) for name, weight in shipped().items()}


def marks(found: BoundaryFeatures) -> dict[str, float]:
    """Those of a sentence's features that count for more or less in real programmes than in synthetic ones."""
    opening = found.opening
    is_link = opening["phrase.handover"] and opening["phrase.greeting"]
    announced = is_link or opening["phrase.signed_off"] or opening["jingle.between"] or opening["screen.new_headline"]
    return {name: float(opening[name]) for name in MARKS} | {"announced": float(bool(announced))}


def revise(state: State, drafts: Iterable[Draft], weights: Weights) -> tuple[State, list[Passage], list[Verdict]]:
    """The passages that are new or have changed, and the last verdict on each place that was looked at."""
    passages: list[Passage] = []
    verdicts: dict[int, Verdict] = {}
    for draft in drafts:
        state, changed, judged = _look(state, draft, weights)
        while passages and passages[-1].sentences[0].start >= changed[0].sentences[0].start:
            passages.pop()
        passages += changed
        verdicts |= {verdict.start: verdict for verdict in judged}
    return state, passages, list(verdicts.values())


def _look(state: State, draft: Draft, weights: Weights) -> tuple[State, list[Passage], list[Verdict]]:
    """The passages from the first that has changed up to the draft's end, and the verdicts that led to them."""
    held = state.lines + draft.lines
    if len(held) > MOST_SENTENCES or held[-1].sentence.end - held[0].sentence.start > LONGEST_PASSAGE_MS:
        state, held = State(state.lines[-1].sentence.end, state.layouts) if state.lines else state, draft.lines
    view = _View(held + draft.following, state.layouts)
    kept, verdicts = view.judge(weights, len(held))
    edges = [0, *(cut for cut in kept if cut < len(held)), len(held)]

    passages = []
    for first, end in pairwise(edges):
        lines, after = held[first:end], view.lines[end : end + 1]
        said, vectors = tuple(line.sentence for line in lines), np.array([line.vector for line in lines])
        passages.append(Passage(kinds.choose(lines, view.layouts[first:end].mean(0), after), said, vectors))
    given = [(len(passage.sentences), passage.kind) for passage in passages]
    unchanged = next(n for n in range(len(given)) if tuple(given[: n + 1]) != state.given[: n + 1])

    def is_settled(cut: int) -> bool:
        if cut == len(held):
            return not draft.following or kept.get(cut, 0) > SURE
        return kept[cut] > SURE or view.lines[-1].sentence.end - held[cut].sentence.start > HORIZON_MS

    count = max((n for n, cut in enumerate(edges) if n and is_settled(cut)), default=0)
    if count:
        last = edges[count] - 1
        state = State(held[last].sentence.end, tuple(view.layouts[last].tolist()))
    return (
        State(state.settled, state.layouts, held[edges[count] :], tuple(given[count:])),
        passages[unchanged:],
        verdicts,
    )


class _View:
    """A run of lines, of which the first opens a passage."""

    def __init__(self, lines: Sequence[Line], before: Sequence[float]) -> None:
        self.lines = lines
        belief = np.zeros((DEPTHS, len(LAYOUTS)))
        belief[-1] = before
        odds = np.array([line.odds for line in lines], float)
        odds[0, 1:] = 0
        states = lattice.posteriors(belief, odds, scores.transitions())[1]
        # Over all ways to cut: several adverts that are joined would look like a report that roams.
        self.layouts = np.maximum(states.sum(1), 1e-9)
        self._adverts = [0, *self.layouts[:, list(LAYOUTS).index("advert")].cumsum().tolist()]
        self._cuts = states[:, 0].sum(-1).clip(1e-4, 1 - 1e-4)
        said = [line.sentence for line in lines]
        self._sizes = np.array([min(sentences.size(sentence.text), 20) / 20 for sentence in said]) + 0.01
        self._subjects = np.array([styles.shipped().subject(line.vector) for line in lines]) * self._sizes[:, None]
        self._terms = [terms.weighted(sentence.text, sentence.language) for sentence in said]
        self._bag = functools.cache(self._words)
        self._said = [0, *self._sizes.cumsum().tolist()]
        self._places = [n for n, line in enumerate(lines) if n and (line.opened or self._cuts[n] > POSSIBLE)]
        self._handed = self._handovers()

    def judge(self, weights: Weights, end: int) -> tuple[dict[int, float], list[Verdict]]:
        """The cuts that hold with their probabilities, and the verdict on each place up to `end`."""
        cuts = list(self._places)

        @functools.cache
        def weigh(first: int, cut: int, last: int) -> Verdict:
            evidence = self._evidence(first, cut, last)
            score = sum(weight * evidence[name] for name, weight in weights.items())
            return Verdict(self.lines[cut].sentence.start, evidence, (1 + math.tanh(score / 2)) / 2)

        def sides(place: int) -> tuple[int, int, int]:
            """The place, between the cuts on its two sides."""
            before, after = bisect_left(cuts, place), bisect_right(cuts, place)
            return cuts[before - 1] if before else 0, place, cuts[after] if after < len(cuts) else len(self.lines)

        def strength(place: int) -> float:
            first, _, last = sides(place)
            if self._is_in_break(first, place, last):
                return 0  # a break is one passage: nothing needs its cuts, and they are the least sure
            return weigh(first, place, last).probability / self._needed(first, place)

        def prune() -> None:
            while cuts and strength(weakest := min(cuts, key=strength)) <= 1:
                cuts.remove(weakest)

        prune()
        # A place may have fallen beside a neighbour that then fell too, so each is heard again between those left.
        for place in self._places:
            if place not in cuts and strength(place) > 1:
                insort(cuts, place)
                prune()
        # A story's first sentences may all look like its start. The cut goes back to the likeliest.
        for at, cut in enumerate(cuts):
            first, _, last = sides(cut)
            rivals = [cut, *(place for place in self._leads(cut) if place > first)]
            cuts[at] = max(rivals, key=lambda place: weigh(first, place, last).probability)
        judged = [n for n in self._places if n <= end and not self._is_in_break(*sides(n))]
        return {cut: weigh(*sides(cut)).probability for cut in cuts}, [weigh(*sides(n)) for n in judged]

    def _leads(self, line: int) -> list[int]:
        """The places no more than a lead before this line."""
        return [n for n in self._places if n < line and self._said[line] - self._said[n] <= LEAD_SIZE]

    def _handovers(self) -> dict[int, int]:
        """A hand-over speaks for a cut before its lead, and so against one before itself, unless it has no lead."""
        votes: dict[int, int] = {}
        for n, line in enumerate(self.lines):
            if line.marks["phrase.handover"]:
                leads = [place for place in self._leads(n) if self._begins_turn(place)]
                votes |= {leads[-1]: 1, n: -1} if leads else {n: 1}
        return votes

    def _begins_turn(self, n: int) -> bool:
        return self.lines[n].sentence.speaker != self.lines[n - 1].sentence.speaker

    def _needed(self, first: int, cut: int) -> float:
        if self.lines[cut].opened:
            return TO_KEEP
        return SURE if is_lone_lead(self.lines[first:cut], self.lines[cut]) else TO_MAKE

    def _is_in_break(self, first: int, cut: int, end: int) -> bool:
        return all(self._adverts[b] - self._adverts[a] > (b - a) / 2 for a, b in ((first, cut), (cut, end)))

    def _evidence(self, first: int, cut: int, end: int) -> dict[str, float]:
        first, end = max(first, cut - SIDE_SENTENCES), min(end, cut + SIDE_SENTENCES)
        before, after = self._subjects[first:cut].sum(0), self._subjects[cut:end].sum(0)
        old, new = self._bag(first, cut), self._bag(cut, end)
        earlier, later = ({line.sentence.speaker for line in self.lines[a:b]} for a, b in ((first, cut), (cut, end)))
        lead, rest = self._sizes[first:cut].sum(), self._sizes[cut:end].sum()
        last = self.lines[cut - 1].sentence
        is_known = None not in earlier | later
        is_lead = lead <= LEAD_SIZE and "signoff" not in phrases.cues(last.text, last.language)
        marks = dict(self.lines[cut].marks)
        # A sign-off, a jingle, a strap or a live link may well part two stories on one subject.
        trust = 0 if marks.pop("announced") and not is_lead else 1
        return marks | {
            "any": 1,
            "decoder": math.log(self._cuts[cut] / (1 - self._cuts[cut])) / 3,
            "same_subject": 3 * trust * float(before @ after / np.linalg.norm(before) / np.linalg.norm(after)),
            "same_words": 4 * trust * math.sqrt(sum(weight * new.get(stem, 0) for stem, weight in old.items())),
            "fragment": 2 * math.exp(-min(lead, rest) / 1.5),
            "phrase.handover": -1 if is_lead and marks["phrase.handover"] else self._handed.get(cut, 0),
            "voice.all_new": is_known and not is_lead and earlier.isdisjoint(later),
            "voice.monologue": is_known and len(earlier | later) == 1 and lead > BRIEF_SIZE,
        }

    def _words(self, first: int, end: int) -> dict[str, float]:
        """The stems of some lines, as a vector of about unit length."""
        uses = Counter(stem for own in self._terms[first:end] for stem in own)
        rarities = {stem: rarity for own in self._terms[first:end] for stem, rarity in own.items()}
        bag = {stem: (1 + math.log(count)) * rarities[stem] for stem, count in uses.items()}
        length = math.hypot(1, *bag.values())
        return {stem: weight / length for stem, weight in bag.items()}
