"""What was on screen during a story: straps, ticker items and the broadcaster's subtitles."""

from collections.abc import Iterable

from django.db.models import QuerySet
from msgspec import convert, to_builtins

from appliance import timeline
from appliance.intervals import overlap
from appliance.service.archive.models import SLIVER_MS, Channel, ScreenText, Story
from appliance.service.clock import HOUR
from appliance.timeline import Timeline

SAME_ITEM_MS = 12 * HOUR  # a ticker item is news once in so long


def rows(channel: Channel, part: Timeline) -> list[ScreenText]:
    texts = [ScreenText(channel=channel, **to_builtins(text)) for text in part.screen if text.is_news]
    subtitle = ScreenText.Kind.SUBTITLE
    return texts + [ScreenText(channel=channel, kind=subtitle, **to_builtins(caption)) for caption in part.captions]


def within(stored: Iterable[ScreenText], start: int, end: int) -> Timeline:
    """A strap that only reaches into an interval is its neighbour's."""
    screen, captions = [], []
    for row in stored:
        if row.kind == ScreenText.Kind.SUBTITLE:
            if start <= row.middle < end:
                captions.append(timeline.Caption(max(row.start, start), min(row.end, end), row.text))
            continue
        if row.kind == ScreenText.Kind.TICKER:
            belongs = row.counted is not None and start <= row.counted < end
        else:
            belongs = overlap(row, start, end) > min(2 * SLIVER_MS, row.duration / 2, (end - start) / 2)
        if belongs:
            fields = {"start": max(row.start, start), "end": min(row.end, end), "kind": row.kind, "text": row.text}
            screen.append(convert(fields, timeline.ScreenText))
    return Timeline(screen=tuple(screen), captions=tuple(captions))


def count_ticker(story: Story) -> None:
    """Gives each ticker item to the first news story that it goes by in."""
    laps = ScreenText.during(story.channel, story.start, story.end).filter(kind=ScreenText.Kind.TICKER)
    for lap in laps:
        if lap.counted is None and story.is_news and not earlier_laps(lap).exclude(counted=None).exists():
            lap.counted = max(lap.start, story.start)
        elif lap.counted is not None and story.covers(lap.counted) and not story.is_news:
            lap.counted = None
        else:
            continue
        lap.save(update_fields=["counted"])


def earlier_laps(lap: ScreenText) -> QuerySet[ScreenText]:
    since = lap.start - SAME_ITEM_MS
    return ScreenText.objects.filter(channel=lap.channel_id, start__gt=since, start__lt=lap.start, text=lap.text)
