"""What a report says. It is read from the archive each time, so corrections and withdrawals are in it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpResponse
from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext

from appliance.service import clock, spreadsheets
from appliance.service.archive import transcripts
from appliance.service.archive.models import Clip, Story
from appliance.service.archive.permissions import Visitor
from appliance.service.publishing import media
from appliance.service.reports.models import Item, Report
from appliance.service.search import cards
from appliance.service.search.cards import Card, Fragment
from appliance.service.search.indexer import SCREEN, SUBTITLE
from appliance.service.setup import host

HEADLINE_CHARACTERS, OPENING_CHARACTERS = 200, 400


@dataclass(frozen=True)
class Entry:
    """An item as it is read. A withdrawn one has no card, and says nothing: its headline or note may repeat it."""

    item: Item
    card: Card | None

    @property
    def clip(self) -> Clip:
        return self.item.clip

    @property
    def title(self) -> str:
        """The archive's own."""
        title = self.card.story.title if self.card else ""
        return Truncator(" ".join(title.split())).chars(HEADLINE_CHARACTERS)

    @property
    def headline(self) -> str:
        return (self.clip.title or self.title or gettext("Untitled")) if self.card else ""

    @property
    def note(self) -> str:
        return self.item.note if self.card else ""

    @property
    def programme(self) -> str:
        return self.card.programme.title if self.card and self.card.programme else ""

    @property
    def language(self) -> str:
        return self.card.story.language if self.card else ""

    @property
    def summary(self) -> str:
        return self.card.story.summary if self.card and self.item.is_story else ""

    @property
    def is_possible(self) -> bool:
        return bool(self.card and self.card.is_possible)

    @functools.cached_property
    def quotes(self) -> list[list[Fragment]]:
        """The words that it was found by; or with neither those nor a summary, its first words."""
        if not self.card:
            return []
        sources = {SCREEN: gettext("On screen"), SUBTITLE: gettext("Subtitle")}
        written = [[Fragment(f"{sources[source]}: ", None), *excerpt] for source, excerpt in self.card.written]
        found = [*self.card.excerpts, *written]
        opening = Truncator(transcripts.text(self.card.transcript)).chars(OPENING_CHARACTERS)
        return found or ([[Fragment(opening, None)]] if opening and not self.summary else [])

    @property
    def plain_quotes(self) -> list[str]:
        return [" ".join("".join(fragment.text for fragment in quote).split()) for quote in self.quotes]

    @property
    def link(self) -> str:
        """The one that needs no account, while it works."""
        is_shared = self.card and self.clip.link
        return host().web.address + reverse("shared-item", args=[self.clip.key]) if is_shared else ""

    @property
    def url(self) -> str:
        return self.link or host().web.address + self.item.get_absolute_url()

    @functools.cached_property
    def plays(self) -> bool:
        return bool(self.card) and media.playable(self.clip)


def read(items: Sequence[Item]) -> list[Entry]:
    shown = [item for item in items if not Visitor.holding(item.clip).hidden(item.clip.start, item.clip.end)]
    clips = [item.clip for item in shown]
    found = zip(shown, cards.of(list(map(_story, clips))), transcripts.read_many(clips), strict=True)
    made = {item.pk: Card(card.story, card.programme, item.mentions, said) for item, card, said in found}
    return [Entry(item, made.get(item.pk)) for item in items]


def of(report: Report) -> list[Entry]:
    """Reading a report is using it."""
    report.use()
    return read(list(report.items()))


def handed_over(report: Report) -> list[Entry]:
    """What is mailed, printed or exported."""
    return [entry for entry in of(report) if entry.card]


def download(report: Report) -> HttpResponse:
    header = ["position", "channel", "programme", "start", "seconds", "headline", "note", "summary", "words", "url"]
    rows = [
        [
            *(position, entry.clip.channel.name, entry.programme),
            *(clock.local(entry.clip.start).isoformat(timespec="seconds"), entry.clip.duration / 1000),
            *(entry.headline, entry.note, entry.summary, " ".join(entry.plain_quotes), entry.url),
        ]
        for position, entry in enumerate(handed_over(report), 1)
    ]
    return spreadsheets.download(file_stem(report), header, rows)


def file_stem(report: Report) -> str:
    return "-".join("".join(one if one.isalnum() else " " for one in report.name).split())[:60] or "report"


def _story(clip: Clip) -> Story:
    """A clip may be of something that is in no story."""
    blank = Story(channel=clip.channel, start=clip.start, end=clip.end, language=clip.channel.language)
    return Story.at(clip.channel, clip.middle) or blank
