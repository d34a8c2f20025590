"""Retention: by age, and when the disk runs low. Pinned stories and unprocessed recordings always stay."""

import heapq
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

from django.utils.translation import gettext_lazy as _

from appliance.capture import inbox, retention
from appliance.capture.ageing import Calendar
from appliance.capture.retention import Kept
from appliance.capture.tape import Tape
from appliance.config import Settings
from appliance.config.values import milliseconds
from appliance.service import clock
from appliance.service.accounts.notices import tell_operators
from appliance.service.archive.models import Channel, Story
from appliance.service.channels import versions
from appliance.service.channels.models import Airing
from appliance.service.live.models import Fault, Provenance, Reading
from appliance.service.retention import archive
from appliance.service.vocabulary import texts
from appliance.timeline import Span

log = logging.getLogger(__name__)

EXPIRE_EVERY_S = 600
TELL_EVERY_S = 12 * 3600
HEADROOM = 1.1
JUST_AIRED = 10 * clock.MINUTE  # its alerts are being opened
LOG_KEPT = 90 * clock.DAY


class Housekeeper:
    def __init__(self, calendar: Calendar) -> None:
        self.problem = ""
        self._calendar = calendar
        self._expired = self._told = -float("inf")
        self._thinned: dict[str, int] = {}  # before this, only stories are left of a tape

    def tidy(self, host: Settings, now: int) -> None:
        self._calendar.see(now)
        if time.monotonic() - self._expired > EXPIRE_EVERY_S:
            folders = {name: settings.folder for name, settings in versions.in_force(host).channels.items()}
            for channel in Channel.objects.all():
                _forget_log(host, channel, folders.get(channel.name), self._calendar.ago(LOG_KEPT))
                self._expire(host, channel)
            texts.forget(self._calendar.ago((texts.KEPT_DAYS + 1) * clock.DAY))
            self._expired = time.monotonic()
        self._make_room(host, now)

    def _expire(self, host: Settings, channel: Channel) -> None:
        periods, tape = host.retention, Tape(host.data, channel.name)
        whole, clips, text = (
            self._calendar.ago(milliseconds(period)) for period in (periods.recordings, periods.clips, periods.text)
        )
        kept, everything = [*_kept(channel), *_faults(channel)], min(whole, clips)
        for segment in retention.removable(tape, 0, everything, Kept(kept)):
            tape.remove(segment)
        # A story's clip is its part of the tape, so nothing has to be encoded for it to outlive the recording.
        since = max(self._thinned.get(channel.name, 0) - clock.MINUTE, everything)
        stories = Story.during(channel, since, whole).filter(kind=Story.Kind.STORY).values_list("start", "end")
        for segment in retention.removable(tape, since, whole, Kept([*kept, *stories])):
            tape.remove(segment)
        self._thinned[channel.name] = whole
        for _since, file in archive.old_files(channel, everything):
            archive.forget_file(file)
        archive.forget_clips(channel, clips)
        if text > 0:
            archive.forget_text(channel, text)
            _forget_provenance(channel, text)

    def _make_room(self, host: Settings, now: int) -> None:
        least = host.retention.free_gb * 1e9
        if retention.free_bytes(host.data) >= least:
            self.problem = ""
            return
        channels = list(Channel.objects.all())
        rounds = (  # what waits to be run again goes last, rather than recording stop
            heapq.merge(*(_candidates(host, c, now, sparing) for c in channels), key=lambda candidate: candidate[0])
            for sparing in (True, False)
        )
        for _start, remove in chain.from_iterable(rounds):
            remove()
            if retention.free_bytes(host.data) >= least * HEADROOM:
                break
        enough = retention.free_bytes(host.data) >= least
        self.problem = "" if enough else "the disk is nearly full, and nothing more may be deleted"
        if time.monotonic() - self._told > TELL_EVERY_S:
            log.warning("%s", self.problem or "the disk is low: the oldest recordings are being deleted early")
            text = (
                _("The oldest recordings are being deleted before their time. Pinned stories and text stay.")
                if enough
                else _("Nothing more may be deleted. Recording stops when the disk is full.")
            )
            tell_operators(_("The disk is running low"), text, _("See the channels"), "/channels/")
            self._told = time.monotonic()


def _kept(channel: Channel) -> list[Span]:
    return [*archive.pinned(channel), *Reading.outstanding(channel)]


def _faults(channel: Channel) -> list[Span]:
    return list(Fault.objects.filter(channel=channel).values_list("start", "end"))


def _forget_log(host: Settings, channel: Channel, folder: Path | None, before: int) -> None:
    """A file that is still in its watched folder keeps its row, or it would be taken for a new one."""
    Tape(host.data, channel.name).forget_gaps(before)
    Fault.objects.filter(channel=channel, end__lt=before).delete()
    old = Airing.objects.filter(channel=channel, closes__lt=before)
    old.filter(file="").delete()
    with suppress(OSError):  # a folder that cannot be read may still hold them
        present = inbox.files(folder) if folder else {}
        for pk, file in old.values_list("pk", "file"):
            if file not in present:
                Airing.objects.filter(pk=pk).delete()


def _forget_provenance(channel: Channel, before: int) -> None:
    """Each row lasts as long as any of the text that it speaks of."""
    pinned = Kept(archive.pinned(channel))
    rows = Provenance.objects.filter(channel=channel, start__lte=before - Story.LONGEST).order_by("start", "pk")
    for row, following in pairwise(rows):
        if not pinned.touches(row.start, following.start):
            row.delete()


def _candidates(
    host: Settings, channel: Channel, now: int, sparing_faults: bool
) -> Iterator[tuple[int, Callable[[], None]]]:
    """What may go, oldest first, each with the call that deletes it."""
    tape = Tape(host.data, channel.name)
    before = max(now, tape.status().end) - JUST_AIRED  # after the clock is put back, channel time stays ahead
    segments = retention.removable(tape, 0, before, Kept(_kept(channel) + (_faults(channel) if sparing_faults else [])))
    shares_disk = retention.makes_room(host.data, host.data / "media")
    files = archive.old_files(channel, now - JUST_AIRED) if shares_disk else []
    return heapq.merge(
        ((segment.end, partial(tape.remove, segment)) for segment in segments),
        ((since, partial(archive.forget_file, file)) for since, file in files),
        key=lambda candidate: candidate[0],
    )
