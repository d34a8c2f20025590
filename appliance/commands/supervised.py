"""The commands that `capture` and `run` keep going. Each stops when its parent is gone, however it went."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from appliance import cli
from appliance.capture.children import Child
from appliance.daemon import watchdog

log = logging.getLogger(__name__)

TEND_S = 0.25
LONGEST_STOP_S = 20


class SupervisedCommand(Child):
    """Watched as systemd watches a unit: once it has started, it must keep touching its file in `folder`."""

    def __init__(self, command: str, config: Path | None, folder: Path, arguments: Sequence[str] = ()) -> None:
        words = [command, *arguments]
        self._alive = folder / quote("-".join(words), safe="")
        self._touched_ns: int | None = None
        self._silent_s = 0.0  # counted in rounds, so that a pause of the whole machine is not held against it
        options = ["--config", str(config.absolute())] if config else []
        super().__init__(f"`newswatch {' '.join(words)}`", ["-m", __name__, str(self._alive), *words, *options])

    def tend(self) -> None:
        """To be called every TEND_S."""
        stopped = bool(self.process and watchdog.is_stopped(self.process))
        touched_ns = self._alive.stat().st_mtime_ns if self._alive.exists() else None
        is_starting = touched_ns is None and not stopped  # which may take hours, with an upgrade
        self._silent_s = 0 if is_starting or touched_ns != self._touched_ns else self._silent_s + TEND_S
        self._touched_ns = touched_ns
        if self._silent_s > (LONGEST_STOP_S if stopped else watchdog.PATIENCE_S):
            log.error("%s has stopped making progress, and will be started again", self.name)
            self.kill()
        super().tend()

    def kill(self) -> None:
        super().kill()
        self._alive.unlink(missing_ok=True)


def _stop_with_parent() -> None:
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    os.environ[watchdog.ALIVE] = sys.argv[1]
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    sys.exit(cli.main(sys.argv[2:]))
