"""A processing box: a Celery worker in front of this machine's cores. It needs no database and no shared disk."""

import functools
import logging
import threading
import time
from contextlib import suppress
from pathlib import Path

from celery import signals
from msgspec.structs import replace
from redis import RedisError

from appliance import pipeline, wire
from appliance.daemon.heartbeat import Heartbeats
from appliance.job import Job
from appliance.queue.broker import BEAT_S, TASK, Box, Broker, Indexing
from appliance.queue.cores import LONGEST_PASS_S, Cores, Reply

log = logging.getLogger(__name__)

SPARE_THREADS = 16  # for indexing, and for other senders' passes while they wait for a core


class Worker:
    def __init__(self, url: str, cores: Cores, cache: Path, heartbeats: Heartbeats) -> None:
        self._broker = Broker(url)
        self._cores = cores
        self._cache = cache
        self._heartbeats = heartbeats
        self._me = Box.here("worker", cores.slots())
        self._busy: dict[str, float] = {}
        self._job = functools.lru_cache(32)(Job)
        self._stopped = threading.Event()

    def run(self) -> None:
        """Until SIGTERM or SIGINT. Then it takes no more, and finishes what it holds."""
        celery = self._broker.celery

        def perform(task: str, step: str, live: bool) -> None:  # Celery takes no bound method
            self._perform(task, step, live)

        celery.task(name=TASK, shared=False)(perform)
        announcer = threading.Thread(target=self._announce, name="announcer", daemon=True)
        signals.worker_ready.connect(lambda **_: announcer.start(), weak=False)
        signals.worker_shutting_down.connect(lambda **_: self._decline(), weak=False)
        signals.setup_logging.connect(lambda **_: None, weak=False)
        logging.getLogger("celery").setLevel(logging.WARNING)
        try:
            celery.Worker(
                hostname=self._me.id,
                queues=[self._me.queue],
                pool_cls="threads",
                concurrency=2 * self._me.slots + SPARE_THREADS,
                without_mingle=True,
                without_gossip=True,
                without_heartbeat=True,
                quiet=True,
            ).start()
        finally:
            self._stopped.set()
            self._cores.close()
            with suppress(RedisError):
                self._broker.withdraw(self._me)

    def _decline(self) -> None:
        self._me = replace(self._me, slots=0)

    def _perform(self, task: str, step: str, live: bool) -> None:
        self._busy[task] = time.monotonic()
        try:
            body = self._broker.collect(task)
            reply = Reply(self._hear(body, live) if step == "hear" else self._index(body))
        except RedisError as error:
            reply = Reply(unavailable=str(error))
        except Exception as error:
            reply = Reply.of_error(error)
        with suppress(RedisError):  # the sender has seen the broker go, and sends again
            self._broker.reply(task, wire.pack(reply))
        del self._busy[task]

    def _hear(self, body: bytes, live: bool) -> bytes:
        requests = [
            replace(request, vocabulary=str(self._broker.fetch(request.vocabulary, self._cache) or "") or None)
            for request in wire.unpack(body, list[pipeline.Request])
        ]
        return self._cores.hear_packed(requests, live)

    def _index(self, body: bytes) -> bytes:
        task = wire.unpack(body, Indexing)
        thesaurus, weights = (self._broker.fetch(name, self._cache) for name in (task.thesaurus, task.weights))
        job = self._job(task.languages, thesaurus=thesaurus, weights=weights)
        return wire.pack(pipeline.index(task.state, task.part, job, task.final))

    def _announce(self) -> None:
        log.info("worker %s is ready, with %d cores", self._me.id, self._me.slots)
        told: set[str] = set()
        while True:
            # A task that hangs is disowned, so that it is sent again, and the heartbeat stops.
            held = dict(self._busy)
            moving = tuple(task for task, since in held.items() if time.monotonic() - since < 2 * LONGEST_PASS_S)
            if len(moving) == len(held):
                self._heartbeats.beat("work")
            with suppress(RedisError):
                self._broker.announce(replace(self._me, busy=moving))
                refusals = {box.refusal() for box in self._broker.boxes() if box.role == "sender"} - {""}
                for refusal in refusals - told:
                    log.error("%s", refusal)
                told = refusals
            if self._stopped.wait(BEAT_S):
                return
