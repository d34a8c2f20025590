"""What becomes of each expected programme: its true edges, and whether it is done, late, partial or failed."""

from collections.abc import Mapping

from django.db import transaction
from django.forms import model_to_dict

from appliance import intervals
from appliance.capture import schedule
from appliance.capture.tape import Gap, Tape
from appliance.config.channels import Channel as ChannelSettings
from appliance.intervals import IntervalSet
from appliance.service.archive.models import Programme, Sound, Turn
from appliance.service.channels import jobs
from appliance.service.channels.models import Airing
from appliance.service.clock import DAY, MINUTE, SECOND
from appliance.service.live import backlog
from appliance.service.live.models import Cursor, Fault
from appliance.service.publishing import storage
from appliance.service.setup import host
from appliance.timeline import Segment, Span

BEHIND_MS = 2 * MINUTE
OVERDUE_MS = 5 * MINUTE
SHORTEST_HOLE_MS = 2 * SECOND
LAST_SEGMENT_MS = 20 * SECOND  # by then it is on the tape

State, Reason = Airing.State, Airing.Reason


def review(channels: Mapping[str, ChannelSettings], now: int) -> None:
    for airing in Airing.objects.filter(state__in=Airing.OPEN, opens__lte=now).select_related("channel"):
        before = model_to_dict(airing)
        _review(airing, channels.get(airing.channel.name), now)
        if model_to_dict(airing) != before:
            with transaction.atomic():
                _mark_programme(airing)
                airing.save()


def window(airing: Airing, settings: ChannelSettings) -> Span:
    return schedule.window(airing.slot, settings.margins, _has_closing(airing, settings), airing.ended)


@transaction.atomic
def run_again(airing: Airing) -> None:
    backlog.run_again(airing.channel, airing.opens, airing.closes)
    airing.state = State.RUNNING
    airing.reason, airing.detail, airing.amount, airing.behind = "", "", 0, -1
    airing.save()


def _review(airing: Airing, settings: ChannelSettings | None, now: int) -> None:
    tape = Tape(host().data, airing.channel.name)
    airing.state = State.RUNNING if settings else State.STOPPED
    _find_edges(airing)
    if settings and now < airing.closes:
        airing.closes = window(airing, settings)[1]
    start, end = airing.span
    waiting = [
        segment.start
        for since, until in Cursor.outstanding(airing.channel, "heard")
        if (segment := next(tape.scan(max(since, start), min(until, end)), None))
        and max(since, start) < min(until, end)
    ]
    # Whole minutes, so that the row is not written at every look. Running it again is late by its nature.
    if waiting and airing.behind >= 0 and now - min(waiting) > BEHIND_MS:
        airing.behind = max(airing.behind, (now - min(waiting)) // MINUTE * MINUTE)
        airing.reason, airing.amount = Reason.BEHIND, airing.behind
    if airing.programme_id is None and now > start and any(tape.scan(start, end)):  # type: ignore[attr-defined]
        airing.programme = storage.programme(airing.channel, airing.title, start, end)
    unsettled = IntervalSet(Cursor.outstanding(airing.channel))
    if now > airing.closes + LAST_SEGMENT_MS and not any(
        unsettled.overlaps(segment.start, segment.end - SECOND) for segment in tape.scan(airing.opens, airing.closes)
    ):
        unclosed = bool(settings and airing.ended is None and _has_closing(airing, settings))
        airing.state, airing.reason, airing.amount, airing.detail = _verdict(airing, tape, unclosed)


def _find_edges(airing: Airing) -> None:
    """Jingles that the programme before has used, or may still use, are not this one's."""
    earlier = Airing.objects.filter(channel=airing.channel, start__range=(airing.start - DAY, airing.start - 1))
    not_before = airing.opens
    if (previous := earlier.last()) and (previous.began or previous.ended):
        not_before = max(not_before, previous.ended or previous.span[1] - MINUTE)
    heard = Sound.during(airing.channel, airing.opens, airing.closes).filter(kind="jingle")
    jingles = [Segment(start, end, "jingle", kind) for start, end, kind in heard.values_list("start", "end", "jingle")]
    airing.began, airing.ended = schedule.edges(airing.slot, jingles, not_before)


def _verdict(airing: Airing, tape: Tape, unclosed: bool) -> tuple[str, str, int, str]:
    start, end = airing.span
    holes = tape.holes(start, end, SHORTEST_HOLE_MS)
    faults = [Gap(fault.start, fault.end, fault.reason) for fault in Fault.during(airing.channel, start, end)]
    if not any(tape.scan(start, end)):
        return State.FAILED, Reason.UNRECORDED, 0, holes[0].reason if holes else ""
    if not Turn.during(airing.channel, start, end).exists():
        return State.FAILED, Reason.WORDLESS, 0, faults[0].reason if faults else ""
    for reason, lost in ((Reason.GAPS, holes), (Reason.FAULTS, faults)):
        if lost:
            longest = max(lost, key=lambda gap: gap.end - gap.start)
            return State.PARTIAL, reason, intervals.length(intervals.spans_of(lost)), longest.reason
    if unclosed:
        return State.PARTIAL, Reason.UNCLOSED, 0, ""
    if airing.behind > 0:
        return State.LATE, Reason.BEHIND, airing.behind, ""
    if start - airing.start > OVERDUE_MS:
        return State.LATE, Reason.OVERDUE, start - airing.start, ""
    return State.DONE, "", 0, ""


def _mark_programme(airing: Airing) -> None:
    start, end = airing.span
    Programme.objects.filter(pk=airing.programme_id).update(start=start, end=end)  # type: ignore[attr-defined]


def _has_closing(airing: Airing, settings: ChannelSettings) -> bool:
    return schedule.has_closing([settings.jingles, jobs.marked_jingles(airing.channel.name)])
