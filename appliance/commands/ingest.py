"""`newswatch ingest`: files into the archive, each at its time on a channel."""

import argparse
import signal
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from appliance.commands import inputs, options
from appliance.commands.site import open_site
from appliance.commands.workers import open_batcher
from appliance.config import Settings
from appliance.errors import NewswatchError
from appliance.formats import dates

if TYPE_CHECKING:
    from appliance.service.live.plan import Item


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="*", type=Path, metavar="INPUT", help="recordings, transcripts, or folders of them"
    )
    parser.add_argument(
        "--manifest", type=Path, metavar="FILE", help="a table of path, channel, aired, title, id and subtitles"
    )
    parser.add_argument(
        "--channel", type=options.channel_name, metavar="NAME", help="a configured channel, or a new name"
    )
    when = parser.add_mutually_exclusive_group()
    when.add_argument(
        "--aired",
        metavar="TIME",
        help="when the first input began, such as '2026-03-01 20:00'; the others follow it. Or `now`: they just ended",
    )
    when.add_argument("--pattern", help="where names hold the air time, such as %%Y-%%m-%%d_%%H%%M")
    parser.add_argument("--zone", type=_zone, help="of times with no offset (default: web.zone)")
    parser.add_argument("--dates", choices=["dmy", "mdy"], help="whether 01/03/1998 has the day or the month first")
    parser.add_argument("--programme", metavar="TITLE", help="default: the file's name")
    parser.add_argument("--id", default="", dest="house_id", metavar="ID", help="the house id")
    parser.add_argument("--language", type=options.language_list, help="default: the channel's, or pt")
    parser.add_argument("--in-place", action="store_true", help="index masters where they lie, with no copy")
    parser.add_argument("--dry-run", action="store_true", help="show the plan, and store nothing")
    parser.add_argument("--alert", action="store_true", help="alert subscribers, as if it were on air")
    parser.add_argument(
        "--again", action="store_true", help="process anew what is already stored, at the time given; corrections stay"
    )
    parser.add_argument("--threads", type=options.positive, metavar="N", help="the default is one a core")
    parser.set_defaults(refuse=parser.error)


def run(args: argparse.Namespace) -> int:
    if bool(args.inputs) == bool(args.manifest):
        args.refuse("give either inputs or a --manifest")
    if args.inputs and not args.channel:
        args.refuse("the following arguments are required: --channel")
    if args.manifest and (args.aired or args.house_id):
        args.refuse("a manifest has its own columns in place of --aired and --id")
    settings = open_site(args.config)
    from appliance.commands.importer import Importer
    from appliance.service.alerts import sender
    from appliance.service.live.consumer import database_outages

    with database_outages():
        importer = Importer(args, settings, _plan(args, settings))
        if args.dry_run:
            return importer.rehearse()
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it still prints its table
        try:
            with closing(open_batcher(settings, args.threads)) as batcher:
                status = importer.run(batcher)
        finally:
            signal.signal(signal.SIGTERM, before)
        while args.alert and sender.send_mail() + sender.call_webhooks() + sender.fill_folders():
            pass  # whatever fails now waits for `newswatch serve`
    return status


def _plan(args: argparse.Namespace, settings: Settings) -> "list[Item]":
    from appliance.commands.importer import progress
    from appliance.service.live.plan import Planner

    zone, is_now = args.zone or settings.web.zone, (args.aired or "").lower() == "now"
    try:
        aired = dates.parse(args.aired, zone, args.dates) if args.aired and not is_now else None
        pattern = dates.NamePattern(args.pattern) if args.pattern else None
    except NewswatchError as error:
        args.refuse(str(error))
    planner = Planner(
        zone,
        channel=args.channel or "",
        title=args.programme or "",
        house_id=args.house_id.strip()[:100],
        language=",".join(args.language or ()),
        order=args.dates,
        pattern=pattern,
        aired=aired,
        is_now=is_now,
        is_on_air=args.alert and not (args.pattern or args.manifest),
        progress=progress,
    )
    return (
        planner.of_manifest(args.manifest)
        if args.manifest
        else planner.of_files(inputs.expand(args.inputs), args.inputs)
    )


def _zone(text: str) -> ZoneInfo:
    try:
        return ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time zone such as Europe/Lisbon") from None
