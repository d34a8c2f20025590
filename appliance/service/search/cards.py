"""A story as it stands in a list: with its programme, and the words that matched."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from appliance.languages import UNSPACED
from appliance.service.archive import transcripts
from appliance.service.archive.models import Programme, Story
from appliance.service.search.document import Document
from appliance.service.search.query import Query
from appliance.timeline import Word, spell

AROUND = 9  # words
EXCERPTS = 2


class Fragment(NamedTuple):
    text: str
    at: int | None  # when it was said, if it is a hit


@dataclass
class Card:
    story: Story
    programme: Programme | None
    hits: list[Word] = field(default_factory=list)
    excerpts: list[list[Fragment]] = field(default_factory=list)
    score: float | None = None

    def mark(self, words: Sequence[Word], hits: Iterable[int]) -> None:
        chosen = sorted(hits)
        self.hits = [words[number] for number in chosen]
        reached = 0
        for hit in chosen:
            if hit >= reached and len(self.excerpts) < EXCERPTS:
                start, reached = max(hit - AROUND, reached), min(hit + AROUND + 1, len(words))
                while reached in chosen:
                    reached += 1
                self.excerpts.append(_runs(words, range(start, reached), set(chosen), self.story.language))

    @property
    def matched(self) -> list[str]:
        """The matching words and phrases, each once."""
        found = (run.text.strip(" .,;:!?。、") for excerpt in self.excerpts for run in excerpt if run.at is not None)
        return list(dict.fromkeys(found))


def of(stories: Sequence[Story], query: Query | None = None) -> list[Card]:
    programmes = [
        programme
        for at in range(0, len(stories), transcripts.AT_ONCE)
        for programme in Programme.objects.filter(
            transcripts.any_of(
                Programme.overlapping(story.channel_id, story.middle, story.middle + 1)
                for story in stories[at : at + transcripts.AT_ONCE]
            )
        ).select_related("channel")
    ]
    cards = [
        Card(story, next((p for p in programmes if p.channel_id == story.channel_id and p.covers(story.middle)), None))
        for story in stories
    ]
    for card, transcript in zip(cards, transcripts.read_many(stories), strict=True) if query else ():
        document = Document(card.story, transcript)
        card.mark(document.words, document.hits(query))  # type: ignore[arg-type]
    return cards


def by_id(ids: Sequence[int], query: Query | None = None) -> list[Card]:
    stories = Story.objects.filter(withdrawn=False).select_related("channel").in_bulk(ids)
    return of([stories[id] for id in ids if id in stories], query)


def _runs(words: Sequence[Word], numbers: range, hits: set[int], language: str) -> list[Fragment]:
    space = "" if language in UNSPACED else " "
    runs = [Fragment("… ", None)] if numbers.start else []
    for hit, group in groupby(numbers, key=hits.__contains__):
        run = [words[number] for number in group]
        text = spell(run, language)
        runs.append(Fragment(text, run[0].start) if hit else Fragment(f"{space}{text}{space}", None))
    return [*runs, Fragment(" …", None)] if numbers.stop < len(words) else runs
