"""What a user has picked for a report: a story, a clip, or all that a search finds."""

import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from appliance.service.accounts.models import User
from appliance.service.archive import player
from appliance.service.archive.models import Channel, Clip, Story
from appliance.service.archive.permissions import Visitor, may_see, seen_by
from appliance.service.reports.models import Item, Report
from appliance.service.search import cards, results
from appliance.service.search.cards import Card
from appliance.service.search.forms import SearchForm
from appliance.service.search.query import EVERYTHING

MOST_ITEMS = 200
MOST_HITS = 10


@dataclass
class Selection:
    """With a story, the search tells which words to quote. Alone, it stands for all the stories that it finds."""

    story: Story | None
    clip: Clip | None
    search: SearchForm | None

    @classmethod
    def of(cls, user: User, story: str, clip: int | None, search: Mapping[str, Any] | None) -> "Selection":
        """`story` is its id in the API."""
        form = None if search is None else SearchForm(search)
        if form and not form.is_valid():
            raise ValidationError([str(text) for texts in form.errors.values() for text in texts])
        if (story and clip is not None) or not (story or form or clip is not None):
            raise ValidationError(_("Choose one story, one clip or a search."))
        own = None if clip is None else get_object_or_404(Clip.of(user), pk=clip)
        return cls(_story(user, story) if story else None, own, form)

    @functools.cached_property
    def size(self) -> int:
        return len(results.find(self.search).ids) if self.search and not (self.story or self.clip) else 1

    @transaction.atomic
    def add_to(self, report: Report) -> list[Item]:
        """After the items that it has, and less those. Returns the new ones."""
        report.lock()
        one = self.story or self.clip
        if one and not may_see(report, one.channel):
            raise ValidationError(_("That report's team does not have this channel."))
        if one and Visitor(report.owner, one.channel, clip=(one.start, one.end)).hidden(one.start, one.end):
            raise ValidationError(_("Part of it has been withdrawn."))
        present = list(report.items())
        with seen_by(report):
            new = [item for item in self._items() if not any(_is_same(item, other) for other in present)]
        if len(present) + len(new) > MOST_ITEMS:
            raise _too_many(len(present) + len(new))
        for position, item in enumerate(new, present[-1].position + 1 if present else 0):
            item.clip.owner, item.clip.team, item.clip.in_report = report.owner, report.team, True
            item.clip.save()
            item.report, item.position = report, position
            item.save()
        if new:
            report.mark_changed()
        return new

    def _items(self) -> Iterator[Item]:
        if self.clip:
            copy = Clip(channel=self.clip.channel, start=self.clip.start, end=self.clip.end, title=self.clip.title)
            yield Item(clip=copy, is_story=False)
        elif self.story:
            yield from map(_item, cards.of([self.story], self.search.query if self.search else EVERYTHING))
        elif self.search:
            found = results.find(self.search)
            if len(found.ids) > MOST_ITEMS:
                raise _too_many(len(found.ids))
            yield from map(_item, cards.by_id(results.ordered(self.search, found), self.search.query))


def _story(user: User, id: str) -> Story:
    if not (parts := re.fullmatch(r"([^/\0]+)/([0-9]{1,13})", id)):
        raise Http404
    return Visitor(user, get_object_or_404(Channel, name=parts[1])).story(int(parts[2]))


def _item(card: Card) -> Item:
    """Of a story that is unfinished, or longer than a clip may be, it takes the part with the first mention."""
    story = card.story
    moment = card.mentions[0].start if card.mentions else story.start
    part = player.story_clip(story, moment)
    start = max(part.start, min(moment - Clip.LONGEST_MS // 2, part.end - Clip.LONGEST_MS))
    end = min(part.end, start + Clip.LONGEST_MS)
    within = [one for one in card.mentions if start <= one.start < end][:MOST_HITS]
    hits = [[one.start - start, one.end - start, one.likelihood, one.source, one.text] for one in within]
    return Item(clip=Clip(channel=story.channel, start=start, end=end), is_story=True, hits=hits)


def _is_same(one: Item, other: Item) -> bool:
    """A story stays the same when its edges are moved."""
    new, old = one.clip, other.clip
    if new.channel_id != old.channel_id:
        return False
    if one.is_story and other.is_story:
        return new.covers(old.middle) and old.covers(new.middle)
    return (new.start, new.end) == (old.start, old.end)


def _too_many(count: int) -> ValidationError:
    text = _("A report holds up to 200 items, and this would make %(count)d. Narrow the search, or start another.")
    return ValidationError(text % {"count": count})
