"""`newswatch live`: the live loop alone. `capture` starts it, in a process apart from the recorders."""

import argparse

import filelock

from appliance.config.watching import Watched
from appliance.errors import NewswatchError
from appliance.ops import heartbeat, integrity
from appliance.ops.queue.batching import Batcher
from appliance.ops.queue.workers import hire
from appliance.service import setup


def arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    heartbeats = heartbeat.begin()
    watched = Watched(args.config)
    integrity.check_models()
    setup.start(watched.settings)
    from appliance.service.live.loop import Loop

    try:
        with filelock.FileLock(watched.settings.data / ".live.lock", timeout=30):
            heartbeats.ready()
            Loop(watched, Batcher(hire(watched.settings)), heartbeats).run()
    except filelock.Timeout:
        raise NewswatchError(f"another live loop is using {watched.settings.data}") from None
