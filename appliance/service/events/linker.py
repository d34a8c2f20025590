"""Which event a new story belongs to."""

import functools

import numpy as np
from msgspec.structs import replace

from appliance import timeline, wire
from appliance.service.archive.models import CHANNELS, Channel, Story, id_range
from appliance.service.clock import DAY
from appliance.service.events.models import Event
from appliance.service.search import semantic
from appliance.stories import events

WEEK_MS = 7 * DAY
NEIGHBOURS = 40


def link(story: timeline.Story, channel: int) -> int:
    """The id of the event that the story continues or begins. The candidates are those of the nearest stories."""
    if known := _begun_in(channel, story.start, story.end):
        return known[0].pk  # it is being processed again, and its followers stay
    first, last = id_range(story.start - events.MEMORY, story.start + events.MEMORY)
    vector = np.array(story.vector, np.float32)
    near = _around(story.start // WEEK_MS).nearest(vector, NEIGHBOURS, lambda ids: (ids >= first) & (ids < last))
    rows = list(Event.objects.filter(id__in=Story.objects.filter(id__in=[id for id, _ in near]).values("event")))
    candidates = [wire.unpack(bytes(row.state), events.Event) for row in rows]
    chosen = events.link(story, candidates)
    event = events.begin(story) if chosen is None else events.extend(candidates[chosen], story)
    row = Event(opening=(story.start + story.end) // 2 * CHANNELS + channel) if chosen is None else rows[chosen]
    row.state, row.last = wire.pack(event), event.last
    row.save()
    return row.pk


def move(channel: Channel, start: int, end: int, to: int, by: int) -> None:
    """Before a recording's stories go to another time or channel. An event that is theirs alone keeps its followers."""
    own = Story.during(channel, start, end)
    for row in _begun_in(channel.pk, start, end):
        if row.opening is None or Story.objects.filter(event=row.pk).exclude(pk__in=own).exists():
            row.opening = None
        else:
            event = wire.unpack(bytes(row.state), events.Event)
            row.state = wire.pack(replace(event, first=event.first + by, last=event.last + by))
            row.opening, row.last = row.opening + by * CHANNELS + to - channel.pk, row.last + by
        row.save()


def forget(channel: Channel, start: int, end: int) -> None:
    """Whatever takes the place of a recording that was removed does not take over its events."""
    Event.objects.filter(pk__in=[row.pk for row in _begun_in(channel.pk, start, end)]).update(opening=None)


def _begun_in(channel: int, start: int, end: int) -> list[Event]:
    rows = Event.objects.filter(opening__range=id_range(start, end - 1)).order_by("id")
    return [row for row in rows if (row.opening or 0) % CHANNELS == channel]


@functools.lru_cache(maxsize=1)
def _around(week: int) -> semantic.VectorIndex:
    """A process that runs for ever holds no more than this."""
    return semantic.VectorIndex(id_range(week * WEEK_MS - events.MEMORY, (week + 1) * WEEK_MS + events.MEMORY))
