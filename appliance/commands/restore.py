"""`newswatch restore`: a backup into SQLite or PostgreSQL, whichever the settings name."""

import argparse
from pathlib import Path

from appliance import config
from appliance.ops import upgrade
from appliance.ops.backup import recovery
from appliance.service import setup


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("backup", type=Path, metavar="FILE", help="what `newswatch backup` wrote")
    parser.add_argument("--replace", action="store_true", help="in place of the present database, which is put aside")


def run(args: argparse.Namespace) -> None:
    settings = config.load(args.config)
    setup.configure(settings)
    if kept := recovery.restore(settings, args.backup, args.replace):
        print(f"The database that was there is now in {kept}")
    upgrade.migrate()
    from appliance.service.accounts.models import User
    from appliance.service.archive.models import Story

    print(f"Restored {Story.objects.count()} stories and {User.objects.count()} accounts.")
