"""A mention: where in a channel's time something that was asked for came up, from what source, and how surely."""

import functools
from bisect import bisect_left
from collections.abc import Sequence

from msgspec import Struct

from appliance.service.archive import transcripts
from appliance.service.archive.models import Story
from appliance.service.search import index, indexer, matcher
from appliance.service.search.document import Document
from appliance.service.search.indexer import SPEECH
from appliance.service.search.query import Query
from appliance.timeline import Timeline, Word, spell


class Mention(Struct, frozen=True, array_like=True, order=True):
    start: int
    end: int
    likelihood: float = 1.0
    source: str = SPEECH
    text: str = ""  # unless it was said: speech is read from the transcript, with the corrections made since

    @property
    def is_possible(self) -> bool:
        return self.likelihood < 1

    def among(self, words: Sequence[Word]) -> range:
        """The numbers of its words in a transcript."""
        if self.source != SPEECH:
            return range(0)
        return range(*(bisect_left(words, instant, key=lambda word: word.start) for instant in (self.start, self.end)))


class StoryText:
    """A story with its transcript and its document, which together turn the matcher's hits into mentions."""

    def __init__(self, story: Story, transcript: Timeline, stored: Document | None = None) -> None:
        self.story, self.transcript = story, transcript
        self.document = stored or indexer.document(story, transcript)

    @functools.cached_property
    def tokens(self) -> list[indexer.Placed]:
        return indexer.tokens_of(indexer.passages(self.story, self.transcript))

    def mentions(self, query: Query) -> list[Mention]:
        return [self._mention(hit) for hit in matcher.hits(query, self.document) if hit.end <= len(self.tokens)]

    def _mention(self, hit: matcher.Hit) -> Mention:
        first, last = self.tokens[hit.first], self.tokens[hit.end - 1]
        source, language, words, _ = first.passage
        text = "" if source == SPEECH else spell(words[first.token.first : last.token.last + 1], language)
        return Mention(
            first.words[0].start, max(last.words[-1].end, last.words[-1].start + 1), hit.likelihood, source, text
        )


def read(stories: Sequence[Story]) -> list[StoryText]:
    stored = dict(index.documents([story.pk for story in stories]))
    said = transcripts.read_many(stories)
    return [StoryText(story, transcript, stored.get(story.pk)) for story, transcript in zip(stories, said, strict=True)]
