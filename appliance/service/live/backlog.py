"""Readings that have an end: what is processed again, and what a live one fell too far behind on."""

from django.db import transaction
from django.utils.translation import gettext as _

from appliance.capture.tape import Tape
from appliance.errors import NewswatchError
from appliance.intervals import IntervalSet
from appliance.service import clock
from appliance.service.archive.models import Channel, Story
from appliance.service.live.models import Fault, Reading
from appliance.service.publishing import storing
from appliance.service.setup import host

FAR_BEHIND = 10 * clock.MINUTE
STILL_NEWS = clock.DAY


@transaction.atomic
def run_again(channel: Channel, start: int, end: int) -> None:
    """Whole stories, as far as they are still on the tape. Corrections, pins and links stay; nobody is told twice."""
    channel.lock()
    first, last = Story.at(channel, start), Story.at(channel, end - 1)
    start, end = first.start if first else start, last.end if last else end
    segments = Tape(host().data, channel.name).segments(start, end)
    if not segments:
        raise NewswatchError(_("There is no recording of this."))
    start, end = max(start, segments[0].start), min(end, segments[-1].end)
    if IntervalSet(Reading.outstanding(channel)).overlaps(start, end):
        raise NewswatchError(_("This is still being processed."))
    # Text whose recording has expired stays as it is.
    holes = Tape(host().data, channel.name).holes(start, end)
    for since, until in zip([start, *(h.end for h in holes)], [*(h.start for h in holes), end], strict=True):
        storing.clear(channel, since, until)
    Fault.clear(channel, start, end)
    alerts = clock.now() - end < STILL_NEWS
    Reading.objects.create(channel=channel, start=start, end=end, heard=start, settled=start, alerts=alerts)


def is_far_behind(reading: Reading) -> bool:
    """With one backlog already waiting, it would only cut more stories in two."""
    tape = Tape(host().data, reading.channel.name)
    end = tape.status().end
    return (
        reading.end is None
        and end - reading.heard > FAR_BEHIND
        and any(tape.scan(reading.heard + 1000, end - FAR_BEHIND))
        and not Reading.objects.filter(channel=reading.channel, end__isnull=False).exists()
    )


@transaction.atomic
def jump_to_air(reading: Reading) -> None:
    """What is on air now matters more than what was: the rest becomes backlog."""
    tape = Tape(host().data, reading.channel.name)
    start = tape.status().end - clock.MINUTE
    Reading.objects.filter(pk=reading.pk).update(end=start)
    Reading.objects.create(channel=reading.channel, start=start, heard=start, settled=start)
