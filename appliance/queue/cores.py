"""Steps in child processes, one a core. An input that crashes or hangs one takes nothing else with it.

The children map the same weights from disk, so they share that memory.
"""

import itertools
import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from queue import Empty, PriorityQueue
from typing import Any, TypeVar

from appliance import wire
from appliance.daemon.watchdog import is_stopped
from appliance.errors import Crashed, NewswatchError, Unavailable
from appliance.queue.steps import STEPS, Step

log = logging.getLogger(__name__)

T = TypeVar("T")

LONGEST_TASK_S = 300  # a task takes a second or two, but the first may build a vocabulary
LONGEST_RECEIPT_S = 20
NICENESS = 5  # recorders and pages go first
ERRORS = {error.__name__: error for error in (Crashed, Unavailable)}


class Core:
    """One child. Whatever it does, `watch` ends it at a deadline, and that wakes the thread in `call`."""

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        self._deadline = math.inf
        self._receipt_s = LONGEST_TASK_S  # it has its imports to do first
        self._killed_for: NewswatchError | None = None
        self._pipe, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-m", __name__, str(theirs.fileno())]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])

    def call(self, name: str, arguments: bytes) -> bytes:
        self.revive()
        try:
            self._expect(self._receipt_s, Unavailable("a worker process did not take its task"))
            self._pipe.send_bytes(wire.pack((name, arguments)))
            self._pipe.recv_bytes()
            self._receipt_s = LONGEST_RECEIPT_S
            self._expect(LONGEST_TASK_S, Crashed(f"a task took more than {LONGEST_TASK_S} s"))
            error, body = wire.unpack(self._pipe.recv_bytes(), tuple[str, bytes])
        except (EOFError, OSError):
            status = self._process.wait()
            blame = type(self._overdue)  # the input's only once the child has it
            raise self._killed_for or blame(f"a worker process died with status {status}") from None
        finally:
            self._deadline = math.inf
        if error:
            raise ERRORS[error](body.decode())
        return body

    def revive(self) -> None:
        if self._process.poll() is not None:
            self._start()

    def watch(self) -> None:
        if is_stopped(self._process):
            log.warning("a worker process was stopped by a signal, and will be replaced")
            self.kill(Unavailable("a worker process was stopped by a signal"))
        elif time.monotonic() > self._deadline:
            self.kill(self._overdue)

    def kill(self, cause: NewswatchError) -> None:
        process, self._killed_for = self._process, cause
        process.kill()
        process.wait()

    def _expect(self, within_s: float, overdue: NewswatchError) -> None:
        self._overdue = overdue
        self._deadline = time.monotonic() + within_s


class Cores:
    def __init__(self, count: int) -> None:
        self.problems: list[str] = []
        self._cores = [Core() for _ in range(count)]
        self._tasks: PriorityQueue[tuple[bool, int, Step, tuple, Future]] = PriorityQueue()
        self._order = itertools.count()
        self._closed = threading.Event()
        self._closing = threading.Lock()
        for core in self._cores:
            threading.Thread(target=self._feed, args=[core], name="core", daemon=True).start()
        threading.Thread(target=self._watch, name="cores", daemon=True).start()

    def boxes(self) -> int:
        return 1

    def slots(self) -> int:
        return len(self._cores)

    def submit(self, step: Callable[..., T], *arguments: object, live: bool) -> Future[T]:
        future: Future[T] = Future()
        entry = STEPS[step.__name__]
        with self._closing:
            if entry.in_child and not self._closed.is_set():
                self._tasks.put((not live, next(self._order), entry, arguments, future))
                return future
        self._settle(future, entry.run, arguments)
        return future

    def close(self) -> None:
        with self._closing:
            self._closed.set()
        for core in self._cores:
            core.kill(Unavailable("processing is being stopped"))

    def _feed(self, core: Core) -> None:
        def call(step: Step, arguments: tuple) -> Any:
            return step.unpack_result(core.call(step.function.__name__, wire.pack(arguments)))

        while not (self._closed.is_set() and self._tasks.empty()):
            try:
                *_, step, arguments, future = self._tasks.get(timeout=1)
            except Empty:
                with self._closing, suppress(OSError):
                    if not self._closed.is_set():
                        core.revive()
            else:
                self._settle(future, call, step, arguments)

    def _settle(self, future: Future, work: Callable[..., object], *arguments: object) -> None:
        if future.set_running_or_notify_cancel():
            try:
                if self._closed.is_set():
                    raise Unavailable("processing is being stopped")
                future.set_result(work(*arguments))
            except Exception as error:
                future.set_exception(error)

    def _watch(self) -> None:
        while not self._closed.wait(1):
            for core in self._cores:
                core.watch()


def serve() -> None:
    """The child's loop. It ends when its parent does, and not at a signal meant for the whole group."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    os.nice(NICENESS)
    pipe = Connection(int(sys.argv[1]))
    with suppress(EOFError, OSError):
        while True:
            name, arguments = wire.unpack(pipe.recv_bytes(), tuple[str, bytes])
            pipe.send_bytes(b"")  # from here on, a death or a hang is the input's fault
            step = STEPS[name]
            try:
                reply = "", wire.pack(step.run(step.unpack_arguments(arguments)))
            except (Crashed, Unavailable) as error:
                kind = Crashed if isinstance(error, Crashed) else Unavailable
                reply = kind.__name__, str(error).encode(errors="replace")
            pipe.send_bytes(wire.pack(reply))


if __name__ == "__main__":
    serve()
