"""The archive by channel, day and programme."""

from datetime import date
from typing import NamedTuple

from appliance.service import clock
from appliance.service.archive.models import Channel, Programme, Story


class Listing(NamedTuple):
    programme: Programme | None  # None: stories that were aired outside any
    stories: list[Story]


def latest_day(channel: Channel, before: int | None = None) -> date | None:
    stories = Story.objects.filter(channel=channel).order_by("-start")
    start = (stories if before is None else stories.filter(start__lt=before)).values_list("start", flat=True).first()
    return None if start is None else clock.local(start).date()


def next_day(channel: Channel, after: int) -> date | None:
    stories = Story.objects.filter(channel=channel, start__gte=after).order_by("start")
    start = stories.values_list("start", flat=True).first()
    return None if start is None else clock.local(start).date()


def day(channel: Channel, when: date, withdrawn: bool = False) -> list[Listing]:
    start, end = clock.day(when)
    listings = [Listing(programme, []) for programme in Programme.during(channel, start, end)]
    outside = Listing(None, [])
    for story in Story.during(channel, start, end).defer("summary", "topics", "entities"):
        story.channel = channel
        if withdrawn or not story.withdrawn:
            own = (one for one in reversed(listings) if one.programme and one.programme.covers(story.middle))
            next(own, outside).stories.append(story)
    for programme, _ in listings:
        programme.channel = channel  # type: ignore[union-attr]
    return [*listings, outside] if outside.stories else listings
