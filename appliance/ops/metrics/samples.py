"""The metrics' values, in groups that fail apart: what is on disk can still be told when the database is lost."""

import shutil
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from importlib.metadata import version

import numpy as np
from django.db.models import Count, F, Min, Q, Sum
from django.utils import timezone

from appliance.capture.tape import Tape
from appliance.config import Settings
from appliance.ops.metrics.catalogue import Sample
from appliance.service import clock
from appliance.service.alerts.models import Delivery
from appliance.service.archive.models import Channel, Sound
from appliance.service.channels import reports, versions
from appliance.service.channels.models import Airing
from appliance.service.live.models import Cursor, Fault, WatchedFile
from appliance.service.retention.disk import free_bytes, hours_left
from appliance.service.scheduler.status import State, all_channels

DUE = (State.RECORDING, State.CONNECTING, State.DOWN, State.STOPPED)
MISSED = (Airing.State.FAILED, Airing.State.PARTIAL, Airing.State.LATE)
RECENT = timedelta(minutes=15)
MOST_DELIVERIES = 5000


def parts(host: Settings, now: int) -> Iterator[Sample]:
    yield "build_info", (version("newswatch"),), 1
    capture, live = reports.read(host.data, reports.Capture), reports.read(host.data, reports.Live)
    for part, report in (("capture", capture), ("live", live)):
        yield "part_up", (part,), report.fresh and not report.stalled
        yield "part_problems", (part,), len(report.problems) if report.fresh else 0
    if capture.fresh:
        yield "settings_version", (), capture.version
    if live.fresh:
        yield "queue_age_seconds", (), live.queue_age_s
        yield "workers_alive", (), live.workers
        yield "worker_cores", (), live.cores
        yield from (("stage_seconds_total", (stage,), seconds) for stage, seconds in live.stages.items())


def disk(host: Settings, now: int) -> Iterator[Sample]:
    yield "disk_free_bytes", ("recordings",), free_bytes(host.data)
    yield "disk_free_bytes", ("data",), shutil.disk_usage(host.data).free
    yield "disk_reserve_bytes", (), host.retention.free_gb * 1e9
    hours = hours_left(host.data, now)
    hours = float("inf") if hours is None else hours
    yield "disk_left_seconds", (), hours * 3600
    yield "disk_hours_left", (), hours


def channels(host: Settings, now: int) -> Iterator[Sample]:
    said = [reports.read(host.data, kind) for kind in (reports.Capture, reports.Live)]
    cursors = {cursor.channel.name: cursor for cursor in Cursor.objects.filter(end=None).select_related("channel")}
    faults = Fault.objects.filter(end__gt=now - clock.DAY).order_by().values_list("channel__name")
    unprocessed = dict(faults.annotate(total=Sum(F("end") - F("start"))))
    airings = Airing.objects.filter(state__in=MISSED, start__gt=now - 2 * clock.DAY, end__gt=now - clock.DAY)
    files = WatchedFile.objects.filter(state__in=MISSED, seen__gt=now - clock.DAY)
    missed = Counter(row for rows in (airings, files) for row in rows.values_list("channel__name", "state"))
    unheard = dict(Channel.objects.values_list("name", "unheard"))
    in_force = versions.in_force(host)
    yield "settings_latest_version", (), in_force.number
    yield from (("channel_problems", (name,), 1) for name in in_force.refused)
    for channel in all_channels(host, now):
        name, status, cursor = (channel.name,), Tape(host.data, channel.name).status(), cursors.get(channel.name)
        gaps = [gap.end - max(gap.start, now - clock.HOUR) for gap in channel.gaps if gap.end > now - clock.HOUR]
        yield "channel_state", (*name, channel.state.value), 1
        if channel.state in DUE:
            age = max(now - status.last_byte, 0) / 1000 if status.last_byte else float("inf")
            yield "channel_last_byte_age_seconds", name, age
        if channel.state == State.RECORDING and cursor:
            yield "channel_silence_seconds", name, _silence(cursor) / 1000
        yield "channel_gaps", name, len(gaps)
        yield "channel_gap_seconds", name, sum(gaps) / 1000
        yield "channel_behind_air_seconds", name, (channel.behind or 0) / 1000
        yield "channel_ahead_of_clock_seconds", name, max(status.end - now, 0) / 1000
        yield "channel_unheard_seconds_total", name, unheard.get(channel.name, 0) / 1000
        yield "channel_fault_seconds", name, float(unprocessed.get(channel.name, 0)) / 1000
        yield "channel_problems", name, sum(len(r.channels.get(channel.name, ())) for r in said if r.fresh)
        yield from (("programmes_missed", (*name, s.value), missed.get((channel.name, s.value), 0)) for s in MISSED)


def alerts(host: Settings, now: int) -> Iterator[Sample]:
    moment = timezone.now()
    waiting = Delivery.objects.filter(Q(due__lte=moment) | Q(attempts__gt=0), due__isnull=False)
    for way in Delivery.Way.values:
        since = "due" if way == Delivery.Way.DIGEST else "created"  # a digest is meant to wait for its hour
        found = waiting.filter(way=way).aggregate(count=Count("pk"), oldest=Min(since, default=moment))
        yield "alerts_unsent", (way,), found["count"]
        yield "alerts_unsent_age_seconds", (way,), max((moment - found["oldest"]).total_seconds(), 0)
    stuck = waiting.filter(way=Delivery.Way.MAIL).values("alert__user", "destination")
    yield "mail_stuck_readers", (), stuck.distinct().count()

    # Files are ingested long after they aired, and a subscriber's webhook is down through no fault of ours.
    live = set(Cursor.objects.filter(end=None).values_list("channel", flat=True))
    own = Delivery.objects.filter(destination=None)  # a destination's may have waited for review
    latest = own.order_by("-pk").values_list("way", "sent", "alert__channel", "alert__heard")
    delays = [
        (clock.instant(sent) - heard) / 1000
        for way, sent, channel, heard in latest[:MOST_DELIVERIES]
        if way == Delivery.Way.MAIL and sent and moment - sent < RECENT and channel in live
    ]
    for quantile in (0.5, 0.95) if delays else ():
        yield "alert_delay_seconds", (str(quantile),), float(np.quantile(delays, quantile))


def _silence(cursor: Cursor) -> int:
    """Up to a day of it. What was not recorded does not count."""
    sounds = Sound.objects.filter(channel=cursor.channel, start__gt=cursor.heard - clock.DAY).order_by("-start")
    audible = sounds.exclude(kind="silence").values_list("start", flat=True).first() or 0
    return int(sounds.filter(start__gt=audible).aggregate(total=Sum(F("end") - F("start"), default=0))["total"])
