"""When things are deleted: by age, and early when the disk runs low."""

import heapq
import logging
import math
import time
from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _

from appliance.config import Settings
from appliance.config.values import milliseconds
from appliance.service.accounts.notices import tell_operators
from appliance.service.archive.models import Channel
from appliance.service.channels import versions
from appliance.service.clock import DAY, MINUTE
from appliance.service.retention import disk, logs, recordings, text
from appliance.service.retention.age import AgeClock
from appliance.service.vocabulary import texts

log = logging.getLogger(__name__)

EXPIRE_EVERY_S = 600
WARN_EVERY_S = 12 * 3600
HEADROOM = 1.1  # times the reserve is freed, so that deleting does not begin again at once
LOGS_KEPT_MS = 90 * DAY


class RetentionPolicy:
    def __init__(self, ages: AgeClock) -> None:
        self.problem = ""
        self._ages = ages
        self._expired_at = self._warned_at = -math.inf
        self._thinned_until: dict[str, int] = {}  # by channel

    def apply(self, host: Settings, now: int) -> None:
        self._ages.see(now)
        if time.monotonic() - self._expired_at > EXPIRE_EVERY_S:
            folders = {name: settings.folder for name, settings in versions.in_force(host).channels.items()}
            for channel in Channel.objects.all():
                logs.expire(channel, folders.get(channel.name), self._ages.ago(LOGS_KEPT_MS))
                self._expire(host, channel)
            texts.forget(self._ages.ago((texts.KEPT_DAYS + 1) * DAY))
            self._expired_at = time.monotonic()
        self._make_room(host, now)

    def _expire(self, host: Settings, channel: Channel) -> None:
        recordings_before = self._ages.ago(milliseconds(host.retention.recordings))
        clips_before = self._ages.ago(milliseconds(host.retention.clips))
        text_before = self._ages.ago(milliseconds(host.retention.text))
        media_before = min(recordings_before, clips_before)
        recordings.expire_tape(channel, media_before)
        unthinned = max(self._thinned_until.get(channel.name, 0) - MINUTE, media_before)
        recordings.thin_tape(channel, unthinned, recordings_before)
        self._thinned_until[channel.name] = recordings_before
        recordings.expire_files(channel, media_before, imported=False)
        recordings.expire_files(channel, self._ages.ago(milliseconds(host.retention.imports)), imported=True)
        recordings.expire_clips(channel, clips_before)
        if text_before > 0:
            text.expire(channel, text_before)

    def _make_room(self, host: Settings, now: int) -> None:
        reserve = host.retention.free_gb * 1e9
        if disk.free_bytes(host.data) >= reserve:
            self.problem = ""
            return
        if _free(host, (copy for channel in Channel.objects.all() for copy in recordings.copies(channel))):
            self.problem = ""
            return
        enough = _free(host, _oldest_first(now))
        self.problem = "" if enough else "the disk is nearly full, and nothing more may be deleted"
        if time.monotonic() - self._warned_at > WARN_EVERY_S:
            self._warn()
            self._warned_at = time.monotonic()

    def _warn(self) -> None:
        log.warning("%s", self.problem or "the disk is low: the oldest recordings are being deleted early")
        if self.problem:
            message = _("Nothing more may be deleted. Recording stops when the disk is full.")
        else:
            message = _("The oldest recordings are being deleted before their time. Pinned stories and text stay.")
        tell_operators(_("The disk is running low"), message, _("See the channels"), "/channels/")


def _free(host: Settings, candidates: Iterator[recordings.Deletable]) -> bool:
    """Delete until there is room. Returns whether there is."""
    reserve = host.retention.free_gb * 1e9
    for candidate in candidates:
        candidate.delete()
        if disk.free_bytes(host.data) >= reserve * HEADROOM:
            break
    return disk.free_bytes(host.data) >= reserve


def _oldest_first(now: int) -> Iterator[recordings.Deletable]:
    """Users' clips and what waits to be run again go last, but they do go, or recording would stop."""
    channels = list(Channel.objects.all())
    for spare_failed in (True, False):
        of_each = [recordings.candidates(channel, now, spare_failed) for channel in channels]
        yield from heapq.merge(*of_each, key=lambda candidate: candidate.since)
