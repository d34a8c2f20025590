"""What a process says to systemd: its state, and its log. Anywhere else, nothing is said."""

import logging
import os
import sys
from types import ModuleType

from appliance.errors import NewswatchError

PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}


def notify(*lines: str) -> None:
    if os.environ.get("NOTIFY_SOCKET"):
        _library().daemon.notify("\n".join(lines))


def watchdog_s() -> float | None:
    """For how long systemd waits for a sign of life from this process, if it does."""
    ours = os.environ.get("NOTIFY_SOCKET") and os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
    return int(os.environ["WATCHDOG_USEC"]) / 1e6 if ours and "WATCHDOG_USEC" in os.environ else None


def logs_to_journal() -> bool:
    status = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"


class Journal(logging.Handler):
    """Only the formatted message is sent. The library's own handler adds the raw arguments, passwords and all."""

    def __init__(self) -> None:
        super().__init__()
        self._send = _library().journal.send

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._send(
                self.format(record),
                PRIORITY=PRIORITIES.get(record.levelno, 7),
                SYSLOG_IDENTIFIER="newswatch",
                LOGGER=record.name,
                THREAD_NAME=record.threadName,
                CODE_FILE=record.pathname,
                CODE_LINE=record.lineno,
                CODE_FUNC=record.funcName,
            )
        except Exception:
            self.handleError(record)


def _library() -> ModuleType:
    try:
        import systemd.daemon
        import systemd.journal
    except ImportError as error:
        raise NewswatchError("under systemd, install Newswatch with its extra: pip install '.[systemd]'") from error
    return systemd
