"""Each channel's state just now, from its recorder, its cursor and the two processes' reports."""

from typing import NamedTuple

from django.db import models
from django.db.models import Min
from django.utils.translation import gettext_lazy as _

from appliance.capture.causes import NOT_RUNNING
from appliance.capture.tape import Gap, Status, Tape
from appliance.config import Settings
from appliance.config.channels import Channel
from appliance.redaction import redact
from appliance.service.channels import versions
from appliance.service.channels.models import Airing
from appliance.service.clock import DAY, MINUTE
from appliance.service.live.models import Cursor


class State(models.TextChoices):
    RECORDING = "recording", _("Recording")
    CONNECTING = "connecting", _("Connecting")
    DOWN = "down", _("No signal")
    STOPPED = "stopped", _("Not recording")  # though it should be
    WAITING = "waiting", _("Waiting for a programme")
    WATCHING = "watching", _("Watching a folder")
    PAUSED = "paused", _("Paused")


class ChannelState(NamedTuple):
    name: str
    title: str
    source: str  # with its secrets hidden
    state: State
    reason: str
    behind: int | None  # how far its words are behind its recording
    gaps: list[Gap]  # of the last day
    next_start: int | None

    @property
    def missing(self) -> int:
        return sum(gap.end - gap.start for gap in self.gaps)


def all_channels(host: Settings, now: int) -> list[ChannelState]:
    heard = dict(Cursor.objects.filter(end=None).values_list("channel__name", "heard"))
    coming = Airing.objects.filter(closes__gt=now).order_by().values_list("channel__name")
    opens = dict(coming.annotate(Min("opens")))
    found = []
    for name, channel in versions.in_force(host).channels.items():
        tape = Tape(host.data, name)
        status = tape.status()
        state = _state(channel, status, opens.get(name), now)
        unheard = next(tape.scan(heard.get(name, 0) + 1000), None)
        behind = max(status.end - max(unheard.start, heard.get(name, 0)), 0) if unheard else None
        reason = status.reason if state == State.DOWN else ""
        source, gaps = redact(channel.source), tape.gaps(now - DAY)
        found.append(ChannelState(name, channel.title or name, source, state, reason, behind, gaps, opens.get(name)))
    return found


def gaps(host: Settings, name: str, start: int, end: int, now: int) -> list[Gap]:
    """Those on record and the one that is still open, latest first."""
    tape, channel = Tape(host.data, name), versions.in_force(host).channels.get(name)
    found, status = tape.gaps(start, end), tape.status()
    opens = Airing.objects.filter(channel__name=name, closes__gt=now).aggregate(first=Min("opens"))["first"]
    state = _state(channel, status, opens, now) if channel else None
    if channel and status.end and state in (State.DOWN, State.STOPPED, State.CONNECTING):
        since = max(status.end, opens if channel.programmes else 0, *(gap.end for gap in found))
        if since < min(end, now) and now > start:
            reason = NOT_RUNNING if state == State.STOPPED else status.reason or NOT_RUNNING
            found.append(Gap(since, now, reason))
    return found[::-1]


def active(host: Settings) -> set[str]:
    """The channels that are neither paused nor removed."""
    return {name for name, channel in versions.in_force(host).channels.items() if not channel.paused}


def _state(channel: Channel, status: Status, opens: int | None, now: int) -> State:
    if channel.paused or channel.folder:
        return State.PAUSED if channel.paused else State.WATCHING
    if channel.programmes and (opens is None or opens > now):
        return State.WAITING
    return State(status.state) if now - status.written < MINUTE else State.STOPPED
