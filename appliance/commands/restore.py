"""`newswatch restore`: a backup into SQLite or PostgreSQL, whichever the settings name."""

import argparse
from pathlib import Path

from appliance import config
from appliance.errors import NewswatchError, report
from appliance.ops import upgrade
from appliance.ops.backup import recovery
from appliance.service import setup


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("backup", type=Path, metavar="FILE", help="what `newswatch backup` wrote")
    parser.add_argument("--replace", action="store_true", help="in place of the present database, which is put aside")
    parser.add_argument(
        "--exact", action="store_true", help="do not carry over what was withdrawn, pinned or deleted since the backup"
    )


def run(args: argparse.Namespace) -> None:
    settings = config.load(args.config)
    setup.configure(settings)
    if aside := recovery.restore(settings, args.backup, args.replace):
        print(f"The database that was there is now in {aside}")
    upgrade.migrate()
    if aside and not args.exact:
        _carry_over(aside)
    from appliance.service.accounts.models import User
    from appliance.service.archive.models import Story

    print(f"Restored {Story.objects.count()} stories and {User.objects.count()} accounts.")


def _carry_over(aside: recovery.Aside) -> None:
    from appliance.ops.backup.carryover import Carryover

    with aside.open() as database:
        carried, unread = Carryover(database, aside.same_secret).apply()
    if counts := [f"{kind}: {count}" for kind, count in carried.items() if count]:
        print(f"Carried over from it: {'; '.join(counts)}.")
    for kind, why in unread.items():
        report(NewswatchError(f"its {kind} cannot be read ({why}): repeat any changes to them since the backup"))
