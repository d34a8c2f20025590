"""Making provisional cuts between sentences, oldest first, as soon as each is clear or can wait no longer."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from appliance import phrases
from appliance.stories import sentences
from appliance.stories.boundaries import lattice, scores
from appliance.stories.boundaries.features import DEPTHS, SLACK_MS
from appliance.stories.boundaries.scores import LAYOUTS
from appliance.stories.sentences import Sentence
from appliance.timeline import Floats, Timeline

# An alert may take a minute, and recording, recognition and queues need their share of it.
USUAL_WAIT_MS, LOOK_AHEAD_MS = 22_000, 29_000
TEXT_LOOK_AHEAD_MS = 38_000  # subtitles with no voices need more words, and wait for no recogniser
SILENCE_MS = 20_000  # so long without words ends a passage
LONGEST_PASSAGE_MS = 20 * 60_000  # it is cut here, so that its alerts go out and the state stays small
MOST_SENTENCES = 600
MOST_PENDING = 30
LIKELY, SURE, CLEAR, DOUBTFUL = 0.4, 0.85, 0.97, (0.04, 0.7)  # probabilities of a cut
ENDING_JINGLES = ("opening", "closing", "break")


class Line(Struct, frozen=True):
    sentence: Sentence
    vector: np.ndarray
    odds: Floats  # of its states
    stung: bool  # a jingle came before it
    marks: dict[str, float]  # the features that hindsight weighs again
    opened: bool = False  # the decoder cut before it


class Draft(Struct, frozen=True):
    """The lines between two of the decoder's cuts."""

    lines: tuple[Line, ...]
    following: tuple[Line, ...]  # as far as they are known; none if the cut after the lines is beyond question


class Decoder:
    """`passage` holds the lines that are taken to belong together, and each of `pending` may yet open another."""

    def __init__(self, passage: Iterable[Line], layouts: Sequence[float], pending: Iterable[Line]) -> None:
        self.passage, self.pending = list(passage), list(pending)
        self.layouts = np.array(layouts)
        self.done: list[Draft] = []
        self._transitions = scores.transitions()

    def add(self, line: Line) -> None:
        self.pending.append(line)
        if not self.passage:
            self._advance(cut=True)
        elif len(self.pending) > MOST_PENDING:
            self._decide()
        elif len(self.pending) > 2:
            clear_cuts = np.flatnonzero(self._posteriors()[:-2, 0].sum(-1) > CLEAR)
            for _ in range(clear_cuts[0] + 1 if len(clear_cuts) else 0):
                self._decide()

    def wait(self, start: int, end: int, around: Timeline) -> None:
        """Decide what cannot wait for a next sentence that starts and ends no sooner than this."""
        if not self.passage:
            return
        last = (self.pending or self.passage)[-1].sentence.end
        endings = [s for s in around.segments if s.jingle in ENDING_JINGLES and last - SLACK_MS <= s.start < start]
        if endings and endings[0].jingle == "closing":
            self.wait(endings[0].start, endings[0].start, around)  # what fell due before it, however the parts come
            self._cut_off_farewell()
        if start - last >= SILENCE_MS or endings:
            self.close()
        while self.pending and self._is_due(end - self.passage[-1].sentence.end):
            self._decide()

    def close(self) -> None:
        while self.pending:
            self._decide()
        if self.passage:
            self._emit()

    def _cut_off_farewell(self) -> None:
        """Words alone may be anyone's goodbye, but before the closing jingle they are the programme's."""
        said = [line.sentence for line in self.pending]
        first = next((n for n, s in enumerate(said) if "farewell" in phrases.cues(s.text, s.language)), len(said))
        for n in range(first, len(said)):
            odds = np.full_like(self.pending[n].odds, 1e-9)
            odds[min(n - first, DEPTHS - 1), list(LAYOUTS).index("teaser")] = 1
            self.pending[n] = replace(self.pending[n], odds=odds)

    def _is_due(self, waited: int) -> bool:
        """Only a doubtful cut waits for the whole look-ahead."""
        if self.passage[-1].sentence.speaker is None:
            return waited > TEXT_LOOK_AHEAD_MS
        if not USUAL_WAIT_MS < waited <= LOOK_AHEAD_MS:
            return waited > LOOK_AHEAD_MS
        return not DOUBTFUL[0] < self._posteriors()[0, 0].sum() < DOUBTFUL[1]

    def _decide(self) -> None:
        cuts = self._posteriors()[:, 0].sum(-1)
        # A cut that is probable but could be here or a sentence later goes to the likelier place.
        cut = cuts[0] > 0.5 or (cuts[0] >= cuts[:2].max() and cuts[0] > LIKELY)
        if cut and is_lone_lead(self.passage, self.pending[0]):
            cut = cuts[0] > SURE
        duration = self.pending[0].sentence.end - self.passage[0].sentence.start
        is_full = duration > LONGEST_PASSAGE_MS or len(self.passage) >= MOST_SENTENCES
        if cut or is_full:
            self._emit(() if is_full else [replace(self.pending[0], opened=True), *self.pending[1:]])
        self._advance(cut or is_full)

    def _advance(self, cut: bool) -> None:
        """The oldest pending line joins the passage."""
        line = self.pending.pop(0)
        if cut:
            layouts = self.layouts @ self._transitions * line.odds[0]
        else:
            layouts = self.layouts * line.odds[min(len(self.passage), DEPTHS - 1)]
        self.layouts = np.maximum(layouts / layouts.sum(), 1e-9)
        self.passage.append(replace(line, opened=bool(cut)))

    def _emit(self, following: Sequence[Line] = ()) -> None:
        self.done.append(Draft(tuple(self.passage), tuple(following)))
        self.passage = []

    def _posteriors(self) -> np.ndarray:
        belief = np.zeros((DEPTHS, len(LAYOUTS)))
        belief[min(len(self.passage), DEPTHS) - 1] = self.layouts
        return lattice.posteriors(belief, np.array([line.odds for line in self.pending]), self._transitions)[1]


def is_lone_lead(lines: Sequence[Line], following: Line) -> bool:
    """Whether the lines hold one sentence of news that another voice follows, as a report's lead does."""
    handed_over = lines[-1].sentence.speaker != following.sentence.speaker and not following.stung
    return handed_over and len(lines) <= 3 and sum(tells_news(line.sentence) for line in lines) == 1


def tells_news(sentence: Sentence) -> bool:
    text = phrases.without_preamble(sentence.text, sentence.language)
    return sentences.size(text) >= 5 and not phrases.is_ceremony(text, phrases.cues(text, sentence.language))
