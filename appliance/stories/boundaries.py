"""Cutting a programme into stories, fillers and adverts while it is on air.

Each sentence's evidence is weighed as it arrives. A cut is decided as soon as it is clear, usually PROMPT after
the words before it, and at the latest LOOK_AHEAD after them.
"""

import functools
import tomllib

import numpy as np
from msgspec import Struct

from appliance import hub
from appliance.stories import evidence, lattice, phrases, sentences, styles
from appliance.stories.evidence import REACH, SLACK, Evidence
from appliance.stories.recollection import Memory
from appliance.stories.sentences import Sentence
from appliance.timeline import Floats, StoryKind, Timeline

WEIGHTS = hub.SHIPPED / "boundaries" / "weights.toml"
# A brief is short and keeps to its subject, where a report or an interview roams: each has its own weights.
LAYOUTS: dict[str, StoryKind] = {
    "report": "story",
    "brief": "story",
    "headlines": "filler",
    "teaser": "filler",
    "advert": "advert",
}
STORIES = np.array([kind == "story" for kind in LAYOUTS.values()])
# An alert may take a minute, and recording, recognition and queues need their share of it.
PROMPT, LOOK_AHEAD = 22_000, 29_000
TEXT_LOOK_AHEAD = 38_000  # subtitles with no voices need more words, and wait for no recogniser
SILENCE = 20_000  # so long without words ends a passage
LONGEST = 20 * 60_000  # a passage is cut here, so that its alerts go out and the state stays small
MOST_SENTENCES = 600
MOST_PENDING = 30
LIKELY, SURE, CLEAR, DOUBTFUL = 0.4, 0.85, 0.97, (0.04, 0.7)
# The weights come from synthetic programmes. In real ones all evidence is less sure.
DOUBT = 1.2
RELUCTANCE = 2.0  # to cut in untidy speech
# To cut where voices are known, as two stories joined lose alerts. Text alone cuts too often, and is held back.
EAGERNESS = 0.5
# In training these come with a long pause or a plain change of subject, which takes the credit that they deserve.
STING, SIGN_OFF = 3.0, 3.5
REPETITION = 0.3  # real reports repeat their own words far more than the synthetic ones, which are made to stray
# A greeting to a reporter or a guest belongs to the lead before it. After a whole report, it begins a new story.
LEAD, INTRODUCTION = 3, 5  # sentences
EARLY_LINK, LATE_LINK = 3.0, -6.0
CAUTION = 10.0  # against a filler that nothing announces, since a story taken for one alerts nobody
ENDING_JINGLES = ("opening", "closing", "break")


class Passage(Struct, frozen=True):
    """The sentences between two cuts, each with its vector."""

    kind: StoryKind
    sentences: tuple[Sentence, ...]
    vectors: np.ndarray


class Line(Struct, frozen=True):
    sentence: Sentence
    vector: np.ndarray
    stung: bool  # a jingle came before it


class State(Struct, frozen=True):
    splitting: sentences.State = sentences.State()
    waiting: tuple[Sentence, ...] = ()  # whole, but ahead of the watermark
    around: Timeline = Timeline()  # segments, shots and repeats that no sentence has passed yet
    memory: Memory = Memory()
    passage: tuple[Line, ...] = ()  # known to belong together
    layouts: tuple[float, ...] = (1.0,) * len(LAYOUTS)  # the belief in each, for that passage or else the one before
    pending: tuple[Line, ...] = ()  # each may yet open a passage
    odds: tuple[np.ndarray, ...] = ()  # of their states


def step(state: State, part: Timeline, final: bool = False) -> tuple[State, list[Passage]]:
    """The passages that end with this part of the timeline."""
    splitting, whole = sentences.step(state.splitting, part.turns, part.end, final)
    waiting = [*state.waiting, *whole]
    ready = next((n for n, sentence in enumerate(waiting) if sentence.end > part.end and not final), len(waiting))
    cutter, memory, around = _Cutter(state), state.memory, _extended(state.around, part)
    for sentence, vector in zip(waiting[:ready], sentences.embed(waiting[:ready]), strict=True):
        cutter.wait(sentence.start, sentence.end, around)
        memory, found = evidence.gather(memory, sentence, vector, around, styles.shipped())
        cutter.add(Line(sentence, vector, found.opening["jingle.between"] > 0), weigh(found))
        around = _after(around, sentence.end - SLACK)
    unread = [*waiting[ready:], *filter(None, [splitting.unfinished])]
    now = min([part.end, *(sentence.start for sentence in unread)])
    cutter.wait(now, unread[0].end if unread else now, around)
    if final:
        cutter.close()
    if not (cutter.passage or cutter.pending):
        around = _after(around, now - SILENCE)  # hours of music must not pile up
    state = State(
        splitting, tuple(waiting[ready:]), around, memory,
        tuple(cutter.passage), tuple(cutter.layouts.tolist()), tuple(cutter.pending), tuple(cutter.odds),
    )  # fmt: skip
    return state, cutter.done


def weigh(found: Evidence) -> Floats:
    """The odds of each state of a sentence, as [depth, layout]."""
    weights = _weights()
    scores = np.empty((REACH, len(LAYOUTS)))
    scores[0] = np.fromiter(found.opening.values(), float) @ weights["opening"]
    scores[0] += STING * found.opening["jingle.between"] - RELUCTANCE * found.untidiness
    scores[0] += EAGERNESS if found.opening["voice.same"] or found.opening["voice.changes"] else -EAGERNESS * STORIES
    scores[0] += SIGN_OFF * (found.opening["phrase.after_signoff"] and not found.opening["phrase.thanks"])
    cohesion = np.array(list(found.cohesion.values())).T @ weights["cohesion"]
    cohesion += REPETITION * np.outer(found.repetition, STORIES)
    scores[1:] = cohesion[np.minimum(np.arange(REACH - 1), len(cohesion) - 1)]
    if found.opening["phrase.handover"] and found.opening["phrase.greeting"]:
        scores[1 : LEAD + 1] += EARLY_LINK
        scores[INTRODUCTION + 1 :] += LATE_LINK
    scores += np.fromiter(found.manner.values(), float) @ weights["manner"]
    return np.exp(np.maximum((scores - scores.max()) / DOUBT, -40)).astype(np.float32)


class _Cutter:
    """Decides the pending sentences, oldest first."""

    def __init__(self, state: State) -> None:
        self.passage, self.pending, self.odds = list(state.passage), list(state.pending), list(state.odds)
        self.layouts = np.array(state.layouts)
        self.changes = np.exp(_weights()["changes"] / DOUBT)
        self.done: list[Passage] = []

    def add(self, line: Line, odds: Floats) -> None:
        self.pending.append(line)
        self.odds.append(odds)
        if not self.passage:
            self._settle(cut=True)
        elif len(self.pending) > MOST_PENDING:
            self._decide()
        elif len(self.pending) > 2:
            clear = np.flatnonzero(self._posteriors()[:-2, 0].sum(-1) > CLEAR)
            for _ in range(clear[0] + 1 if len(clear) else 0):
                self._decide()

    def wait(self, start: int, end: int, around: Timeline) -> None:
        """Decide what cannot wait for a next sentence that starts and ends no sooner than this."""
        if not self.passage:
            return
        last = (self.pending or self.passage)[-1].sentence.end
        endings = [s for s in around.segments if s.jingle in ENDING_JINGLES and last - SLACK <= s.start < start]
        if endings and endings[0].jingle == "closing":
            self.wait(endings[0].start, endings[0].start, around)  # what fell due before it, however the parts come
            self._part_farewell()
        if start - last >= SILENCE or endings:
            self.close()
        while self.pending and self._due(end - self.passage[-1].sentence.end):
            self._decide()

    def close(self) -> None:
        while self.pending:
            self._decide()
        if self.passage:
            self._emit(self.layouts)

    def _part_farewell(self) -> None:
        """Words alone may be anyone's goodbye, but before the closing jingle they are the programme's."""
        said = [line.sentence for line in self.pending]
        first = next((n for n, s in enumerate(said) if "farewell" in phrases.cues(s.text, s.language)), len(said))
        for n in range(first, len(said)):
            self.odds[n] = np.full_like(self.odds[n], 1e-9)
            self.odds[n][min(n - first, REACH - 1), list(LAYOUTS).index("teaser")] = 1

    def _due(self, waited: int) -> bool:
        """Only a doubtful cut waits for the whole look-ahead."""
        if self.passage[-1].sentence.speaker is None:
            return waited > TEXT_LOOK_AHEAD
        if not PROMPT < waited <= LOOK_AHEAD:
            return waited > LOOK_AHEAD
        return not DOUBTFUL[0] < self._posteriors()[0, 0].sum() < DOUBTFUL[1]

    def _decide(self) -> None:
        states = self._posteriors()
        cuts = states[:, 0].sum(-1)
        # A cut that is probable but could be here or a sentence later goes to the likelier place.
        cut = cuts[0] > 0.5 or (cuts[0] >= cuts[:2].max() and cuts[0] > LIKELY)
        if cut and self._hands_on():
            cut = cuts[0] > SURE
        span = self.pending[0].sentence.end - self.passage[0].sentence.start
        if cut := cut or span > LONGEST or len(self.passage) >= MOST_SENTENCES:
            following = states[0, 0] / (self.layouts @ self.changes)
            self._emit(self.layouts * (self.changes @ following))
        self._settle(cut)

    def _hands_on(self) -> bool:
        """Whether another voice follows a lone sentence of news, which is then most likely a report's lead."""
        said, following = [line.sentence for line in self.passage], self.pending[0]
        changes = said[-1].speaker != following.sentence.speaker and not following.stung
        return changes and len(said) <= 3 and sum(map(_tells_news, said)) == 1

    def _settle(self, cut: bool) -> None:
        odds = self.odds.pop(0)
        layouts = (
            self.layouts @ self.changes * odds[0] if cut else self.layouts * odds[min(len(self.passage), REACH - 1)]
        )
        self.layouts = np.maximum(layouts / layouts.sum(), 1e-9)
        self.passage.append(self.pending.pop(0))

    def _emit(self, layouts: np.ndarray) -> None:
        lines, self.passage = self.passage, []
        kinds = np.array(list(LAYOUTS.values()))
        announced = any(map(_announces_filler, lines)) or any(line.stung for line in self.pending[:1])
        odds = layouts / np.where((kinds == "filler") & (not announced), CAUTION, 1)
        kind = max(LAYOUTS.values(), key=lambda kind: odds[kinds == kind].sum())
        if not any(_tells_news(line.sentence) for line in lines):
            kind = "filler"
        vectors = np.array([line.vector for line in lines])
        self.done.append(Passage(kind, tuple(line.sentence for line in lines), vectors))

    def _posteriors(self) -> np.ndarray:
        belief = np.zeros((REACH, len(LAYOUTS)))
        belief[min(len(self.passage), REACH) - 1] = self.layouts
        return lattice.posteriors(belief, np.array(self.odds), self.changes)[1]


def _announces_filler(line: Line) -> bool:
    cues = phrases.cues(line.sentence.text, line.sentence.language)
    return line.sentence.background == "music" or not cues.isdisjoint({"headlines", "teaser"})


def _tells_news(sentence: Sentence) -> bool:
    text = phrases.without_preamble(sentence.text, sentence.language)
    return sentences.size(text) >= 5 and not phrases.is_ceremony(text, phrases.cues(text, sentence.language))


def _extended(around: Timeline, part: Timeline) -> Timeline:
    return Timeline(
        segments=around.segments + tuple(s for s in part.segments if s.kind in ("jingle", "music", "noise")),
        shots=around.shots + part.shots,
        repeats=around.repeats + part.repeats,
    )


def _after(around: Timeline, time: int) -> Timeline:
    latest = next((shot for shot in reversed(around.shots) if shot.start < time), None)  # shows that there is a picture
    return Timeline(
        segments=tuple(segment for segment in around.segments if segment.end > time),
        shots=tuple(shot for shot in around.shots if shot.start >= time or shot is latest),
        repeats=tuple(repeat for repeat in around.repeats if repeat.end > time),
    )


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    """Each table has a row for each measurement, in the order of the evidence, and a column for each layout."""
    tables = tomllib.loads(WEIGHTS.read_text("utf-8"))
    return {name: np.array(list(table.values())) for name, table in tables.items()}
