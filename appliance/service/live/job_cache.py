"""A channel's job, kept up to date with the site's data. A bad file is reported and done without."""

import dataclasses
import logging
import time
from pathlib import Path

from appliance.config.channels import Channel as ChannelSettings
from appliance.errors import NewswatchError
from appliance.job import Job
from appliance.service.archive import thesaurus
from appliance.service.archive.models import Channel
from appliance.service.channels import jobs
from appliance.speech.vocabulary import entries

log = logging.getLogger(__name__)

FRESH_S = 20
CHECKS = {
    "vocabulary": lambda job: job.vocabulary.suffix == ".graph" or entries.read(job.vocabulary, job.languages),
    "jingles": lambda job: job.known_jingles,
    "thesaurus": lambda _: thesaurus.load(),
}


class JobCache:
    def __init__(self, channel: Channel, language: str = "") -> None:
        self.problems: list[str] = []
        self._channel = channel
        self._settings: ChannelSettings | None = None
        self._job = Job()
        self._asked: object = None
        self._due = 0.0
        self._language = language  # in place of the channel's

    def job(self, settings: ChannelSettings | None) -> Job:
        if time.monotonic() > self._due or settings != self._settings:
            self._channel.language = self._language or (settings.language if settings else self._channel.language)
            job = jobs.job(self._channel, settings)
            asked = job, [_modified(path) for path in (job.vocabulary, job.jingles, job.thesaurus, job.weights)]
            if asked != self._asked:
                self._job, self._asked = self._usable(job), asked
            self._settings, self._due = settings, time.monotonic() + FRESH_S
        return self._job

    def _usable(self, job: Job) -> Job:
        self.problems = []
        for name, check in CHECKS.items():
            try:
                if getattr(job, name):
                    check(job)
            except NewswatchError as error:
                log.error("%s goes on without its %s: %s", self._channel.name, name, error)
                self.problems.append(str(error))
                job = dataclasses.replace(job, **{name: None})  # type: ignore[arg-type]
        return job


def _modified(path: Path | None) -> int:
    return path.stat().st_mtime_ns if path and path.exists() else 0
