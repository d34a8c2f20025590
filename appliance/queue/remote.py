"""The sending side of the broker."""

import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from kombu.exceptions import OperationalError
from msgspec.structs import replace
from redis import RedisError

from appliance import pipeline, wire
from appliance.job import Job
from appliance.queue.broker import BEAT_S, Box, Broker, Indexing
from appliance.queue.cores import Reply
from appliance.queue.workers import Crashed, Unavailable
from appliance.redaction import redact
from appliance.timeline import Story, Timeline

log = logging.getLogger(__name__)

UNCLAIMED_S = 20  # a task that its worker does not hold for this long was lost on the way


class Boxes:
    """The processing boxes that run the same build as this one."""

    def __init__(self, url: str) -> None:
        self.alive: dict[str, Box] = {}
        self.problems: list[str] = []
        self._broker = Broker(url)
        self._me = Box.here("sender")
        self._load: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._look()
        threading.Thread(target=self._watch, name="boxes", daemon=True).start()

    def boxes(self) -> int:
        return len(self.alive)

    def slots(self) -> int:
        return sum(box.slots for box in self.alive.values())

    def hear(self, requests: Sequence[pipeline.Request], live: bool) -> list[pipeline.Heard]:
        with _reaching(), self._worker(weight=1) as box:
            names = {path: self._broker.share(path) for path in {request.vocabulary for request in requests}}
            body = wire.pack([replace(request, vocabulary=names[request.vocabulary]) for request in requests])
            return wire.unpack(self._call(box, "hear", body, live), list[pipeline.Heard])

    def index(
        self, state: pipeline.IndexState, part: Timeline, job: Job, final: bool
    ) -> tuple[pipeline.IndexState, list[Story]]:
        with _reaching(), self._worker(weight=0) as box:
            site = self._broker.share(job.thesaurus), self._broker.share(job.weights)
            body = wire.pack(Indexing(state, part, job.languages, *site, final))
            return wire.unpack(self._call(box, "index", body, True), tuple[pipeline.IndexState, list[Story]])

    def close(self) -> None:
        self._closed.set()
        with suppress(RedisError):
            self._broker.withdraw(self._me)

    @contextmanager
    def _worker(self, weight: int) -> Iterator[Box]:
        with self._lock:
            if not (boxes := [box for box in self.alive.values() if box.slots]):
                raise Unavailable("; ".join(self.problems) or "no worker is running")
            box = min(boxes, key=lambda box: (self._load[box.id] + 0.5) / box.slots)
            self._load[box.id] += weight
        try:
            yield box
        finally:
            with self._lock:
                self._load -= Counter({box.id: weight})

    def _call(self, box: Box, step: str, body: bytes, live: bool) -> bytes:
        task, held = uuid.uuid4().hex, time.monotonic()
        self._broker.send(box, task, step, body, live)
        while (reply := self._broker.await_reply(task)) is None:
            if not (notice := self.alive.get(box.id)):
                raise Crashed(f"the worker {box.id} has gone")
            if task in notice.busy:
                held = time.monotonic()
            if time.monotonic() - held > UNCLAIMED_S or self._closed.is_set():
                raise Unavailable(f"the worker {box.id} did not take its task")
        return wire.unpack(reply, Reply).result()

    def _watch(self) -> None:
        while not self._closed.wait(BEAT_S):
            self._look()

    def _look(self) -> None:
        try:
            with _reaching():
                self._broker.announce(self._me)
                workers = [box for box in self._broker.boxes() if box.role == "worker"]
            problems = [refusal for box in workers if (refusal := box.refusal())]
        except Unavailable as error:
            workers, problems = [], [str(error)]
        self.alive = {box.id: box for box in workers if not box.refusal()}
        problems = problems or ([] if self.alive else ["no worker is running: start `newswatch work`"])
        for problem in set(problems) - set(self.problems):
            log.warning("%s", problem)
        self.problems = problems


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (RedisError, OperationalError) as error:
        raise Unavailable(redact(f"the broker cannot be reached: {error}")) from None
