"""`newswatch capture`: the recorders, their schedule and retention, and the live loops."""

import argparse
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import filelock

from appliance import processor
from appliance.capture import children
from appliance.capture.supervisor import Supervisor
from appliance.capture.tape import Tape
from appliance.commands.supervised import TEND_S, SupervisedCommand
from appliance.config import Settings
from appliance.config.watcher import SettingsWatcher
from appliance.daemon import heartbeat, shares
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
    folder = Path(scratch.name)
    others = [SupervisedCommand(command, args.config, folder) for command in beside]
    loops: list[SupervisedCommand] = []

    reloading = threading.Event()
    heartbeats.on_reload = reloading.set

    def tend() -> None:
        supervisor.tend()
        if reloading.is_set():  # the other parts read the host's settings afresh, and the recorders go on
            reloading.clear()
            children.stop(loops + others, within_s=20)
        if (count := _loops_wanted(watched.settings)) != len(loops):
            children.stop(loops, within_s=20)  # all of them, since channels change hands
            each = [str(shares.Share(number, count)) for number in range(1, count + 1)]
            loops[:] = [SupervisedCommand("live", args.config, folder, ["--share", share]) for share in each]
        for part in loops + others:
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
        children.stop(loops + others, within_s=20)
        scratch.cleanup()
        alone.release()


def _loops_wanted(host: Settings) -> int:
    """By the tapes: they are known with no database, and do not come and go with the schedule."""
    cores = processor.cores() if host.broker else host.threads
    return host.loops or shares.loops_for(len(Tape.all(host.data)), cores, bool(host.broker))
