"""The archive by channel, day and programme."""

from datetime import date
from typing import NamedTuple

from django.db.models import QuerySet

from appliance.service import clock
from appliance.service.archive.models import CHANNELS, Channel, Programme, Story, id_range


class ProgrammeStories(NamedTuple):
    programme: Programme | None  # None: stories that were aired outside any
    stories: list[Story]


def latest_day(channel: Channel | None, before: int | None = None) -> date | None:
    """The last day with a story, on one channel or on any."""
    return _day_of(_stories(channel, None, before).last())


def next_day(channel: Channel | None, after: int) -> date | None:
    return _day_of(_stories(channel, after, None).first())


def day(channel: Channel, when: date, withdrawn: bool = False) -> list[ProgrammeStories]:
    start, end = clock.day(when)
    listings = [ProgrammeStories(programme, []) for programme in Programme.during(channel, start, end)]
    outside = ProgrammeStories(None, [])
    for story in Story.during(channel, start, end).defer("summary", "topics", "entities"):
        story.channel = channel
        if withdrawn or not story.withdrawn:
            own = (one for one in reversed(listings) if one.programme and one.programme.covers(story.middle))
            next(own, outside).stories.append(story)
    for programme, _ in listings:
        programme.channel = channel  # type: ignore[union-attr]
    return [*listings, outside] if outside.stories else listings


def _stories(channel: Channel | None, start: int | None, end: int | None) -> QuerySet[Story]:
    """Those that start in the interval, in order, by whichever index serves."""
    first, last = id_range(start, end)
    if not channel:
        return Story.objects.filter(id__gte=first, id__lt=last).order_by("id")
    stories = Story.objects.filter(channel=channel, start__gte=first // CHANNELS, start__lt=last // CHANNELS)
    return stories.order_by("start")


def _day_of(story: Story | None) -> date | None:
    return clock.local(story.start).date() if story else None
