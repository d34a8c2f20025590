"""From a timeline to indexed stories: each passage gets a title, a summary, topics and names."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from appliance.stories import boundaries, names, sentences, summaries, topics
from appliance.stories.boundaries import Passage, State
from appliance.timeline import Story, StoryKind, Timeline, Turn

__all__ = ["Indexer", "State", "step"]

CUT_SHORT_MS = 2000  # the first words of a story that a stream ends in stay with one that ended within this


class Indexer:
    """Describes stories with a site's thesaurus and weights. Threads may share one."""

    def __init__(self, language: str, thesaurus: Path | None = None, weights: Path | None = None) -> None:
        self.language = language
        self.classifier = topics.load(thesaurus, weights)

    def index(self, turns: Sequence[Turn], kind: StoryKind = "story", paragraphs: bool = False) -> Story:
        """The turns as one story. If they are a text's paragraphs, no sentence runs from one into the next."""
        said = [s for turn in turns for s in sentences.split([turn])] if paragraphs else sentences.split(turns)
        if not said:
            return Story(turns[0].start, turns[-1].end, kind) if turns else Story(0, 0, kind)
        return self.describe(Passage(kind, tuple(said), sentences.embed(said)))

    def describe(self, passage: Passage) -> Story:
        """Fillers and adverts get no topics or names, so that no profile matches them."""
        kind, said = passage.kind, passage.sentences
        title, summary, vector = summaries.summarise(said, passage.vectors)
        start, end = said[0].start, max(sentence.end for sentence in said)
        if kind != "story":
            return Story(start, end, kind, title, summary)
        languages = [sentence.language for sentence in said for _ in sentence.words]
        language = max(dict.fromkeys(languages), key=languages.count)
        labels = language if self.language == "auto" else self.language
        return Story(
            start, end, kind, title, summary,
            topics=self.classifier.assign([sentence.words for sentence in said], passage.vectors, labels),
            entities=names.find("\n".join(sentence.text for sentence in said), language),
            vector=tuple(vector.tolist()),
        )  # fmt: skip


def step(state: State, part: Timeline, indexer: Indexer, final: bool = False) -> tuple[State, list[Story]]:
    """The stories that end with this part of the timeline."""
    state, passages = boundaries.step(state, part, final)
    if final and len(passages) > 1 and _is_scrap(passages[-1]):
        whole, scrap = passages[-2:]
        if scrap.sentences[0].start - whole.sentences[-1].end < CUT_SHORT_MS:
            vectors = np.concatenate([whole.vectors, scrap.vectors])
            passages[-2:] = [Passage(whole.kind, whole.sentences + scrap.sentences, vectors)]
    return state, [indexer.describe(passage) for passage in passages if not _is_scrap(passage)]


def _is_scrap(passage: Passage) -> bool:
    """A word or two alone, such as a recogniser hears in a jingle, are not even a filler."""
    return sum(sentences.size(sentence.text) for sentence in passage.sentences) <= 2
