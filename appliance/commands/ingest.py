"""`newswatch ingest`: files into the archive, each at its time on a channel."""

import argparse
import dataclasses
import logging
import re
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from django.utils.dateparse import parse_datetime

from appliance import batch
from appliance.commands import inputs, options
from appliance.commands.site import open_site
from appliance.commands.workers import open_batcher
from appliance.config import Settings
from appliance.config.values import NAME, NAME_RULE
from appliance.driver.batcher import Batcher
from appliance.driver.crops import UNREAD
from appliance.errors import NewswatchError, Unavailable, report
from appliance.job import Job

if TYPE_CHECKING:
    from appliance.service.archive.models import Channel

log = logging.getLogger(__name__)


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="recordings, transcripts, or folders of them"
    )
    parser.add_argument(
        "--channel", required=True, type=_name, metavar="NAME", help="a configured channel, or a new name"
    )
    parser.add_argument(
        "--aired",
        type=_time,
        metavar="TIME",
        help="when the first input began, such as '2026-03-01 20:00', in web.zone unless it has an offset; "
        "the others follow it (default: they have just ended)",
    )
    parser.add_argument("--programme", metavar="TITLE", help="default: the file's name")
    parser.add_argument("--language", type=options.language_list, help="default: the channel's, or pt")
    parser.add_argument("--alert", action="store_true", help="alert subscribers, as if it were on air")
    parser.add_argument("--again", action="store_true", help="process anew what is already stored; corrections stay")
    parser.add_argument("--threads", type=options.positive, metavar="N", help="the default is one a core")


def run(args: argparse.Namespace) -> int:
    settings = open_site(args.config)
    from appliance.service.alerts import sender
    from appliance.service.live.consumer import database_outages

    with database_outages(), closing(open_batcher(settings, args.threads)) as batcher:
        succeeded = _ingest_all(args, settings, batcher)
        while args.alert and sender.send_mail() + sender.call_webhooks() + sender.fill_folders():
            pass  # whatever fails now waits for `newswatch serve`
    return int(not succeeded)


def _ingest_all(args: argparse.Namespace, settings: Settings, batcher: Batcher) -> bool:
    from appliance.service import clock
    from appliance.service.live import ingest
    from appliance.service.live.models import Fault

    paths = inputs.expand(args.inputs)
    channel, job = _channel_and_job(args, settings)
    batch.prepare(job, paths, batcher)
    aired = args.aired and clock.instant(args.aired.replace(tzinfo=args.aired.tzinfo or settings.web.zone))
    succeeded = True
    for path in paths:
        options = ingest.Options(aired, args.programme, ",".join(args.language or ()), args.alert, args.again)
        try:
            done = ingest.ingest(path, channel, job, batcher, options)
        except (NewswatchError, OSError) as error:
            report(NewswatchError(f"{path}: {error}") if isinstance(error, Unavailable) else error)
            succeeded = False
            continue
        file = done.file
        when = f"{channel.name} at {clock.local(file.start):%Y-%m-%d %H:%M:%S %Z}"
        counts = f"stories: {len(done.stories)}" + (f", alerts: {done.alerts}" if args.alert else "")
        if unheard_s := round(done.unheard_ms / 1000):
            counts += f", seconds of speech without words: {unheard_s}"
        print(f"{path}: already stored on {when}" if done.known else f"{path}: stored on {when} ({counts})")
        for fault in Fault.during(channel, file.start, file.end):
            where = f"from {(fault.start - file.start) // 1000} s to {(fault.end - file.start) // 1000} s"
            if fault.reason == UNREAD:  # as in `process`, the words and stories stand without the screen
                log.warning("%s: %s, %s: %s", path, where, fault.reason, fault.detail)
                continue
            report(NewswatchError(f"{path}: {where}, {fault.reason}: {fault.detail}"))
            succeeded = False
        if file.start == aired:
            aired = file.end
    return succeeded


def _channel_and_job(args: argparse.Namespace, settings: Settings) -> "tuple[Channel, Job]":
    from appliance.service import clock
    from appliance.service.channels import jobs, versions
    from appliance.service.publishing import storage
    from appliance.service.vocabulary import graphs

    channel, configured = storage.channel(args.channel), versions.settings(args.channel)
    job, problems = jobs.current(channel, ",".join(args.language or ()))
    if problems:
        raise NewswatchError("\n".join(problems.values()))
    if args.language and not configured:
        channel.language = ",".join(args.language)
        channel.save(update_fields=["language"])
    site_list = (configured and configured.vocabulary) or settings.vocabulary
    graph = graphs.compiled(job.languages, site_list, [args.programme or ""], clock.now())
    return channel, dataclasses.replace(job, vocabulary=graph)


def _name(text: str) -> str:
    if not re.fullmatch(NAME, text):
        raise argparse.ArgumentTypeError(NAME_RULE)
    return text


def _time(text: str) -> datetime:
    """The year comes first, since 01/03 is March to some and January to others."""
    iso = " ".join(text.upper().split()).replace("/", "-").replace("H", ":").replace("UTC", "Z")
    try:
        moment = parse_datetime(iso)
    except ValueError:
        moment = None
    if not moment:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as '2026-03-01 20:00' or 2026-03-01T20:00Z")
    if not 1971 <= moment.year < 2200:
        raise argparse.ArgumentTypeError("the archive holds what was aired from 1971 on")
    return moment
