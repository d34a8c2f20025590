"""`newswatch serve`: the site, the API, the sending of alerts, and the metrics."""

import argparse
import logging

from appliance.config.watcher import SettingsWatcher
from appliance.daemon import heartbeat
from appliance.errors import NewswatchError
from appliance.ops import upgrade

log = logging.getLogger(__name__)


def arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    heartbeats = heartbeat.begin()
    settings = SettingsWatcher(args.config).settings
    upgrade.start(settings)
    from appliance.ops.metrics import exporter
    from appliance.service.accounts.models import Role, User
    from appliance.service.server import Server

    server = Server(heartbeats)
    try:
        exporter.start(settings)
    except NewswatchError as error:
        if "metrics" in settings.model_fields_set:
            raise
        log.warning("no metrics: %s", error)  # nobody asked for that port
    print(f"Serving at {settings.web.address}", flush=True)
    if not User.objects.filter(role=Role.OPERATOR).exists():
        print("There is no operator yet. Make one with: newswatch user add EMAIL --role operator", flush=True)
    heartbeats.ready()
    server.run()
