"""Who has been told of a story already, on this airing or on another, and what is new to them."""

import functools
from collections import defaultdict
from collections.abc import Collection
from itertools import compress, starmap

from django.db.models import Exists, OuterRef, QuerySet

from appliance import intervals
from appliance.intervals import Span
from appliance.service.alerts.models import Alert, Reader
from appliance.service.archive import screen, transcripts
from appliance.service.archive.models import Repeat, ScreenText, Story
from appliance.service.publishing import changes, duplicates
from appliance.service.search.indexer import SCREEN
from appliance.service.search.mentions import Mention
from appliance.timeline import Timeline

MOST_COMPARED = 40


def readers(alerts: QuerySet[Alert]) -> set[Reader]:
    return set(starmap(Reader, alerts.values_list("user", "profile")))


def told(story: Story) -> set[Reader]:
    alerts = Alert.objects.filter(channel=story.channel_id, instant__range=(story.start, story.end - 1))
    return readers(alerts)


def news(story: Story, said: Timeline, among: Collection[Reader]) -> dict[Reader, list[Span]]:
    """For each reader who was told of another airing, the sentences with new facts. A true repeat has none."""
    airings = defaultdict(list)
    for airing in _alerted_airings(story, duplicates.terms_of(said)):
        for reader in told(airing).intersection(among):
            airings[reader].append(airing)

    @functools.cache
    def since(earlier: tuple[Story, ...]) -> list[Span]:
        if story.kind == Story.Kind.OPEN:  # what is new is known when it ends
            return []
        replayed = [
            repeat for repeat in Repeat.during(story.channel, story.start, story.end) if _replays(repeat, earlier)
        ]
        return changes.news(said, transcripts.read_many(earlier), intervals.spans_of(replayed))

    return {reader: since(tuple(earlier)) for reader, earlier in airings.items()}


def told_by_ticker(story: Story, reader: Reader, hits: Collection[Mention]) -> bool:
    """Whether these are all in ticker items that alerted them at an earlier lap, in what proved to be no story."""
    if not hits or any(hit.source != SCREEN for hit in hits):
        return False
    laps = ScreenText.during(story.channel, story.start, story.end).filter(counted__in=[hit.start for hit in hits])
    if {lap.counted for lap in laps} != {hit.start for hit in hits}:
        return False
    theirs = Alert.objects.filter(**reader._asdict())
    alerts = theirs.filter(channel=story.channel_id, instant__gt=story.start - screen.SAME_ITEM_MS)
    told_at = [mention.start for alert in alerts for mention in alert.mentions if mention.source == SCREEN]
    return all(any(earlier.covers(at) for earlier in screen.earlier_laps(lap) for at in told_at) for lap in laps)


def _replays(repeat: Repeat, airings: Collection[Story]) -> bool:
    own = (airing for airing in airings if airing.channel_id == repeat.channel_id)
    return any(intervals.overlap(airing, repeat.first, repeat.first + repeat.duration) for airing in own)


def _alerted_airings(story: Story, terms: list[str]) -> list[Story]:
    """A mention in the headlines does not count, even where they played the report's own sound."""
    alerts = Alert.objects.filter(channel=OuterRef("channel"), instant__range=(OuterRef("start"), OuterRef("end")))
    alerted = Story.objects.filter(Exists(alerts), pk__in=duplicates.candidates(story, terms)).order_by("-id")
    others = list(alerted[:MOST_COMPARED])
    same = set(compress(others, duplicates.saying(terms, others)))
    if story.kind != Story.Kind.OPEN:  # it may have grown
        same.update(compress(others, duplicates.alike(terms, others)))
    if story.repeat_of is not None and (first := Story.at(story.channel_id, story.repeat_of)):
        same.add(first)
    return sorted((airing for airing in same if airing.is_news), key=lambda airing: airing.pk)
