"""The day's top events."""

from datetime import date
from typing import NamedTuple

from django.db.models import Count, F, Max, Sum

from appliance.service import clock
from appliance.service.archive.models import Story, id_range
from appliance.service.search import cards

TOP = 12


class Top(NamedTuple):
    id: int
    stories: int
    channels: int
    airtime: int
    latest: cards.Card


def top(day: date) -> list[Top]:
    """By airtime. A report that is run again counts again, as the newsroom meant it to."""
    first, last = id_range(*clock.day(day))
    rows = (
        Story.objects.filter(id__gte=first, id__lt=last, withdrawn=False, kind=Story.Kind.STORY)
        .annotate(number=F("event") + 0)  # keeps the planner on the day's rows, and off the index of all events
        .filter(number__gt=0)
        .values("number")
        .annotate(
            stories=Count("id"),
            channels=Count("channel", distinct=True),
            airtime=Sum(F("end") - F("start")),
            latest=Max("id"),
        )
        .order_by("-airtime", "-latest")[:TOP]
    )
    latest = {card.story.pk: card for card in cards.by_id([row["latest"] for row in rows])}
    return [
        Top(row["number"], row["stories"], row["channels"], int(row["airtime"]), latest[row["latest"]])
        for row in rows
        if row["latest"] in latest
    ]


def opening(event: int, channels: frozenset[str] | None = None) -> Story | None:
    """An event goes by the title of its first story, on the channels with these names or else on any."""
    stories = Story.objects.filter(event=event, withdrawn=False).order_by("start")
    return (stories if channels is None else stories.filter(channel__name__in=channels)).first()
