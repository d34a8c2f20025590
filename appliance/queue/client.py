"""Sending tasks to the broker's workers. Celery shares them out, and this notices the ones that are lost."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, TypeVar

import celery.exceptions
from celery.result import AsyncResult

from appliance import wire
from appliance.errors import Crashed, Unavailable
from appliance.queue import sitedata
from appliance.queue.broker import KEPT_S, Box, Broker, arguments_key, queue_name, reaching
from appliance.queue.steps import STEPS, Step

log = logging.getLogger(__name__)

T = TypeVar("T")

SILENT_S = 8  # a worker that has not answered for this long has gone
LOST_S = 8  # so has a task that is neither in its queue nor with a worker
MOST_TASKS = 1024  # in flight, each with a thread that waits for it
NO_WORKER = "no worker is running: start `newswatch work`"


class Client:
    def __init__(self, url: str) -> None:
        self.problems: list[str] = []
        self._broker = Broker(url)
        logging.getLogger("celery.backends").setLevel(logging.CRITICAL + 1)  # it asks for a restart, and needs none
        self._answers: dict[str, tuple[float, Box]] = {}
        self._boxes: list[Box] = []
        self._closed = threading.Event()
        self._threads = ThreadPoolExecutor(MOST_TASKS, "task")
        self._inspect(patient=True)
        threading.Thread(target=self._watch, name="inspection", daemon=True).start()

    def boxes(self) -> int:
        return len(self._boxes)

    def slots(self) -> int:
        return sum(box.cores for box in self._boxes)

    def submit(self, step: Callable[..., T], *arguments: object, live: bool) -> Future[T]:
        return self._threads.submit(self._run, STEPS[step.__name__], arguments, queue_name(live))

    def close(self) -> None:
        self._closed.set()

    def _run(self, step: Step, arguments: tuple, queue: str) -> Any:
        self._check_workers()
        broker, task_id = self._broker, str(uuid.uuid4())
        with reaching():
            body = wire.pack(step.rename_files(partial(sitedata.share, broker), *arguments))
            broker.redis.set(arguments_key(task_id), body, ex=KEPT_S)
            result = broker.celery.send_task(f"newswatch.{step.function.__name__}", task_id=task_id, queue=queue)
            with ExitStack() as cleanup:
                cleanup.callback(setattr, result, "backend", None)  # or it calls the broker from the garbage collector
                cleanup.callback(result.forget)
                cleanup.callback(broker.redis.delete, arguments_key(task_id))  # if it turns up later, it is not run
                return step.unpack_result(self._wait(result, queue))

    def _wait(self, result: AsyncResult, queue: str) -> bytes:
        seen, queued = time.monotonic(), True
        while True:
            with suppress(celery.exceptions.TimeoutError):
                outcome = result.get(timeout=1, propagate=False)
                break
            self._check_workers()
            if not self._broker.redis.expire(arguments_key(result.id), KEPT_S):
                raise Unavailable("the broker has lost a task")
            queued = queued and result.state == "PENDING" and self._broker.redis.llen(queue) > 0
            if queued or any(result.id in box.tasks for box in self._boxes):
                seen = time.monotonic()
            elif time.monotonic() - seen > LOST_S:
                raise Unavailable("a worker has gone, with the task that it held")
        if isinstance(outcome, Crashed | Unavailable):
            raise outcome
        if isinstance(outcome, Exception):  # such as a task that an operator has revoked
            raise Unavailable(f"a worker could not run its task: {outcome!r}")
        return outcome

    def _check_workers(self) -> None:
        if self._closed.is_set():
            raise Unavailable("processing is being stopped")
        if not self._boxes:
            raise Unavailable("; ".join(self.problems) or NO_WORKER)

    def _watch(self) -> None:
        told: set[str] = set()
        while not self._closed.wait(1):
            self._inspect()
            for problem in set(self.problems) - told:
                log.warning("%s", problem)
            told = set(self.problems)

    def _inspect(self, patient: bool = False) -> None:
        try:
            with reaching():
                self._answers |= {box.name: (time.monotonic(), box) for box in self._broker.boxes(patient)}
        except Unavailable as error:
            self._answers, self._boxes, self.problems = {}, [], [str(error)]
            return
        since = time.monotonic() - SILENT_S
        self._answers = {name: (when, box) for name, (when, box) in self._answers.items() if when > since}
        boxes = [box for _, box in self._answers.values()]
        self._boxes = [box for box in boxes if not box.refusal()]
        self.problems = [box.refusal() for box in boxes if box.refusal()] if boxes else [NO_WORKER]
