"""A processing box: a Celery worker in front of this machine's cores. It needs no database and no shared disk."""

import logging
import socket
import sys
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from celery import Task, signals
from celery.worker import state
from celery.worker.control import inspect_command
from redis import RedisError

from appliance import wire
from appliance.daemon.heartbeat import Heartbeats
from appliance.errors import Crashed, Unavailable
from appliance.queue import sitedata
from appliance.queue.broker import Broker, arguments_key, queue_name, reaching
from appliance.queue.cores import LONGEST_TASK_S, Cores
from appliance.queue.identity import build
from appliance.queue.steps import STEPS, Step

log = logging.getLogger(__name__)


def run(broker: Broker, cores: Cores, cache: Path, heartbeats: Heartbeats) -> None:
    """Until SIGTERM or SIGINT. Then it takes no more, and finishes what it holds."""
    name = f"newswatch-{uuid.uuid4().hex[:6]}@{socket.gethostname()}"

    def perform(task: Task) -> bytes:
        step: Step = task.step
        heartbeats.beat(loop := f"task {task.request.id}", 2 * LONGEST_TASK_S)
        try:
            with reaching():
                body = broker.redis.get(arguments_key(task.request.id))
                if body is None:
                    raise Unavailable("its sender no longer waits for it")
                arguments = step.rename_files(partial(sitedata.fetch, broker, cache), *step.unpack_arguments(body))
            return wire.pack(cores.submit(step.function, *arguments, live=True).result())
        finally:
            heartbeats.retire(loop)

    def capacity(_: object) -> dict[str, Any]:
        """Its build, its cores, and the tasks that it holds."""
        held = [request.id for request in list(state.reserved_requests)]
        return {"build": build(), "cores": cores.slots(), "tasks": held}

    def excuse_outage() -> None:
        """Celery's heartbeat stops while the broker is away, and a restart would not help."""
        try:
            broker.redis.ping()
        except RedisError:
            heartbeats.beat("consumer")

    for key, step in STEPS.items():
        broker.celery.task(perform, name=f"newswatch.{key}", bind=True, step=step, throws=(Crashed, Unavailable))
    inspect_command()(capacity)
    heartbeats.start("broker", excuse_outage, 5)
    signals.heartbeat_sent.connect(lambda **_: heartbeats.beat("consumer"), weak=False)
    signals.worker_ready.connect(lambda **_: log.info("%s is ready, with %d cores", name, cores.slots()), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)
    logging.getLogger("celery").setLevel(logging.WARNING)
    sys.argv = sys.orig_argv[1:]  # at SIGHUP Celery runs `python ARGV`, which must keep any `-m`
    try:
        broker.celery.Worker(
            hostname=name,
            queues=[queue_name(live=True), queue_name(live=False)],
            pool_cls="threads",
            concurrency=cores.slots(),
            without_mingle=True,
            without_gossip=True,
            quiet=True,
        ).start()
    finally:
        cores.close()
