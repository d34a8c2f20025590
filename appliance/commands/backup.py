"""`newswatch backup`: the database and the site's own files, while the appliance runs."""

import argparse
import time
from pathlib import Path

from appliance import config
from appliance.errors import NewswatchError
from appliance.ops.backup import dump
from appliance.service import setup


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", type=Path, metavar="FILE", help="a zip file to write, or a folder for a dated one")
    parser.add_argument(
        "--media", action="store_true", help="with all the recordings, and not only those of pinned stories"
    )


def run(args: argparse.Namespace) -> None:
    settings = config.load(args.config)
    if not (settings.data / ("secret" if settings.database else dump.DATABASE)).exists():
        raise NewswatchError(f"{settings.data} holds no installation: name its settings with --config")
    setup.configure(settings)
    target = args.target
    if target.is_dir():
        target /= f"newswatch-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}.zip"
    from appliance.service.retention import holds

    dump.save(settings, target, holds.pinned_media, args.media)
    print(f"{target} ({target.stat().st_size / 1e6:.1f} MB). It holds passwords and keys: keep it private.")
    if not args.media and any(not path.is_symlink() for path in settings.data.glob("media/*/*")):
        print("The media of ingested recordings is in it only where pinned: --media takes all.")
