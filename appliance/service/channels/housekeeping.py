"""Retention: by age, and when the disk runs low. Pinned stories and unprocessed recordings always stay."""

import heapq
import logging
import time
from collections.abc import Callable, Iterator
from functools import partial

from django.utils.translation import gettext_lazy as _

from appliance.capture import retention
from appliance.capture.retention import Kept
from appliance.capture.tape import Tape
from appliance.config import Settings
from appliance.config.values import milliseconds
from appliance.service import clock
from appliance.service.accounts.notices import tell_operators
from appliance.service.archive import keeping
from appliance.service.archive.models import Channel, Story
from appliance.service.channels.models import Airing
from appliance.service.live.models import Fault, Reading
from appliance.timeline import Span

log = logging.getLogger(__name__)

EXPIRE_EVERY_S = 600
TELL_EVERY_S = 12 * 3600
HEADROOM = 1.1
JUST_AIRED = 10 * clock.MINUTE  # its alerts are being opened
LOG_KEPT = 90 * clock.DAY


class Housekeeper:
    def __init__(self) -> None:
        self.problem = ""
        self._expired = self._told = -float("inf")
        self._thinned: dict[str, int] = {}  # before this, only stories are left of a tape

    def tidy(self, host: Settings, now: int) -> None:
        if time.monotonic() - self._expired > EXPIRE_EVERY_S:
            for channel in Channel.objects.all():
                self._expire(host, channel, now)
            self._expired = time.monotonic()
        self._make_room(host, now)

    def _expire(self, host: Settings, channel: Channel, now: int) -> None:
        periods, tape = host.retention, Tape(host.data, channel.name)
        whole, clips, text = (now - milliseconds(p) for p in (periods.recordings, periods.clips, periods.text))
        kept, everything = _kept(channel), min(whole, clips)
        for segment in retention.removable(tape, 0, everything, Kept(kept)):
            tape.remove(segment)
        # A story's clip is its part of the tape, so nothing has to be encoded for it to outlive the recording.
        since = max(self._thinned.get(channel.name, 0) - clock.MINUTE, everything)
        stories = Story.during(channel, since, whole).filter(kind=Story.Kind.STORY).values_list("start", "end")
        for segment in retention.removable(tape, since, whole, Kept([*kept, *stories])):
            tape.remove(segment)
        self._thinned[channel.name] = whole
        for _since, file in keeping.old_files(channel, everything):
            keeping.forget_file(file)
        keeping.forget_clips(channel, clips)
        if text > 0:
            keeping.forget_text(channel, text)
        tape.forget_gaps(now - LOG_KEPT)
        Fault.objects.filter(channel=channel, end__lt=now - LOG_KEPT).delete()
        Airing.objects.filter(channel=channel, file="", closes__lt=now - LOG_KEPT).delete()

    def _make_room(self, host: Settings, now: int) -> None:
        least = host.retention.free_gb * 1e9
        if retention.free_bytes(host.data) >= least:
            self.problem = ""
            return
        candidates = [_candidates(host, channel, now - JUST_AIRED) for channel in Channel.objects.all()]
        for _start, remove in heapq.merge(*candidates, key=lambda candidate: candidate[0]):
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
    return [*keeping.pinned(channel), *Reading.outstanding(channel)]


def _candidates(host: Settings, channel: Channel, before: int) -> Iterator[tuple[int, Callable[[], None]]]:
    """What may go, oldest first, each with the call that deletes it."""
    tape = Tape(host.data, channel.name)
    segments = retention.removable(tape, 0, before, Kept(_kept(channel)))
    files = keeping.old_files(channel, before) if retention.makes_room(host.data, host.data / "media") else []
    return heapq.merge(
        ((segment.end, partial(tape.remove, segment)) for segment in segments),
        ((since, partial(keeping.forget_file, file)) for since, file in files),
        key=lambda candidate: candidate[0],
    )
