"""Deciding who is told of what. Nothing is sent from here: alerts are rows, stored with their stories."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from appliance.service.accounts.models import User
from appliance.service.alerts import repeats
from appliance.service.alerts.models import Alert, Delivery
from appliance.service.archive import transcripts
from appliance.service.archive.models import Channel, Repeat, Sound, Story
from appliance.service.clock import MINUTE
from appliance.service.profiles.matching import Match, matching
from appliance.service.profiles.models import Profile
from appliance.service.search.document import Document
from appliance.timeline import Timeline

LONGEST_BREAK = 10 * MINUTE
MOST_HITS = 30
AT_ONCE = 5000  # users in one query


@transaction.atomic
def alert(channel: Channel, part: Timeline) -> list[Alert]:
    """Match a part that has just been stored: its finished stories, and the words of the one still on air.

    Whoever has an alert for any instant of a story is not told of it again, so calling this twice is harmless.
    """
    spans = [(record.start, record.end) for record in (*part.turns, *part.stories)]
    if not spans:
        return []
    channel.lock()
    # When a story ends, what follows it becomes a new open one, in which an alert is not yet used up.
    end = max(part.end, *(end for _, end in spans)) + (MINUTE if part.stories else 0)
    stories = Story.during(channel, min(spans)[0], end).filter(withdrawn=False).select_related("channel")
    return [
        alert
        for story in stories
        if (story.kind == Story.Kind.STORY and any(start < story.end and end > story.start for start, end in spans))
        or (story.kind == Story.Kind.OPEN and not _may_be_adverts(story))
        for alert in _alert_story(story)
    ]


def _alert_story(story: Story) -> list[Alert]:
    finished = story.kind != Story.Kind.OPEN
    document = Document(story, transcripts.read_many([story])[0])
    matches = matching(document, finished)
    for user in repeats.told(story.channel_id, story.start, story.end) if matches else ():
        matches.pop(user, None)
    for user in repeats.told_before(story, document) if matches else ():
        matches.pop(user, None)

    queries = {match.query for found in matches.values() for match in found}
    said_at = {query: [document.words[hit].start for hit in document.hits(query)[:MOST_HITS]] for query in queries}
    aired_before = [] if finished or not matches else list(Repeat.during(story.channel, story.start, story.end))
    alerts = []
    for user, found in matches.items():
        hits = sorted({hit for match in found for hit in said_at[match.query]})
        instant = max(hits[0], story.start) if hits else story.middle
        # Words on air that were aired before may well be an advert, which only the finished story will show.
        if finished or (hits and not any(repeat.covers(instant) for repeat in aired_before)):
            profiles = [[match.profile, match.name] for match in found]
            heard = story.end if finished else instant
            alerts.append(
                Alert(user_id=user, channel=story.channel, instant=instant, heard=heard, profiles=profiles, hits=hits)
            )
    Alert.objects.bulk_create(alerts)
    for at in range(0, len(alerts), AT_ONCE):
        Delivery.objects.bulk_create(_deliveries(alerts[at : at + AT_ONCE], matches))
    return alerts


def _may_be_adverts(story: Story) -> bool:
    """Whether the last jingle opened a break."""
    jingles = Sound.during(story.channel, story.end - 2 * LONGEST_BREAK, story.end).filter(kind="jingle")
    opened = None
    for start, kind in jingles.values_list("start", "jingle"):
        in_break = opened is not None and start - opened < LONGEST_BREAK
        opened = start if kind == "break" and not in_break else None
    return opened is not None and story.end - opened < LONGEST_BREAK


def _deliveries(alerts: list[Alert], matches: dict[int, list[Match]]) -> Iterator[Delivery]:
    users = User.objects.only("wants_mail", "webhook", "zone", "digest_hour").in_bulk([a.user_id for a in alerts])
    now = timezone.now()
    for alert in alerts:
        user, wishes = users[alert.user_id], {match.delivery for match in matches[alert.user_id]}
        if user.wants_mail and Profile.Delivery.AT_ONCE in wishes:
            yield Delivery(alert_id=alert.pk, way=Delivery.Way.MAIL, created=now, due=now)
        elif user.wants_mail and Profile.Delivery.DIGEST in wishes:
            yield Delivery(alert_id=alert.pk, way=Delivery.Way.DIGEST, created=now, due=_next_digest(user, now))
        if user.webhook:
            yield Delivery(alert_id=alert.pk, way=Delivery.Way.WEBHOOK, created=now, due=now)


def _next_digest(user: User, now: datetime) -> datetime:
    today = now.astimezone(user.tzinfo).replace(hour=user.digest_hour, minute=0, second=0, microsecond=0)
    return today if today > now else today + timedelta(days=1)
