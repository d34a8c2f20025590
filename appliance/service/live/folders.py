"""Watched folders. A file is a programme: it is ingested, as backlog and with alerts, once it has stopped growing."""

import logging
import os
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from django.db import close_old_connections

from appliance.capture import inbox
from appliance.config.channels import Channel as ChannelSettings
from appliance.daemon.heartbeat import Heartbeats
from appliance.errors import NewswatchError, Unavailable
from appliance.pipeline import Heard, Request
from appliance.queue import spreading
from appliance.queue.batching import Batcher
from appliance.service import clock
from appliance.service.channels import jobs
from appliance.service.channels.models import Airing
from appliance.service.live import ingesting
from appliance.service.publishing import storing

log = logging.getLogger(__name__)

STILL_S = 5
PATIENCE_S = 1800  # between two passes: backlog waits for live work
ATTEMPTS = 3


class Inbox:
    def __init__(self, batcher: Batcher, heartbeats: Heartbeats) -> None:
        self._batcher = batcher
        self._heartbeats = heartbeats
        self._seen: dict[tuple[str, str], float] = {}  # since when a file has been as it is
        self._before: tuple[int, str, int] | None = None  # the row in hand, as it was before this attempt

    def collect(self, channels: Mapping[str, ChannelSettings]) -> None:
        close_old_connections()
        found = {
            (name, signature): path
            for name, channel in channels.items()
            if channel.folder and channel.folder.is_dir() and not channel.paused
            for signature, path in inbox.files(channel.folder).items()
        }
        self._seen = {key: self._seen.get(key, time.monotonic()) for key in found}
        if not found:
            return
        over = Airing.objects.exclude(file="").exclude(state__in=Airing.OPEN).values_list("channel__name", "file")
        for name, signature in sorted(found.keys() - set(over), key=self._seen.__getitem__):
            if time.monotonic() - self._seen[name, signature] >= STILL_S and self._batcher.workers.slots():
                if self._heartbeats.stopping.is_set():
                    return
                self._ingest(name, channels[name], found[name, signature], signature)

    def hand_back(self) -> None:
        """A clean stop, or workers that stay away, is no fault of the file in hand: the attempt does not count."""
        if before := self._before:
            pk, state, attempts = before
            Airing.objects.filter(pk=pk, state=Airing.State.RUNNING).update(state=state, attempts=attempts)

    def _ingest(self, name: str, settings: ChannelSettings, path: Path, signature: str) -> None:
        channel, now = storing.channel(name, settings.title, settings.language), clock.now()
        times = dict.fromkeys(("start", "end", "opens", "closes"), now)
        airing, _ = Airing.objects.get_or_create(
            channel=channel,
            file=signature,
            defaults={"title": _legible(path.name), "state": Airing.State.RUNNING, **times},
        )
        again = airing.state == Airing.State.DUE
        self._before = airing.pk, airing.state, airing.attempts
        # Counted beforehand: a file that kills this process must not do so for ever.
        airing.state, airing.attempts = Airing.State.RUNNING, airing.attempts + 1
        airing.save()
        process = partial(ingesting.processed, threads=self._batcher.workers.slots() + 1, hear=self._hear)
        try:
            if airing.attempts > ATTEMPTS:
                raise NewswatchError(f"{path}: processing it was cut short {ATTEMPTS} times")
            job = jobs.job(channel, settings)
            file = ingesting.ingest(path, channel, alert=True, again=again, job=job, process=process).file
            airing.state, airing.reason, airing.began, airing.ended = Airing.State.DONE, "", file.start, file.end
        except Unavailable as error:
            log.warning("%s will wait: %s", path, error)
            self.hand_back()
            return
        except (NewswatchError, OSError) as error:
            log.error("%s", error)
            airing.state, airing.reason = Airing.State.FAILED, Airing.Reason.UNREADABLE
            airing.detail = _legible(str(error))
        finally:
            self._before = None
        airing.save()

    def _hear(self, requests: Sequence[Request]) -> list[Heard]:
        self._heartbeats.beat("folders", PATIENCE_S)
        return spreading.hear(self._batcher, requests)


def _legible(text: str) -> str:
    """The name of a file need not be UTF-8, and what goes into the database must."""
    return os.fsencode(text).decode(errors="replace")
