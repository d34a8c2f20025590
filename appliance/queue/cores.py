"""Hearing in child processes, one a core. A piece that crashes or hangs one takes nothing else with it.

The children map the same weights from disk, so they share that memory.
"""

import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe

from msgspec import Struct

from appliance import pipeline, wire
from appliance.errors import NewswatchError
from appliance.job import Job
from appliance.queue.workers import Crashed, Unavailable
from appliance.timeline import Story, Timeline

LONGEST_PASS_S = 300  # a pass takes a second or two, but the first may build a vocabulary
NICENESS = 5  # recorders and pages go first


class Reply(Struct, frozen=True):
    body: bytes = b""
    unavailable: str = ""
    crashed: str = ""

    @classmethod
    def of_error(cls, error: Exception) -> "Reply":
        if isinstance(error, NewswatchError | OSError) and not isinstance(error, Crashed):
            return cls(unavailable=str(error) or repr(error))
        if not isinstance(error, Crashed):
            traceback.print_exception(error)
        return cls(crashed=str(error) or repr(error))

    def result(self) -> bytes:
        if self.unavailable or self.crashed:
            raise Unavailable(self.unavailable) if self.unavailable else Crashed(self.crashed)
        return self.body


class Core:
    def __init__(self, module: str) -> None:
        self._module = module
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def start(self) -> None:
        ours, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-m", self._module, str(theirs.fileno())]
            self._child = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]), ours

    def call(self, body: bytes) -> bytes:
        if not self._child or self._child[0].poll() is not None:
            self.kill()
            self.start()
        assert self._child
        process, pipe = self._child
        try:
            pipe.send_bytes(body)
            if pipe.poll(LONGEST_PASS_S):
                return wire.unpack(pipe.recv_bytes(), Reply).result()
            cause = f"a pass took more than {LONGEST_PASS_S} s"
        except (EOFError, OSError):
            cause = f"the worker died with status {process.wait()}"
        self.kill()
        raise Crashed(cause)

    def kill(self) -> None:
        child, self._child = self._child, None
        if child:
            child[0].kill()
            child[0].wait()


class Cores:
    def __init__(self, count: int, module: str = __name__) -> None:
        self.problems: list[str] = []
        self._all = [Core(module) for _ in range(count)]
        self._idle = list(self._all)
        self._changed = threading.Condition()
        self._live_waiting = 0
        self._closed = False
        for core in self._all:
            core.start()

    def boxes(self) -> int:
        return 1

    def slots(self) -> int:
        return len(self._all)

    def hear(self, requests: Sequence[pipeline.Request], live: bool) -> list[pipeline.Heard]:
        return wire.unpack(self.hear_packed(requests, live), list[pipeline.Heard])

    def hear_packed(self, requests: Sequence[pipeline.Request], live: bool) -> bytes:
        with self._core(live) as core:
            return core.call(wire.pack(requests))

    def index(
        self, state: pipeline.IndexState, part: Timeline, job: Job, final: bool
    ) -> tuple[pipeline.IndexState, list[Story]]:
        """Here and now: it costs less than the wait for a core would."""
        return pipeline.index(state, part, job, final)

    def close(self) -> None:
        self._closed = True
        for core in self._all:
            core.kill()

    @contextmanager
    def _core(self, live: bool) -> Iterator[Core]:
        with self._changed:
            self._live_waiting += live
            self._changed.wait_for(lambda: self._idle and (live or not self._live_waiting))
            self._live_waiting -= live
            core = self._idle.pop()
            self._changed.notify_all()
        try:
            if self._closed:
                raise Unavailable("the worker is stopping")
            yield core
        finally:
            with self._changed:
                self._idle.append(core)
                self._changed.notify_all()


def serve() -> None:
    """The child's loop. It ends when its parent does, and not at a signal meant for the whole group."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    os.nice(NICENESS)
    pipe = Connection(int(sys.argv[1]))
    with suppress(EOFError, OSError):
        while body := pipe.recv_bytes():
            try:
                reply = Reply(wire.pack(pipeline.hear(wire.unpack(body, list[pipeline.Request]))))
            except Exception as error:
                reply = Reply.of_error(error)
            pipe.send_bytes(wire.pack(reply))


if __name__ == "__main__":
    serve()
