"""`newswatch capture`: the recorders, their schedule and retention, and the live loop."""

import argparse
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import filelock

from appliance.capture import children
from appliance.capture.supervisor import Supervisor
from appliance.commands.supervised import TEND_S, SupervisedCommand
from appliance.config.watcher import SettingsWatcher
from appliance.daemon import heartbeat
from appliance.errors import NewswatchError
from appliance.ops import upgrade
from appliance.service import setup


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
    scratch = tempfile.TemporaryDirectory(prefix="newswatch-")
    parts = [SupervisedCommand(command, args.config, Path(scratch.name)) for command in ("live", *beside)]

    reloading = threading.Event()
    heartbeats.on_reload = reloading.set

    def tend() -> None:
        supervisor.tend()
        if reloading.is_set():  # the other parts read the host's settings afresh, and the recorders go on
            reloading.clear()
            children.stop(parts, within_s=20)
        for part in parts:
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
        children.stop(parts, within_s=20)
        scratch.cleanup()
        alone.release()
