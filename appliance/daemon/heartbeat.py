"""What every long-running part shares: proof of progress, a clean stop, and logs with no secrets."""

import atexit
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable

from appliance.daemon import systemd, watchdog
from appliance.redaction import RedactingFormatter

log = logging.getLogger(__name__)


class Heartbeats:
    """Each loop beats when it has gone round, and not on a timer, so a hang shows."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.on_reload: Callable[[], object] = self._start_again  # at SIGHUP
        self._due: dict[str, float] = {}

    def ready(self) -> None:
        """Start-up is over: from here on the process is watched."""
        systemd.notify("READY=1", "STATUS=running")
        threading.Thread(target=watchdog.watch, args=[self.stalled], name="watchdog", daemon=True).start()

    def stop(self) -> None:
        atexit.unregister(os.execv)
        systemd.notify("STOPPING=1")
        self.stopping.set()

    def beat(self, loop: str, again_within_s: float = 60) -> None:
        self._due[loop] = time.monotonic() + again_within_s

    def retire(self, loop: str) -> None:
        self._due.pop(loop, None)

    def stalled(self) -> list[str]:
        return [loop for loop, due in dict(self._due).items() if due < time.monotonic()]

    def repeat(self, loop: str, work: Callable[[], object], every_s: float, within_s: float = 60) -> None:
        """Until the stop. A round that fails is logged, once for each cause, and the next one is tried."""
        told = ""
        while not self.stopping.is_set():
            self.beat(loop, every_s + within_s)
            try:
                work()
                told = ""
            except Exception as error:
                if repr(error) != told:
                    log.exception("%s failed, and will be tried again", loop)
                told = repr(error)
            self.stopping.wait(every_s)
        self.retire(loop)

    def start(self, loop: str, work: Callable[[], object], every_s: float, within_s: float = 60) -> threading.Thread:
        """`repeat`, in a thread of its own."""
        thread = threading.Thread(target=self.repeat, args=(loop, work, every_s, within_s), name=loop, daemon=True)
        thread.start()
        return thread

    def _start_again(self) -> None:
        """A clean stop, and then the same command in the same process, which reads its settings afresh."""
        if not self.stopping.is_set():
            systemd.notify("RELOADING=1")
            atexit.register(os.execv, sys.executable, sys.orig_argv)
            self.stopping.set()


def begin() -> Heartbeats:
    """Sets up a process that runs until SIGTERM or SIGINT."""
    journal = systemd.logs_to_journal()
    handler = systemd.Journal() if journal else logging.StreamHandler()
    handler.setFormatter(RedactingFormatter("%(message)s" if journal else "%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("appliance").setLevel(logging.INFO)
    heartbeats = Heartbeats()
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: heartbeats.stop())
    signal.signal(signal.SIGHUP, lambda *_: heartbeats.on_reload())
    return heartbeats
