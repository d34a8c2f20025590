"""A story as it stands in a list: with its programme, and the words that matched."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, TypeVar

from appliance.languages import UNSPACED
from appliance.service.archive import transcripts
from appliance.service.archive.models import MediaFile, Programme, Story
from appliance.service.search import mentions
from appliance.service.search.indexer import SCREEN, SUBTITLE
from appliance.service.search.mentions import Mention
from appliance.service.search.query import EVERYTHING, Query
from appliance.timeline import Timeline, Word, spell

CONTEXT_WORDS = 9
MOST_EXCERPTS, MOST_TEXTS = 2, 5

Holder = TypeVar("Holder", Programme, MediaFile)


class Fragment(NamedTuple):
    text: str
    at: int | None  # when it was said, if it is a hit


@dataclass
class Card:
    story: Story
    programme: Programme | None
    mentions: Sequence[Mention] = ()
    transcript: Timeline = field(default_factory=Timeline)
    score: float | None = None
    house_id: str = ""

    @functools.cached_property
    def words(self) -> list[Word]:
        return self.transcript.words

    @functools.cached_property
    def hits(self) -> list[tuple[Word, Mention]]:
        return [(self.words[number], mention) for mention in self.mentions for number in mention.among(self.words)]

    @property
    def mention_count(self) -> int:
        return len(self.mentions)

    @property
    def is_possible(self) -> bool:
        """Whether it has only possible mentions."""
        return bool(self.mentions) and all(mention.is_possible for mention in self.mentions)

    @property
    def matched(self) -> list[str]:
        """The words and phrases that surely match, each once."""
        return self._texts(mention for mention in self.mentions if not mention.is_possible)

    @property
    def guessed(self) -> list[str]:
        """What was heard in the place of each possible mention."""
        return self._texts(mention for mention in self.mentions if mention.is_possible)

    @functools.cached_property
    def excerpts(self) -> list[list[Fragment]]:
        chosen = {number for mention in self.mentions for number in mention.among(self.words)}
        excerpts: list[list[Fragment]] = []
        reached = 0
        for hit in sorted(chosen):
            if hit >= reached and len(excerpts) < MOST_EXCERPTS:
                start, reached = max(hit - CONTEXT_WORDS, reached), min(hit + CONTEXT_WORDS + 1, len(self.words))
                while reached in chosen:
                    reached += 1
                excerpts.append(_runs(self.words, range(start, reached), chosen, self.story.language))
        return excerpts

    @functools.cached_property
    def written(self) -> list[tuple[str, list[Fragment]]]:
        """The first few straps and subtitles that match, each with its source."""
        first = {self._shown(mention): mention for mention in reversed(self.mentions) if self._shown(mention)}
        return [(mention.source, self.context(mention)) for mention in sorted(first.values())[:MOST_EXCERPTS]]

    def heard(self, mention: Mention) -> str:
        said = spell((self.words[number] for number in mention.among(self.words)), self.story.language)
        return (mention.text or said).strip(" .,;:!?。、")

    def context(self, mention: Mention) -> list[Fragment]:
        own = mention.among(self.words)
        around = range(max(own.start - CONTEXT_WORDS, 0), min(own.stop + CONTEXT_WORDS, len(self.words)))
        if own:
            return _runs(self.words, around, set(own), self.story.language)
        before, found, after = self._shown(mention).partition(mention.text) if mention.text else ("", "", "")
        hit = Fragment(mention.text, mention.start)
        return [Fragment(before, None), hit, Fragment(after, None)] if found else [hit]

    def speaker(self, mention: Mention) -> str | None:
        turn = next((turn for turn in self.transcript.turns if turn.end > mention.start), None)
        names = {speaker.id: speaker.name for speaker in self.transcript.speakers}
        return names.get(turn.speaker or "") if turn and not mention.text else None

    def _shown(self, mention: Mention) -> str:
        """The whole of the strap or subtitle that a mention is in."""
        if mention.source not in (SCREEN, SUBTITLE):
            return ""
        shown = self.transcript.screen if mention.source == SCREEN else self.transcript.captions
        texts = [one.text.replace("\n", ", ") for one in shown if one.start <= mention.start < one.end]
        return next((text for text in texts if mention.text in text), mention.text)

    def _texts(self, chosen: Iterable[Mention]) -> list[str]:
        return list({text.casefold(): text for text in map(self.heard, chosen) if text}.values())[:MOST_TEXTS]


def of(stories: Sequence[Story], query: Query | Mapping[int, Query] = EVERYTHING) -> list[Card]:
    """With the mentions of a query, or of each story's own."""
    cards = [
        Card(story, programme, house_id=file.house_id if file else "")
        for story, programme, file in zip(
            stories, _holding(Programme, stories), _holding(MediaFile, stories), strict=True
        )
    ]
    for card, text in zip(cards, mentions.read(stories), strict=True) if query != EVERYTHING else ():
        own = query[card.story.pk] if isinstance(query, Mapping) else query
        card.mentions, card.transcript = text.mentions(own), text.transcript
    return cards


def by_id(ids: Sequence[int], query: Query | Mapping[int, Query] = EVERYTHING) -> list[Card]:
    stories = Story.objects.filter(withdrawn=False).select_related("channel").in_bulk(ids)
    return of([stories[id] for id in ids if id in stories], query)


def _holding(model: type[Holder], stories: Sequence[Story]) -> Iterator[Holder | None]:
    """For each story, the row that covers its middle."""
    for at in range(0, len(stories), transcripts.AT_ONCE):
        some = stories[at : at + transcripts.AT_ONCE]
        middles = [(one.channel_id, one.middle, one.middle + 1) for one in some]
        rows = list(model.during_any(middles).select_related("channel"))
        for story in some:
            yield next((row for row in rows if row.channel_id == story.channel_id and row.covers(story.middle)), None)


def _runs(words: Sequence[Word], numbers: range, hits: set[int], language: str) -> list[Fragment]:
    space = "" if language in UNSPACED else " "
    runs = [Fragment("… ", None)] if numbers.start else []
    for hit, group in groupby(numbers, key=hits.__contains__):
        run = [words[number] for number in group]
        text = spell(run, language)
        runs.append(Fragment(text, run[0].start) if hit else Fragment(f"{space}{text}{space}", None))
    return [*runs, Fragment(" …", None)] if numbers.stop < len(words) else runs
