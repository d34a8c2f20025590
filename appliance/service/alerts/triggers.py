"""Deciding who is told of what. Nothing is sent from here: alerts are rows, stored with their stories."""

import functools
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from msgspec import to_builtins

from appliance.intervals import Span
from appliance.service import bulk
from appliance.service.accounts.models import User
from appliance.service.alerts import repeats
from appliance.service.alerts.models import Alert, Delivery, Destination, Reader
from appliance.service.archive import scope
from appliance.service.archive.models import Channel, Repeat, Sound, Story
from appliance.service.clock import MINUTE
from appliance.service.profiles.models import Profile
from appliance.service.profiles.percolator import Match, matching
from appliance.service.search import index, mentions
from appliance.service.search.mentions import Mention

LONGEST_BREAK_MS = 10 * MINUTE
MOST_HITS = 30


@scope.unlimited()
@transaction.atomic
def alert(channel: Channel, start: int, end: int, settled: int | None = None) -> int:
    """Match the stories of an interval that has just been stored, and the words of the one still on air.

    Whoever has an alert for any instant of a story is not told of it again, so calling this twice is harmless.
    The stories after `settled` may yet prove to be one, so whoever has been told of one of them waits for the others.
    Returns how many alerts it raised.
    """
    channel.lock()
    stories = Story.during(channel, start, end).filter(withdrawn=False).select_related("channel")
    return sum(
        _alert_story(story, (settled, end) if settled is not None and story.end > settled else None)
        for story in stories
        if story.kind == Story.Kind.STORY or (story.kind == Story.Kind.OPEN and not _may_be_adverts(story))
    )


def _alert_story(story: Story, unsettled: Span | None) -> int:
    finished = story.kind != Story.Kind.OPEN
    stored = dict(index.documents([story.pk])).get(story.pk)  # most stories tell nobody new, and need no transcript
    matches = _by_reader(matching(stored or mentions.read([story])[0].document, story.channel, finished))
    told = repeats.told(story) if matches else set()
    if unsettled and matches:
        others = Alert.objects.filter(channel=story.channel_id, instant__range=unsettled)
        waiting = repeats.readers(others) - told
        matches = {reader: found for reader, found in matches.items() if reader not in waiting}
    if not finished:
        matches = {reader: found for reader, found in matches.items() if reader not in told}
    if not matches:
        return 0
    if matches.keys() - told:
        Channel.lock_across()  # another channel may be telling them of the same story
    (text,) = mentions.read([story])
    news = repeats.news(story, text.transcript, matches)
    matches = {reader: found for reader, found in matches.items() if news.get(reader, True)}  # a true repeat has none
    if told_on_air := {reader: matches.pop(reader) for reader in told & matches.keys()}:
        _complete(story, told_on_air)

    queries = {match.query for found in matches.values() for match in found}
    said_at = {query: text.mentions(query)[:MOST_HITS] for query in queries}
    aired_before = [] if finished or not matches else list(Repeat.during(story.channel, story.start, story.end))
    rows = []
    for reader, found in matches.items():
        hits = _likeliest(mention for match in found for mention in said_at[match.query])
        if repeats.told_by_ticker(story, reader, hits):
            continue
        instant = max(hits[0].start, story.start) if hits else story.middle
        # Words on air that were aired before may well be an advert, which only the finished story will show.
        if finished or (hits and not any(repeat.covers(instant) for repeat in aired_before)):
            profiles = sorted([match.profile, match.name] for match in found)
            heard = story.end if finished else instant
            told_of = {"profiles": profiles, "hits": to_builtins(hits), "news": news.get(reader, [])}
            rows.append({**reader._asdict(), "instant": instant, "heard": heard, **told_of})
    if rows:
        now = timezone.now()
        bulk.insert(Alert, rows, channel=story.channel_id, created=now)
        new = Alert.objects.filter(channel=story.channel, instant__range=(story.start, story.end), created=now)
        bulk.insert(Delivery, list(_deliveries(new.filter(profile=None), matches, now)), created=now)
        if any(row["profile"] for row in rows):
            new.filter(profile__review=True).update(review=Alert.Review.HELD)
            pass_on(new.filter(profile__review=False))
    return len(rows)


def pass_on(alerts: QuerySet[Alert]) -> None:
    """To their profiles' destinations."""
    now = timezone.now()
    rows = [
        {"alert": id, "destination": destination.pk, "way": destination.way, "due": destination.next_due(now)}
        for id, profile in alerts.values_list("id", "profile")
        for destination in Destination.objects.filter(profile=profile, consent=Destination.Consent.GIVEN)
    ]
    bulk.insert(Delivery, rows, created=now)


def _by_reader(by_user: dict[int, list[Match]]) -> dict[Reader, list[Match]]:
    if not by_user:
        return {}
    heeded = Destination.objects.filter(consent=Destination.Consent.GIVEN).order_by()
    passing_on = set(heeded.values_list("profile", flat=True).distinct())
    own = {Reader(None, one.profile): [one] for found in by_user.values() for one in found if one.profile in passing_on}
    return {Reader(user): found for user, found in by_user.items()} | own


def _likeliest(found: Iterable[Mention]) -> list[Mention]:
    """In order. Where two profiles find the same words, the surer counts."""
    return sorted({(one.start, one.source): one for one in sorted(found, key=lambda one: one.likelihood)}.values())


def _complete(story: Story, matches: dict[Reader, list[Match]]) -> None:
    """An alert raised on air by a profile that asks for a digest, or for no mail, must not silence the others."""
    alerts = Alert.objects.filter(channel=story.channel, instant__range=(story.start, story.end - 1), profile=None)
    settled = Q(way=Delivery.Way.MAIL) | Q(way=Delivery.Way.DIGEST, due=None)
    mailed = Delivery.objects.filter(settled, alert__in=alerts).values("alert__user")
    now = timezone.now()
    for alert in {alert.user_id: alert for alert in alerts.exclude(user__in=mailed)}.values():
        known = {id for id, _ in alert.profiles}
        found = matches.get(Reader(alert.user_id), ())
        if later := sorted([m.profile, m.name] for m in found if m.profile not in known):
            own = Alert.objects.filter(pk=alert.pk)
            own.update(profiles=alert.profiles + later)
            for row in _deliveries(own, matches, now):
                if row["way"] != Delivery.Way.WEBHOOK:
                    wish = {"way": row["way"], "due": row["due"]}
                    if not Delivery.objects.filter(alert=alert, way=Delivery.Way.DIGEST).update(**wish):
                        Delivery.objects.create(alert=alert, **wish)


def _may_be_adverts(story: Story) -> bool:
    """Whether the last jingle opened a break."""
    jingles = Sound.during(story.channel, story.end - 2 * LONGEST_BREAK_MS, story.end).filter(kind="jingle")
    opened = None
    for start, kind in jingles.values_list("start", "jingle"):
        in_break = opened is not None and start - opened < LONGEST_BREAK_MS
        opened = start if kind == "break" and not in_break else None
    return opened is not None and story.end - opened < LONGEST_BREAK_MS


def _deliveries(alerts: QuerySet[Alert], matches: dict[Reader, list[Match]], now: datetime) -> Iterator[dict[str, Any]]:
    fields = ("id", "user", "user__wants_mail", "user__webhook", "user__zone", "user__digest_hour")
    for id, user, wants_mail, webhook, zone, hour in alerts.values_list(*fields):
        wishes = {match.delivery for match in matches[Reader(user)]}
        if wants_mail and Profile.Delivery.AT_ONCE in wishes:
            yield {"alert": id, "way": "mail", "due": now}
        elif wants_mail and Profile.Delivery.DIGEST in wishes:
            yield {"alert": id, "way": "digest", "due": _next_digest(hour, zone, now)}
        if webhook:
            yield {"alert": id, "way": "webhook", "due": now}


def move_digests(user: User) -> None:
    """Those that are waiting go at the hour that the user has now."""
    now = timezone.now()
    waiting = Delivery.objects.filter(alert__user=user, way=Delivery.Way.DIGEST, due__gt=now, attempts=0)
    waiting.update(due=_next_digest(user.digest_hour, user.zone, now))


@functools.lru_cache(256)  # thousands of readers share a few hours and zones
def _next_digest(hour: int, zone: str, now: datetime) -> datetime:
    return Destination(schedule=Destination.Schedule.DAILY, hour=hour, zone=zone).next_due(now)
