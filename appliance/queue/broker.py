"""Celery on Valkey or Redis, as senders and workers both set it up.

Boxes of one build share a queue for live tasks and one for backlog. A task's message is JSON, so that Celery's own
tools can read it. Its arguments, which hold megabytes of sound, lie beside it under its id.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import msgspec
import redis
from celery import Celery
from kombu.exceptions import OperationalError

from appliance.errors import Unavailable
from appliance.queue.cores import LONGEST_TASK_S
from appliance.queue.identity import build, build_name
from appliance.redaction import redact

KEPT_S = 60  # arguments and results that a dead sender has left
INSPECTION_S = 1


class Box(msgspec.Struct, frozen=True):
    """A worker's answer to the inspection command `capacity`."""

    name: str
    build: dict[str, str]
    cores: int
    tasks: tuple[str, ...]  # the ids of those that it holds

    def refusal(self) -> str:
        """Why it cannot take this box's tasks, if it cannot."""
        ours = build()
        differences = [
            f"{part} is {self.build.get(part, 'absent')} there and {ours.get(part, 'absent')} here"
            for part in sorted(ours | self.build)
            if ours.get(part) != self.build.get(part)
        ]
        return f"refusing the worker {self.name}: {'; '.join(differences)}" if differences else ""


class Broker:
    def __init__(self, url: str) -> None:
        url = _verifying(url)
        timeouts = {"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True}
        self.redis: Any = redis.Redis.from_url(url, retry=None, **timeouts)
        self.celery = Celery("newswatch", broker=url, backend=url, fixups=[], set_as_current=False)
        self.celery.conf.update(
            {f"redis_{name}": value for name, value in timeouts.items()},
            broker_read_url=url,  # whatever an operator has exported for Celery's own tools
            broker_write_url=url,
            accept_content=["json"],
            task_acks_late=True,
            task_track_started=True,
            task_publish_retry=False,
            task_default_queue=queue_name(live=True),
            result_expires=KEPT_S,
            result_backend_transport_options={"retry_policy": {"max_retries": 1}},
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_transport_options={
                **timeouts,
                "queue_order_strategy": "priority",  # in the order that a worker lists them
                "visibility_timeout": 2 * LONGEST_TASK_S,
                "max_retries": 1,
            },
            worker_prefetch_multiplier=1,  # or backlog would wait inside a worker, ahead of live tasks
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_enable_prefetch_count_reduction=False,
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
        )

    def boxes(self, patient: bool = False) -> list[Box]:
        """The workers that answer now, of any build. A patient caller asks again before it believes in none."""
        self.redis.ping()  # Celery would keep trying
        replies = self.celery.control.broadcast("capacity", reply=True, timeout=INSPECTION_S)
        if patient and not replies:
            replies = self.celery.control.broadcast("capacity", reply=True, timeout=3 * INSPECTION_S)
        answers = [(name, answer) for reply in replies for name, answer in reply.items()]
        return [msgspec.convert({"name": name, **answer}, Box) for name, answer in answers if "build" in answer]


def queue_name(live: bool) -> str:
    return f"newswatch.{build_name()}.{'live' if live else 'backlog'}"


def arguments_key(task_id: str) -> str:
    return f"newswatch:arguments:{task_id}"


@contextmanager
def reaching() -> Iterator[None]:
    try:
        yield
    except (redis.RedisError, OperationalError, OSError, RuntimeError) as error:  # the last is the result store's
        raise Unavailable(redact(f"the broker cannot be reached: {error.__cause__ or error}")) from error


def _verifying(url: str) -> str:
    """Unless it is told to, Celery checks no certificate."""
    parts = urlsplit(url)
    if parts.scheme != "rediss" or "ssl_cert_reqs=" in parts.query:
        return url
    return f"{url}{'&' if parts.query else '?'}ssl_cert_reqs=required"
