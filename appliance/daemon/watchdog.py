"""Telling whoever supervises a process that its loops are going round, and no longer telling it when one is not."""

import logging
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from appliance.daemon import systemd

log = logging.getLogger(__name__)

PATIENCE_S = 60
ALIVE = "NEWSWATCH_ALIVE"  # names a file that is touched, for a container's health check


def is_stopped(child: subprocess.Popen[bytes]) -> bool:
    """Whether a signal such as SIGSTOP has suspended it."""
    with suppress(ChildProcessError):
        return bool(child.returncode is None and os.waitid(os.P_PID, child.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT))
    return False


def watch(stalled: Callable[[], list[str]]) -> None:
    """For ever. Docker does not restart what is unhealthy, so with no systemd a stalled process ends itself."""
    patience_s = systemd.watchdog_s()
    alive = os.environ.get(ALIVE)
    told: list[str] = []
    since = 0.0
    while True:
        if (loops := stalled()) != told:
            status = f"no progress in: {', '.join(loops)}" if loops else "running"
            log.log(logging.ERROR if loops else logging.INFO, "%s", status)
            systemd.notify(f"STATUS={status}")
            since, told = since if told else time.monotonic(), loops
        if not loops:
            systemd.notify("WATCHDOG=1")
            if alive:
                with suppress(OSError):
                    Path(alive).touch()
        elif not patience_s and time.monotonic() - since > PATIENCE_S:
            log.critical("ending, so as to be started again")
            os._exit(os.EX_SOFTWARE)
        time.sleep(min(patience_s or PATIENCE_S, PATIENCE_S, 20) / 4)
