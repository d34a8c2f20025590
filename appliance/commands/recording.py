"""`newswatch recording`: list, redate, move, label or remove what was ingested."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.commands import options
from appliance.commands.site import open_site
from appliance.commands.tables import print_table
from appliance.errors import NewswatchError, naming
from appliance.formats import dates

if TYPE_CHECKING:
    from appliance.service.archive.models import MediaFile


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["list", "change", "remove"])
    parser.add_argument(
        "which",
        nargs="?",
        default="",
        metavar="RECORDING",
        help="its house id, its file, or CHANNEL/TIME for any time within it; `list` also takes a channel",
    )
    parser.add_argument("--aired", metavar="TIME", help="its new air time")
    parser.add_argument("--channel", type=options.channel_name, metavar="NAME", help="its new channel")
    parser.add_argument("--programme", metavar="TITLE", help="its new title")
    parser.add_argument("--id", dest="house_id", metavar="ID", help="its new house id")
    parser.set_defaults(refuse=parser.error)


def run(args: argparse.Namespace) -> None:
    changes = [args.aired, args.channel, args.programme, args.house_id]
    if (args.action == "change") != any(change is not None for change in changes):
        args.refuse("--aired, --channel, --programme and --id go with `change`, which needs one of them")
    if args.action != "list" and not args.which:
        args.refuse("say which recording")
    open_site(args.config)
    from appliance.service.live import recordings
    from appliance.service.live.consumer import database_outages

    with database_outages():
        files = _find(args.which, args.action == "list")
        if args.action == "list":
            _list(files)
            return
        if len(files) != 1:
            _list(files)
            raise NewswatchError(f"{args.which} is {len(files)} recordings: name one as CHANNEL/TIME")
        with naming(args.which):
            if args.action == "change":
                _change(files[0], args)
                _list(files)
            else:
                title = recordings.title(files[0])
                recordings.remove(files[0])
                print(f"Removed {title}, with its stories, corrections, clips and alerts.")


def _change(file: "MediaFile", args: argparse.Namespace) -> None:
    from django.db import transaction

    from appliance.service.live import ingest, recordings
    from appliance.service.publishing import storage

    with transaction.atomic():
        channel = storage.channel(args.channel) if args.channel else file.channel
        recordings.move(file, channel, _instant(args.aired) if args.aired else file.start)
        title, house_id = (text and ingest.legible(text).strip() for text in (args.programme, args.house_id))
        recordings.label(file, title, house_id and house_id[:100])


def _find(which: str, may_be_many: bool) -> "list[MediaFile]":
    from appliance import hub
    from appliance.service.archive.models import MediaFile
    from appliance.service.live.ingest import legible

    files = MediaFile.objects.select_related("channel").order_by("channel__name", "start")
    if not which:
        return list(files)
    name, _, when = legible(which).partition("/")
    on_channel = files.filter(channel__name=name)
    found = files.filter(house_id__iexact=legible(which))
    if not found and Path(which).is_file():
        found = files.filter(checksum=hub.checksum(Path(which)))
    elif not found and when and on_channel.exists():
        instant = _instant(when)
        # A listed time has lost its milliseconds.
        found = on_channel.filter(start__range=(instant, instant + 999)) or on_channel.filter(
            start__lte=instant, end__gt=instant
        )
    elif not found and may_be_many and not when:
        found = on_channel
    if not found:
        raise NewswatchError(f"{which} is no recording: `newswatch recording list` shows them")
    return list(found)


def _list(files: "list[MediaFile]") -> None:
    from appliance.service import clock
    from appliance.service.live import recordings

    rows = [("Recording", "Seconds", "Title", "Id", "Media")]
    for file in files:
        media = f"{'MOVED from' if file.has_moved else 'at'} {file.location}" if file.is_master else file.media
        name = f"{file.channel.name}/{clock.local(file.start).isoformat(timespec='seconds')}"
        rows.append((name, str(file.duration // 1000), recordings.title(file), file.house_id, media))
    print_table(rows)


def _instant(typed: str) -> int:
    from appliance.service import clock
    from appliance.service.setup import host

    return clock.instant(dates.parse(typed, host().web.zone).moment)
