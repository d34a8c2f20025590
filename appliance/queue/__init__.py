"""Running heavy steps: in child processes of this box, or through Celery on any number of others.

The queue tries a task once. Whoever submitted it still has its input, and decides whether to send it again.
"""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Protocol, TypeVar

T = TypeVar("T")


class WorkerPool(Protocol):
    problems: list[str]  # what the operator should know

    def boxes(self) -> int:
        """How many machines are at work."""

    def slots(self) -> int:
        """How many tasks can run at once just now."""

    def submit(self, step: Callable[..., T], *arguments: object, live: bool) -> Future[T]:
        """Runs one of `steps.STEPS`, live tasks first. The future may fail with Unavailable or Crashed."""

    def close(self) -> None:
        """Unfinished tasks fail with Unavailable."""


def connect(broker: str | None, cores: int) -> WorkerPool:
    """The broker's workers, or with no broker that many cores of this box."""
    if broker:
        from appliance.queue.client import Client  # Celery is slow to import

        return Client(broker)
    from appliance.queue.cores import Cores

    return Cores(cores)
