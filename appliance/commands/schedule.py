"""`newswatch schedule`: what will be recorded. It changes no settings and starts nothing."""

import argparse
from collections.abc import Iterator
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from appliance.capture import schedule
from appliance.capture.guide import ChannelGuide, Guides
from appliance.capture.tape import now
from appliance.commands.options import positive
from appliance.commands.site import open_site
from appliance.config.channels import Channel
from appliance.errors import NewswatchError, report
from appliance.redaction import redact
from appliance.service.clock import DAY


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--days", type=positive, default=7, metavar="N", help="how far to look ahead (default: 7)")


def run(args: argparse.Namespace) -> int:
    host = open_site(args.config)
    from appliance.service.channels import jobs, versions

    channels = versions.in_force(host).channels
    listed = Guides(host).listed(channels)
    for name, channel in channels.items():
        zone = ZoneInfo(channel.zone) if channel.zone else host.web.zone
        print(f"{name}: {redact(channel.source)}")
        closing = schedule.has_closing([channel.jingles, jobs.marked_jingles(name)])
        for line in _lines(channel, listed.get(name, ChannelGuide()), zone, closing, min(args.days, 366)):
            print(f"  {line}")
        if name in listed and listed[name].problem:
            report(NewswatchError(f"{name}: {listed[name].problem}"))
    if not channels:
        print("There are no channels.")
    return int(any(guide.listings is None for guide in listed.values()))


def _lines(channel: Channel, listed: ChannelGuide, zone: tzinfo, closing: bool, days: int) -> Iterator[str]:
    def local(instant: int) -> datetime:
        return datetime.fromtimestamp(instant / 1000, zone)

    if channel.paused or channel.folder or not channel.programmes:
        yield "paused" if channel.paused else "every file that arrives" if channel.folder else "all day"
        return
    slots = schedule.slots(channel, listed.listings or [], now(), now() + days * DAY)
    for slot in slots:
        opens, closes = map(local, schedule.window(slot, channel.margins, closing))
        until = f"the closing jingle, {closes:%H:%M} at the latest" if closing else f"{closes:%H:%M}"
        planned = f"{local(slot.start):%a %Y-%m-%d %H:%M}-{local(slot.end):%H:%M %Z}"
        yield f"{planned}  {slot.title}  (recorded from {opens:%H:%M} to {until})"
    if not slots:
        yield f"nothing in the next {days} days"
