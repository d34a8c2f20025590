"""`newswatch demo`: the example bulletin, from media to alert, with no set-up."""

import argparse
import socket
import tempfile
from pathlib import Path

from appliance import config
from appliance.daemon import heartbeat
from appliance.ops import upgrade


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-serve", action="store_true", help="exit after the alert, and leave no site running")
    parser.add_argument("--email", default="demo@example.org", help="the account to make and alert")
    parser.add_argument("--language", choices=("pt", "en"), default="en", help="of the alert and the pages")


def run(args: argparse.Namespace) -> None:
    settings = config.load(args.config or _scratch())
    upgrade.start(settings)
    from appliance.service import demo
    from appliance.service.accounts import links
    from appliance.service.server import Server

    server = None if args.no_serve else Server()  # first, in case its port is taken
    user = demo.subscriber(args.email, args.language)
    print("Processing the example bulletin (synthetic, in Portuguese)…", flush=True)
    for story in demo.air():
        print(f"  {story.duration // 1000:3} s  {story.kind:6}  {story.title}")
    print(f"\n{demo.alert_text(user)}\n")
    print(f"Mail goes to {settings.mail.host}." if settings.mail.host else f"The mail is in {settings.data / 'mail'}")
    if server:
        server.heartbeats = heartbeat.begin()  # only now, so that Ctrl+C could interrupt the processing
        print(f"The site is at {settings.web.address}")
        print(f"Sign in: {settings.web.address}{links.to_sign_in(user)}")
        print(f"Add a recording: newswatch ingest FILE --channel NAME --alert --config {settings.file}")
        print("Ctrl+C stops it.", flush=True)
        server.run()


def _scratch() -> Path:
    """A settings file with a data folder of its own, and the usual port if that is free."""
    try:
        probe = socket.create_server(("127.0.0.1", 8080))
    except OSError:
        probe = socket.create_server(("127.0.0.1", 0))
    file = Path(tempfile.mkdtemp(prefix="newswatch-demo-"), "newswatch.yaml")
    with probe:
        file.write_text(f'data: .\nweb: {{listen: "127.0.0.1:{probe.getsockname()[1]}"}}\n')
    return file
