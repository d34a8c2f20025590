"""From the channels in force and their guides to expected programmes, and from those to the recorders' orders."""

from collections import defaultdict
from collections.abc import Mapping

from django.db import transaction

from appliance import intervals
from appliance.capture import schedule
from appliance.capture.guide import ChannelGuide, Guides
from appliance.capture.order import Order, Source
from appliance.capture.tape import END_OF_TIME
from appliance.config import Settings
from appliance.config.channels import Channel as ChannelSettings
from appliance.config.channels import port_clashes
from appliance.service import clock
from appliance.service.channels import versions
from appliance.service.channels.models import Airing
from appliance.service.publishing import storage
from appliance.service.scheduler import outcomes
from appliance.timeline import Span

AHEAD_MS = 3 * clock.DAY  # for this long, recording could go on with no database
REVIEW_EVERY_MS = 10 * clock.SECOND


class Planner:
    def __init__(self, host: Settings) -> None:
        self.in_force = versions.InForce(0, {}, {})
        self._guides = Guides(host)
        self.listed: dict[str, ChannelGuide] = {}
        self._planned: dict[str, object] = {}
        self._reviewed = 0

    def read_guides(self) -> None:
        """Apart from `plan`, which must never wait for a slow server."""
        self.listed = self._guides.listed(self.in_force.channels)

    def plan(self, host: Settings, before: Mapping[str, Order], now: int) -> dict[str, Order]:
        versions.adopt(host)
        in_force = versions.in_force(host)
        active = {name: channel for name, channel in in_force.channels.items() if not channel.paused}
        for name in in_force.channels.keys() - active.keys():
            if in_force.channels[name] != self.in_force.channels.get(name):
                storage.channel(name)  # a paused channel can be renamed too
        planned: dict[str, object] = {}
        for name, channel in active.items():
            listed = self.listed.get(name, ChannelGuide())
            planned[name] = channel, listed, now // clock.HOUR
            if planned[name] != self._planned.get(name):
                _expect(name, channel, listed, now)
        if planned.keys() != self._planned.keys() or in_force.number != self.in_force.number:
            Airing.objects.filter(opens__gt=now).exclude(channel__name__in=active).delete()
        self._planned, self.in_force = planned, in_force
        if abs(now - self._reviewed) >= REVIEW_EVERY_MS:
            outcomes.review(active, now)
            self._reviewed = now

        windows: dict[str, list[Span]] = defaultdict(list)
        for name, opens, closes in Airing.objects.filter(start__gt=now - 2 * clock.DAY, closes__gt=now).values_list(
            "channel__name", "opens", "closes"
        ):
            windows[name].append((opens, closes))
        return {
            name: Order(
                Source.of(channel, host),
                tuple(intervals.merge(windows[name])) if channel.programmes else _all_day(before.get(name), now),
            )
            for name, channel in active.items()
            if not channel.folder
        }

    def problems(self) -> dict[str, list[str]]:
        found = defaultdict(list, {name: [why] for name, why in self.in_force.refused.items()})
        for name, why in port_clashes(self.in_force.channels):  # of one in the host's file and one set from afar
            found[name].append(why)
        for name, listed in self.listed.items():
            found[name] += [listed.problem] if listed.problem else []
        for name, channel in self.in_force.channels.items():
            if channel.folder and not channel.folder.is_dir():
                found[name].append(f"{channel.folder} is not a folder")
        return {name: problems for name, problems in found.items() if problems}


def _all_day(before: Order | None, now: int) -> tuple[Span, ...]:
    """Since it was first ordered, so that the time when the whole box was off is a gap on record too."""
    return before.windows if before and [end for _, end in before.windows] == [END_OF_TIME] else ((now, END_OF_TIME),)


@transaction.atomic
def _expect(name: str, settings: ChannelSettings, listed: ChannelGuide, now: int) -> None:
    channel = storage.channel(name)
    slots = [] if settings.folder else schedule.slots(settings, listed.listings or [], now, now + AHEAD_MS)
    known = list(Airing.objects.filter(channel=channel, end__gt=now - clock.DAY))
    kept = set()
    for slot in slots:
        # A guide may move a programme that is already on: it is the same programme.
        same = [a for a in known if a.pk not in kept and a.title == slot.title]
        same = [
            a for a in same if a.start == slot.start or (a.opens <= now and a.start < slot.end and a.end > slot.start)
        ]
        airing = same[0] if same else Airing(channel=channel, title=slot.title)
        if airing.state in Airing.OPEN:
            times = airing.start, airing.end, airing.opens, airing.closes
            airing.start, airing.end = slot.start, slot.end
            airing.opens, airing.closes = outcomes.window(airing, settings)
            if times != (airing.start, airing.end, airing.opens, airing.closes):
                airing.save()
        kept.add(airing.pk)
    if listed.listings is not None or not settings.guide:  # a guide that is not read yet cancels nothing
        Airing.objects.filter(pk__in=[a.pk for a in known if a.pk not in kept and a.opens > now]).delete()
