"""The live page: what is being said now."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from msgspec.structs import replace

from appliance import intervals
from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.archive import player, transcripts
from appliance.service.archive.models import Programme, Story
from appliance.service.live.models import Cursor
from appliance.service.scheduler import status
from appliance.service.setup import host
from appliance.timeline import Timeline, join

SHOWN_MS = 10 * clock.MINUTE
GLIMPSE_MS = 12 * clock.SECOND
ON_AIR_MS = 90 * clock.SECOND

_live = Cursor.objects.filter(end=None).select_related("channel").defer("state").order_by("channel__name")


def channels(request: Request) -> HttpResponse:
    active = status.active(host())
    tiles = [
        (cursor, _on_air(cursor, active), transcripts.text(_said(cursor, GLIMPSE_MS)))
        for cursor in _live.filter(heard__gt=clock.now() - 7 * clock.DAY)
    ]
    return render(request, "live/channels.html", {"tiles": tiles})


def transcript(request: Request, channel: str) -> HttpResponse:
    cursor = get_object_or_404(_live, channel__name=channel)
    now = clock.now()
    stories = Story.during(cursor.channel, cursor.heard - clock.HOUR, cursor.heard).select_related("channel")
    context = {
        "cursor": cursor,
        "on_air": _on_air(cursor, status.active(host())),
        "gaps": status.gaps(host(), channel, now - clock.DAY, now, now),
        "programme": Programme.at(cursor.channel, cursor.heard - 1),
        "paragraphs": player.paragraphs(join([_said(cursor, SHOWN_MS)])),
        "stories": stories.filter(kind=Story.Kind.STORY, withdrawn=False).order_by("-start")[:12],
    }
    return render(request, "live/transcript.html", context)


def _on_air(cursor: Cursor, active: set[str]) -> bool:
    return cursor.channel.name in active and clock.now() - cursor.heard < ON_AIR_MS


def _said(cursor: Cursor, length: int) -> Timeline:
    """The latest words, less those of withdrawn stories."""
    channel, start, end = cursor.channel, cursor.heard - length, cursor.heard
    said = transcripts.read(channel, start, end)
    withdrawn = Story.during(channel, start, end).filter(withdrawn=True).values_list("start", "end")
    shown = intervals.gaps(withdrawn, start, end)
    return replace(said, turns=tuple(turn for span in shown for turn in transcripts.between(said, *span).turns))
