"""Which event a new story belongs to."""

import functools

import numpy as np

from appliance import timeline, wire
from appliance.service.archive.models import CHANNELS, Story, id_range
from appliance.service.clock import DAY
from appliance.service.events.models import Event
from appliance.service.search import semantic
from appliance.stories import events

WEEK_MS = 7 * DAY
NEIGHBOURS = 40


def link(story: timeline.Story, channel: int) -> int:
    """The id of the event that the story continues or begins. The candidates are those of the nearest stories."""
    begun_here = Event.objects.filter(opening__range=id_range(story.start, story.end - 1)).values_list("id", "opening")
    if known := [id for id, opening in begun_here.order_by("id") if opening % CHANNELS == channel]:
        return known[0]  # it is being processed again, and its followers stay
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


@functools.lru_cache(maxsize=1)
def _around(week: int) -> semantic.VectorIndex:
    """A process that runs for ever holds no more than this."""
    return semantic.VectorIndex(id_range(week * WEEK_MS - events.MEMORY, (week + 1) * WEEK_MS + events.MEMORY))
