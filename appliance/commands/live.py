"""`newswatch live`: the live loop alone. `capture` starts it, in a process apart from the recorders."""

import argparse

import filelock

from appliance import queue
from appliance.config.watcher import SettingsWatcher
from appliance.daemon import heartbeat
from appliance.errors import NewswatchError
from appliance.ops import integrity, upgrade


def arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    heartbeats = heartbeat.begin()
    watched = SettingsWatcher(args.config)
    integrity.check_models()
    upgrade.start(watched.settings)
    from appliance.service.live.loop import Loop

    try:
        with filelock.FileLock(watched.settings.data / ".live.lock", timeout=30):
            heartbeats.ready()
            Loop(watched, queue.connect(watched.settings.broker, watched.settings.threads), heartbeats).run()
    except filelock.Timeout:
        raise NewswatchError(f"another live loop is using {watched.settings.data}") from None
