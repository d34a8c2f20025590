"""From a timeline to indexed stories: each passage gets a title, a summary, topics and names."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from appliance.stories import boundaries, headlines, names, sentences, spellings, summaries, topics
from appliance.stories.boundaries import Passage, hindsight
from appliance.stories.names import misheard
from appliance.timeline import Story, StoryKind, Timeline, Turn, latest, respelt

__all__ = ["Indexer", "State", "step"]

CUT_SHORT_MS = 2000  # the first words of a story that a stream ends in stay with one that ended within this
MOST_WRITTEN = 1000  # straps, and as many captions
NOTHING = Timeline()


class State(Struct, frozen=True):
    cuts: boundaries.State = field(default_factory=boundaries.State)
    written: Timeline = NOTHING  # the straps and captions since `settled`

    @property
    def settled(self) -> int:
        """The stories that end by now are final."""
        return self.cuts.review.settled


class Indexer:
    """Describes stories with a site's thesaurus and weights. Threads may share one."""

    def __init__(
        self, language: str, thesaurus: Path | None = None, weights: Path | None = None, calibration: Path | None = None
    ) -> None:
        self.language = language
        self.classifier = topics.load(thesaurus, weights)
        self.calibration = hindsight.load(calibration)

    def index(
        self, turns: Sequence[Turn], kind: StoryKind = "story", paragraphs: bool = False, written: Timeline = NOTHING
    ) -> Story:
        """The turns as one story. If they are a text's paragraphs, no sentence runs from one into the next."""
        said = [s for turn in turns for s in sentences.split([turn])] if paragraphs else sentences.split(turns)
        if not said:
            return Story(turns[0].start, turns[-1].end, kind) if turns else Story(0, 0, kind)
        return self.describe(Passage(kind, tuple(said), sentences.embed(said)), written)

    def describe(self, passage: Passage, written: Timeline = NOTHING) -> Story:
        """Fillers and adverts get no topics or names, so that no profile matches them."""
        kind, said = passage.kind, passage.sentences
        start, end = said[0].start, max(sentence.end for sentence in said)
        languages = [sentence.language for sentence in said for _ in sentence.words]
        language = max(dict.fromkeys(languages), key=languages.count)
        respellings = spellings.respellings(said, spellings.written_names(written, start, end, language))
        said = tuple(replace(sentence, words=respelt(sentence.words, respellings)) for sentence in said)
        strap = headlines.title(written.screen, said, passage.vectors, language)
        if kind != "story":
            title, summary, _ = summaries.summarise(said, passage.vectors, strap=strap)
            return Story(start, end, kind, title, summary, respellings=respellings)
        labels = language if self.language == "auto" else self.language
        found = self.classifier.assign([sentence.words for sentence in said], passage.vectors, labels)
        entities = names.find("\n".join(sentence.text for sentence in said), language)
        entities = misheard.placed(entities, (word for sentence in said for word in sentence.words), language)
        subject = self.classifier.subject(found, language)
        title, summary, vector = summaries.summarise(said, passage.vectors, entities, subject, strap)
        return Story(
            start, end, kind, title, summary,
            topics=found, entities=entities, vector=tuple(vector.tolist()), respellings=respellings,
        )  # fmt: skip


def step(state: State, part: Timeline, indexer: Indexer, final: bool = False) -> tuple[State, list[Story]]:
    """The stories that end with this part of the timeline, or change. Each replaces those that it overlaps."""
    cuts, passages = boundaries.step(state.cuts, part, final, indexer.calibration)
    if final and len(passages) > 1 and _is_scrap(passages[-1]):
        whole, scrap = passages[-2:]
        if scrap.sentences[0].start - whole.sentences[-1].end < CUT_SHORT_MS:
            vectors = np.concatenate([whole.vectors, scrap.vectors])
            passages[-2:] = [Passage(whole.kind, whole.sentences + scrap.sentences, vectors)]
    straps = latest(text for text in state.written.screen + part.screen if text.kind != "ticker")
    written = Timeline(screen=straps, captions=state.written.captions + part.captions)
    stories = [indexer.describe(passage, written) for passage in passages if not _is_scrap(passage)]
    return State(cuts, _after(written, cuts.review.settled)), stories


def _after(written: Timeline, instant: int) -> Timeline:
    return Timeline(
        screen=tuple(text for text in written.screen if text.end > instant - headlines.TOLD_MS)[-MOST_WRITTEN:],
        captions=tuple(caption for caption in written.captions if caption.end > instant)[-MOST_WRITTEN:],
    )


def _is_scrap(passage: Passage) -> bool:
    """A word or two alone, such as a recogniser hears in a jingle, are not even a filler."""
    return sum(sentences.size(sentence.text) for sentence in passage.sentences) <= 2
