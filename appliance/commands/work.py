"""`newswatch work`: a processing box."""

import argparse
import warnings

from celery.exceptions import SecurityWarning

from appliance.commands.options import positive
from appliance.config.watcher import SettingsWatcher
from appliance.daemon import heartbeat
from appliance.errors import NewswatchError
from appliance.job import Job
from appliance.ops import integrity
from appliance.queue import worker
from appliance.queue.broker import Broker
from appliance.queue.cores import Cores
from appliance.speech import recognition


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=positive, metavar="N", help="how many cores to use (default: all)")


def run(args: argparse.Namespace) -> None:
    heartbeats = heartbeat.begin()
    settings = SettingsWatcher(args.config).settings
    if not settings.broker:
        raise NewswatchError("set `broker:` in the settings, or use `newswatch run`, which needs none")
    warnings.simplefilter("ignore", SecurityWarning)  # Celery's objection to root is about pickles, which are refused
    # A box with a missing or damaged model says so now, and never offers to work.
    integrity.check_models()
    recognition.prepare(("pt",), None)
    _ = Job().indexer
    if heartbeats.stopping.is_set():  # Celery would not hear of a signal that came before it
        return
    cores = Cores(args.threads or settings.threads)
    heartbeats.ready()
    worker.run(Broker(settings.broker), cores, settings.data / "site", heartbeats)
