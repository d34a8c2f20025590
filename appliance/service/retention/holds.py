"""The intervals of a channel that retention leaves alone."""

from appliance.intervals import Span, spans_of
from appliance.service.archive.models import Channel, Correction, Story
from appliance.service.live.models import Cursor, Fault


def pinned(channel: Channel) -> list[Span]:
    """The stories that now stand for what was pinned, or while there are none, the pin itself."""
    spans = set()
    for pin in Correction.objects.filter(channel=channel, kind=Correction.Kind.PIN, undone=None):
        stories = Story.during(channel, pin.start, pin.end).filter(pinned=True)
        spans.update(spans_of(story for story in stories if pin.concerns(story)) or spans_of([pin]))
    return sorted(spans)


def unprocessed(channel: Channel) -> list[Span]:
    return Cursor.outstanding(channel)


def failed(channel: Channel) -> list[Span]:
    """Recorded but not processed: an operator may still run it again."""
    return spans_of(Fault.objects.filter(channel=channel))
