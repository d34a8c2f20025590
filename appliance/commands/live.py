"""`newswatch live`: one live loop alone. `capture` starts them, in processes apart from the recorders."""

import argparse
import gc

import filelock

from appliance import processor, queue
from appliance.config.watcher import SettingsWatcher
from appliance.daemon import heartbeat
from appliance.daemon.shares import Share
from appliance.errors import NewswatchError
from appliance.ops import integrity, upgrade


def arguments(parser: argparse.ArgumentParser) -> None:
    purpose = "follow only the Nth of so many shares of the channels (default: all, 1/1)"
    parser.add_argument("--share", type=Share.parse, default=Share(), metavar="N/LOOPS", help=purpose)


def run(args: argparse.Namespace) -> None:
    heartbeats = heartbeat.begin()
    watched = SettingsWatcher(args.config)
    integrity.check_models()
    upgrade.start(watched.settings)
    from appliance.service.live.loop import Loop

    processor.keep_freed_memory()
    gc.freeze()  # or each full collection goes through all that has been imported
    host, share = watched.settings, args.share
    try:
        with filelock.FileLock(host.data / f".live-{share.number}.lock", timeout=30):
            heartbeats.ready()
            Loop(watched, queue.connect(host.broker, share.cores(host.threads)), heartbeats, share).run()
    except filelock.Timeout:
        raise NewswatchError(f"another live loop is using {host.data}") from None
