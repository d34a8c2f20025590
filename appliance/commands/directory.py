"""`newswatch directory`: add a table of people and organisations to the directory."""

import argparse
from pathlib import Path

from appliance.commands.site import open_site
from appliance.errors import naming
from appliance.formats import packing


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table", type=Path, metavar="FILE", help="CSV or .xlsx with the columns name, kind, aliases, spoken and group"
    )


def run(args: argparse.Namespace) -> None:
    open_site(args.config)
    from django.utils import translation

    from appliance.service.editing import directory

    with naming(args.table), translation.override("en"):
        added, changed, flaws = directory.import_table(packing.read(args.table, directory.MAX_BYTES))
    flaws.warn(args.table)
    print(f"{args.table}: {added} added, {changed} changed")
