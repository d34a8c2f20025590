"""The archive's pages."""

from contextlib import suppress
from datetime import date, datetime
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone

from appliance.intervals import spans_of
from appliance.service import clock
from appliance.service.accounts.access import Request
from appliance.service.archive import listings, player, transcripts
from appliance.service.archive.models import Channel, Programme, ScreenText, Story
from appliance.service.archive.permissions import Visitor, admitted
from appliance.service.pages import boxes
from appliance.service.pages.lanes import Strip
from appliance.service.publishing import media
from appliance.service.scheduler import status
from appliance.service.search import cards, results, syntax
from appliance.service.search.mentions import StoryText
from appliance.service.setup import host
from appliance.timeline import Timeline

WATCH_STEP_MS = 10 * clock.MINUTE
BEHIND_LIVE_MS = 8 * clock.SECOND
LONGEST_WITH_SPEAKERS_MS = 2 * clock.HOUR  # on a longer timeline, turns are too thin to see
SETTLED_AFTER_MS = 10 * clock.MINUTE  # until then, words and stories are still being added


def channels(request: Request) -> HttpResponse:
    rows = []
    for channel in Channel.objects.all():
        latest = channel.programme_set.order_by("-start")[:3]  # type: ignore[attr-defined]
        rows.append((channel, listings.latest_day(channel), latest))
    return render(request, "archive/channels.html", {"channels": rows})


def day(request: Request, channel: str, when: date) -> HttpResponse:
    row = get_object_or_404(Channel, name=channel)
    with suppress(ValueError):
        return redirect(
            "day", channel, min(max(date.fromisoformat(request.GET.get("day", "")), clock.FIRST_DAY), clock.LAST_DAY)
        )
    start, end = clock.day(when)
    listed = listings.day(row, when, request.user.is_editor)
    context = {
        "channel": row,
        "day": when,
        "listings": listed,
        "opening": max(start, min((story.start for _, stories in listed for story in stories), default=start)),
        "strip": Strip(Visitor(request.user, row), start, end).programmes().stories().alerts().gaps(),
        "gaps": status.gaps(host(), channel, start, end, clock.now()),
        "previous": listings.latest_day(row, start),
        "next": listings.next_day(row, end),
    }
    return render(request, "archive/day.html", context)


def programme(request: Request, channel: str, instant: int) -> HttpResponse:
    row = Programme.at(get_object_or_404(Channel, name=channel), instant)
    if not row:
        raise Http404
    stories = list(Story.during(row.channel, row.start, row.end).defer("topics", "entities"))
    for story in stories:
        story.channel = row.channel
    visitor = Visitor(request.user, row.channel)
    said = visitor.said(row.start, row.end) if row.duration <= LONGEST_WITH_SPEAKERS_MS else Timeline()
    context = {
        "programme": row,
        "strip": Strip(visitor, row.start, row.end).stories().speakers(said).sounds().alerts().gaps(),
        "day": clock.local(row.start).date(),
        "poster": next((f"{s.get_absolute_url()}picture.jpg" for s in stories if not s.withdrawn), static("sound.svg")),
        "stories": [story for story in stories if request.user.is_editor or not story.withdrawn],
        "clips": [clip.files for clip in player.programme_clips(row)] if media.playable(row) else [],
    }
    return render(request, "archive/programme.html", context)


@admitted
def story(request: HttpRequest, visitor: Visitor, instant: int) -> HttpResponse:
    row = visitor.story(instant)
    transcript = transcripts.read(row.channel, row.start, row.end)
    asked = request.GET.get("at", "")[:13]
    at = int(asked) if asked.isdecimal() and row.covers(int(asked)) else None
    alerts = visitor.recipient.alerts.filter(channel=row.channel, instant=instant)
    mentions = [mention for alert in alerts for mention in alert.mentions]
    with suppress(syntax.BadQuery):
        if words := request.GET.get("q"):
            mentions += StoryText(row, transcript).mentions(syntax.parse(words))
    hits = {word.start for word, _ in cards.Card(row, None, mentions, transcript).hits}
    paragraphs = player.paragraphs(transcript, hits)
    clip = player.story_clip(row, at or instant, visitor.suffix) if media.playable(row) else None
    context = {
        "card": cards.of([row])[0],
        "story": row,
        "strip": Strip(visitor, row.start, row.end).speakers(transcript).sounds().hits(spans_of(mentions)).gaps(),
        "visitor": visitor,
        "day": clock.local(row.start).date(),
        "clips": [clip.files] if clip else [],
        "at": at,
        "autoplay": bool(at or "key" in request.GET),
        "paragraphs": paragraphs,
        "speakers": transcript.speakers,
        "screen": [(shown, ScreenText.Kind(shown.kind).label) for shown in transcript.screen],
        "captions": transcript.captions,
        "related": [] if visitor.key else results.related(row),
        "formats": player.EXPORT_FORMATS,
    }
    if clip and not visitor.key:
        context |= _sequel(row.channel, clip.end)
    if visitor.sees_withdrawn:
        context |= boxes.of_story(request, row, paragraphs)
    return render(request, "archive/story.html", context)


def _sequel(channel: Channel, start: int) -> dict[str, Any]:
    """What a story's player runs on into, up to the first gap. After that, the channel's own page takes over."""
    end = start + WATCH_STEP_MS
    missing = media.gaps(channel, start, end)
    is_broken = bool(missing) and not media.is_on_air(channel, missing[0][0])
    end = missing[0][0] if is_broken else end
    stories = Story.during(channel, start, end).filter(withdrawn=False, start__gte=start)
    return {
        "sequel": [clip.files for clip in player.programme_clips(Programme(channel=channel, start=start, end=end))],
        "following": stories.select_related("channel").defer("summary", "topics", "entities"),
        "onward": "" if is_broken else reverse("watch", args=[channel.name, end]),
    }


def watch(request: Request, channel: str, instant: int | None = None) -> HttpResponse:
    """An hour of a channel, from a little before an instant: by default, the live edge."""
    row = get_object_or_404(Channel, name=channel)
    with suppress(ValueError):
        asked = datetime.fromisoformat(request.GET.get("time", ""))
        asked = timezone.make_aware(asked) if timezone.is_naive(asked) else asked
        return redirect("watch", channel, min(max(clock.instant(asked), 0), clock.now()))
    edge = media.live_edge(row)
    if instant is None or instant > edge:
        return redirect("watch", channel, edge - BEHIND_LIVE_MS)
    start = max(instant // WATCH_STEP_MS - 1, 0) * WATCH_STEP_MS
    hour = Programme(channel=row, start=start, end=start + clock.HOUR)
    stories = Story.during(row, hour.start, hour.end).defer("topics", "entities").select_related("channel")
    visitor = Visitor(request.user, row)
    said = visitor.said(hour.start, hour.end)
    context = {
        "channel": row,
        "hour": hour,
        "strip": Strip(visitor, hour.start, hour.end).stories().speakers(said).sounds().alerts().gaps(),
        "paragraphs": player.paragraphs(said),
        "at": instant,
        "autoplay": True,
        "day": clock.local(instant).date(),
        "spoken": row.language,
        "stories": [story for story in stories if request.user.is_editor or not story.withdrawn],
        "clips": [clip.files for clip in player.programme_clips(hour)],
        "onward": reverse("watch", args=[channel, hour.end]),
        "is_growing": hour.end > edge - SETTLED_AFTER_MS,
    }
    return render(request, "archive/watch.html", context)
