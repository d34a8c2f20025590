"""Child processes that are started again when they end, and end when their parent does."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

log = logging.getLogger(__name__)

LONGEST_PAUSE_S = 8
OWN_VARIABLES = ("NOTIFY_SOCKET", "NEWSWATCH_ALIVE")  # only the parent speaks to whatever watches it


class Child:
    """`python ARGUMENTS`, given `greeting` on an input that stays open until it should stop."""

    def __init__(self, name: str, arguments: list[str], greeting: bytes = b"") -> None:
        self.name = name
        self.process: subprocess.Popen[bytes] | None = None
        self._arguments = arguments
        self._greeting = greeting
        self._started = -float("inf")
        self._pause_s = 0.0

    @property
    def age_s(self) -> float:
        return time.monotonic() - self._started

    def tend(self) -> None:
        """Starts it if it is not running. One that keeps failing is started less and less often, but always again."""
        if self.process and self.process.poll() is not None:
            log.warning("%s ended with status %s, and will be started again", self.name, self.process.returncode)
            self.kill()
        if not self.process and self.age_s >= self._pause_s:
            self._pause_s = 1 if self.age_s > 60 else min(2 * self._pause_s, LONGEST_PAUSE_S)
            self._started = time.monotonic()
            command = [sys.executable, *self._arguments]
            environment = {name: value for name, value in os.environ.items() if name not in OWN_VARIABLES}
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, env=environment, process_group=0)
            assert self.process.stdin
            with suppress(BrokenPipeError):
                self.process.stdin.write(self._greeting)

    def kill(self) -> None:
        """With whatever it has started."""
        if self.process:
            assert self.process.stdin
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.stdin.close()
            self.process.wait()
            self.process = None


def stop(children: Iterable[Child], within_s: float) -> None:
    running = [(child, child.process) for child in children if child.process]
    for _, process in running:
        process.terminate()
    deadline = time.monotonic() + within_s
    for child, process in running:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))
        child.kill()
