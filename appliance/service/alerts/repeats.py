"""Who has been told of a story already, on this airing or on another."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef

from appliance.service.alerts.models import Alert
from appliance.service.archive import transcripts
from appliance.service.archive.models import Story
from appliance.service.clock import DAY
from appliance.service.search import index, query
from appliance.service.search.document import Document

WEEK = 7 * DAY
RUN = 4  # terms in a row, which two reports on one subject seldom share by chance
SHARED = 0.6  # of a story's runs: recognition errors and a fresh introduction take the rest
PROBES, STRETCH = 12, 10
AIRINGS = 40


def told(channel: int, start: int, end: int) -> set[int]:
    return set(Alert.objects.filter(channel=channel, instant__range=(start, end - 1)).values_list("user", flat=True))


def told_before(story: Story, document: Document) -> set[int]:
    """By its sound on this channel, or by its words on any."""
    airings = _same_words(story, document.terms)
    if story.repeat_of is not None and (first := Story.at(story.channel_id, story.repeat_of)):
        airings.append(first)
    return set().union(*(told(airing.channel_id, airing.start, airing.end) for airing in airings))


def _same_words(story: Story, terms: Sequence[str]) -> list[Story]:
    """The index finds stories that have the longest words of some stretch of this one, and those are compared."""
    runs = _runs(terms, RUN)
    if not runs:
        return []
    stretches = _runs(terms, STRETCH) or [tuple(terms)]
    probes = query.any_of(
        query.all_of(query.Terms((term,)) for term in sorted(stretch, key=len)[-STRETCH // 2 :])
        for stretch in stretches[:: -(-len(stretches) // PROBES)]
    )
    ids = index.newest(probes, index.aired(story.start - WEEK, story.end + WEEK), 1000)
    alerts = Alert.objects.filter(channel=OuterRef("channel"), instant__range=(OuterRef("start"), OuterRef("end")))
    others = Story.objects.filter(Exists(alerts), pk__in=ids).exclude(pk=story.pk).select_related("channel")
    alerted = list(others.order_by("id")[:AIRINGS])
    mine = set(runs)
    return [
        other
        for other, said in zip(alerted, transcripts.read_many(alerted), strict=True)
        if other.kind in (Story.Kind.STORY, Story.Kind.OPEN)
        and len(mine.intersection(_runs(Document(other, said).terms, RUN))) >= SHARED * len(mine)
    ]


def _runs(terms: Sequence[str], length: int) -> list[tuple[str, ...]]:
    return [tuple(terms[at : at + length]) for at in range(len(terms) - length + 1)]
