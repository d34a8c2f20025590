"""Running heavy steps: in child processes of this box, or through Celery on any number of others.

The queue tries a task once. Whoever submitted it still has its input, and decides whether to send it again.
"""

from typing import Protocol

from appliance.driver.batcher import Workers


class WorkerPool(Workers, Protocol):
    problems: list[str]  # what the operator should know

    def boxes(self) -> int:
        """How many machines are at work."""


def connect(broker: str | None, cores: int) -> WorkerPool:
    """The broker's workers, or with no broker that many cores of this box."""
    if broker:
        from appliance.queue.client import Client  # Celery is slow to import

        return Client(broker)
    from appliance.queue.cores import Cores

    return Cores(cores)
