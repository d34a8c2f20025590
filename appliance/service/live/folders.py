"""Watched folders. A file is a programme: it is ingested, as backlog and with alerts, once it has stopped growing."""

import logging
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from django.db import close_old_connections

from appliance.config.channels import Channel as ChannelSettings
from appliance.errors import NewswatchError
from appliance.ops.heartbeat import Heartbeats
from appliance.ops.queue import spreading
from appliance.ops.queue.batching import Batcher
from appliance.pipeline import Heard, Request
from appliance.service import clock
from appliance.service.archive import ingesting, jobs, storing
from appliance.service.channels.models import Airing

log = logging.getLogger(__name__)

STILL_S = 5
PATIENCE_S = 1800  # between two passes: backlog waits for live work
ATTEMPTS = 3
UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart")


class Inbox:
    def __init__(self, batcher: Batcher, heartbeats: Heartbeats) -> None:
        self._batcher = batcher
        self._heartbeats = heartbeats
        self._seen: dict[tuple[str, str], float] = {}  # since when a file has been as it is

    def collect(self, channels: Mapping[str, ChannelSettings]) -> None:
        close_old_connections()
        found = {
            (name, _signature(path)): path
            for name, channel in channels.items()
            if channel.folder and channel.folder.is_dir() and not channel.paused
            for path in sorted(channel.folder.iterdir())
            if path.is_file() and not path.is_symlink() and path.name[0] != "." and path.suffix not in UNFINISHED
        }
        self._seen = {key: self._seen.get(key, time.monotonic()) for key in found}
        if not found:
            return
        over = Airing.objects.exclude(file="").exclude(state__in=Airing.OPEN).values_list("channel__name", "file")
        for name, signature in sorted(found.keys() - set(over), key=self._seen.__getitem__):
            if time.monotonic() - self._seen[name, signature] >= STILL_S and self._batcher.workers.slots():
                self._ingest(name, channels[name], found[name, signature], signature)

    def _ingest(self, name: str, settings: ChannelSettings, path: Path, signature: str) -> None:
        channel, now = storing.channel(name, settings.title, settings.language), clock.now()
        times = dict.fromkeys(("start", "end", "opens", "closes"), now)
        airing, new = Airing.objects.get_or_create(
            channel=channel, file=signature, defaults={"title": path.name, **times}
        )
        again = not new and airing.state == Airing.State.DUE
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
        except (NewswatchError, OSError) as error:
            log.error("%s", error)
            airing.state, airing.reason, airing.detail = Airing.State.FAILED, Airing.Reason.UNREADABLE, str(error)
        airing.save()

    def _hear(self, requests: Sequence[Request]) -> list[Heard]:
        self._heartbeats.beat("folders", PATIENCE_S)
        return spreading.hear(self._batcher, requests)


def _signature(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {path.name!a}"
