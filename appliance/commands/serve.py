import argparse
import logging
import signal
import sys
from typing import TYPE_CHECKING

from appliance.config.watching import Watched
from appliance.service import setup

if TYPE_CHECKING:
    from appliance.service.server import Server


def arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    setup.start(Watched(args.config).settings)
    from appliance.service.accounts.models import Role, User
    from appliance.service.server import Server

    server = Server()
    print(f"Serving at {setup.host().web.address}", flush=True)
    if not User.objects.filter(role=Role.OPERATOR).exists():
        print("There is no operator yet. Make one with: newswatch user add EMAIL --role operator", flush=True)
    serve(server)


def serve(server: "Server") -> None:
    logging.basicConfig(format="%(levelname)s %(name)s: %(message)s")
    logging.getLogger("django.request").setLevel(logging.ERROR)  # its warnings hold addresses, and those hold keys
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    server.run()
