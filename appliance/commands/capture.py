"""`newswatch capture`: the recorders, their schedule and retention, and the live loop."""

import argparse
import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import filelock

from appliance.capture import children
from appliance.capture.supervisor import Supervisor
from appliance.capture.tape import now
from appliance.config.watcher import SettingsWatcher
from appliance.daemon import heartbeat
from appliance.errors import NewswatchError
from appliance.ops import upgrade
from appliance.service import setup
from appliance.service.channels import reports

log = logging.getLogger(__name__)

TEND_S = 0.25
HUNG_S = 120


def arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace, beside: Sequence[str] = ()) -> None:
    heartbeats = heartbeat.begin()
    watched = SettingsWatcher(args.config)
    data = watched.settings.data
    setup.configure(watched.settings)
    from appliance.service.scheduler.threads import Scheduler

    alone = filelock.FileLock(data / ".capture.lock")
    try:
        alone.acquire(timeout=5)
    except filelock.Timeout:
        raise NewswatchError(f"another `newswatch capture` or `newswatch run` is using {data}") from None
    supervisor = Supervisor(data)
    scheduler = Scheduler(watched, supervisor, heartbeats, upgrade.migrate)
    live, *others = (_part(command, args.config) for command in ("live", *beside))

    reloading = threading.Event()
    heartbeats.on_reload = reloading.set

    def tend() -> None:
        supervisor.tend()
        if reloading.is_set():  # the other parts read the host's settings afresh, and the recorders go on
            reloading.clear()
            children.stop([live, *others], within_s=20)
        if live.process and live.age_s > HUNG_S and _is_hung(reports.read(data, reports.Live)):
            log.error("the live loop has stopped making progress, and will be started again")
            live.kill()
        for part in (live, *others):
            part.tend()

    def report() -> None:
        with suppress(OSError):
            scheduler.report()

    scheduler.open()
    heartbeats.ready()
    heartbeats.start("report", report, 1)
    try:
        heartbeats.repeat("recorders", tend, TEND_S)
    finally:
        supervisor.stop()
        children.stop([live, *others], within_s=20)
        alone.release()


def _part(command: str, config: Path | None) -> children.Child:
    options = ["--config", str(config.absolute())] if config else []
    return children.Child(f"`newswatch {command}`", ["-m", "appliance.commands.supervised", command, *options])


def _is_hung(report: reports.Live) -> bool:
    return bool(report.stalled) or now() - report.written > HUNG_S * 1000
