"""Who has been told of a story already, on this airing or on another."""

from collections.abc import Sequence
from itertools import compress

from django.db.models import Exists, OuterRef

from appliance.service.alerts.models import Alert
from appliance.service.archive.models import Story
from appliance.service.publishing import duplicates

MOST_COMPARED = 40


def told(story: Story) -> set[int]:
    alerts = Alert.objects.filter(channel=story.channel_id, instant__range=(story.start, story.end - 1))
    return set(alerts.values_list("user", flat=True))


def told_before(story: Story, terms: Sequence[str]) -> set[int]:
    """A mention in the headlines does not count, even where they played the report's own sound."""
    alerts = Alert.objects.filter(channel=OuterRef("channel"), instant__range=(OuterRef("start"), OuterRef("end")))
    alerted = Story.objects.filter(Exists(alerts), pk__in=duplicates.candidates(story, terms)).order_by("id")
    others = list(alerted[:MOST_COMPARED])
    same = list(compress(others, duplicates.saying(terms, others)))
    if story.repeat_of is not None and (first := Story.at(story.channel_id, story.repeat_of)):
        same.append(first)
    return set().union(*(told(airing) for airing in same if airing.is_news))
