"""What the two ways of running heavy steps have in common."""

from collections.abc import Sequence
from typing import Protocol

from appliance import pipeline
from appliance.config import Settings
from appliance.errors import Crashed as Crashed
from appliance.errors import Unavailable as Unavailable
from appliance.job import Job
from appliance.timeline import Story, Timeline


class Workers(Protocol):
    problems: list[str]  # what the operator should know

    def boxes(self) -> int:
        """How many machines are at work."""

    def slots(self) -> int:
        """How many passes can run at once just now."""

    def hear(self, requests: Sequence[pipeline.Request], live: bool) -> list[pipeline.Heard]: ...

    def index(
        self, state: pipeline.IndexState, part: Timeline, job: Job, final: bool
    ) -> tuple[pipeline.IndexState, list[Story]]: ...

    def close(self) -> None: ...


def hire(settings: Settings) -> Workers:
    if settings.broker:
        from appliance.queue.remote import Boxes

        return Boxes(settings.broker)
    from appliance.queue.cores import Cores

    return Cores(settings.threads)
