"""Emptying the outbox. One process at a time does so, under a lock that dies with it."""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import filelock
from django.db.models import BigIntegerField, F, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from appliance.errors import NewswatchError
from appliance.service import mail
from appliance.service.accounts import notices
from appliance.service.alerts import content, webhooks
from appliance.service.alerts.content import AlertCard
from appliance.service.alerts.destinations import folder, mailbox, slack, teams, webhook
from appliance.service.alerts.models import UNDECIDED, UNWANTED, WITHDRAWN, Alert, Delivery, Destination
from appliance.service.archive.models import Story
from appliance.service.archive.permissions import may_see
from appliance.service.outbox import Message, Postponed, Undeliverable, Unreachable, dispatch
from appliance.service.profiles.models import Profile
from appliance.service.reports import mailings
from appliance.service.setup import host

BATCH = 200
IN_A_DIGEST = 100
RETRIES_LAST = timedelta(days=3)  # with a webhook or folder that fails, or a story that is being processed again
LOOKS_APART = timedelta(seconds=30)  # at a story that a folder waits for
FAILURES = (*webhooks.FAILURES, Postponed, NewswatchError)
Way = Delivery.Way
PREPARE: dict[str, Callable[[Delivery, AlertCard | None], Callable[[], None]]] = {
    Way.WEBHOOK: webhook.prepare,
    Way.SLACK: slack.prepare,
    Way.TEAMS: teams.prepare,
    Way.FOLDER: folder.prepare,
}


def send_mail() -> int:
    """Send a batch of what is due. Returns how many messages were tried."""
    with filelock.FileLock(host().data / ".mail.lock"), closing(mail.ConnectionPool()) as pool:
        return dispatch(
            lambda busy: [
                *notices.messages(pool, busy, BATCH),
                *_alerts(pool, busy),
                *_invitations(pool, busy),
                *_digests(pool, busy),
                *mailings.messages(pool, busy),
            ]
        )


def call_webhooks() -> int:
    """Likewise, for chat rooms too."""
    with filelock.FileLock(host().data / ".webhooks.lock"):
        return dispatch(_calls)


def fill_folders() -> int:
    """Likewise. It is apart from the others, since a clip takes a while to cut."""
    with filelock.FileLock(host().data / ".folders.lock"):
        return dispatch(_files)


def send_test(destination: Destination) -> str:
    """At once, and once. Returns why it failed, if it did."""
    delivery = Delivery.objects.create(destination=destination, way=destination.kind, due=None)
    try:
        with closing(mail.ConnectionPool()) as pool:
            by_mail = destination.kind == Destination.Kind.MAIL
            send = _prepare_mail(pool, delivery, []) if by_mail else _prepare(delivery, None)
            send()
    except (*FAILURES, Undeliverable, Unreachable) as error:
        delivery.settle(Undeliverable(str(error) or type(error).__name__))
    else:
        delivery.settle()
    return Destination.with_outcomes().get(pk=destination.pk).failure


def _due(ways: Sequence[str], busy: Collection[int]) -> QuerySet[Delivery]:
    recipient = Coalesce(-F("destination"), "alert__user", output_field=BigIntegerField())
    due = Delivery.now_due().filter(way__in=ways).annotate(recipient=recipient)
    return due.exclude(recipient__in=busy).select_related("alert__user", "alert__channel", "destination")


def _message(deliveries: Sequence[Delivery], prepare: Callable[..., Callable[[], None]], *given: object) -> Message:
    return Message(deliveries[0].recipient, deliveries, functools.partial(prepare, *given))  # type: ignore[attr-defined]


def _wanted(due: QuerySet[Delivery]) -> Iterator[tuple[Delivery, AlertCard]]:
    """Settles those that should no longer go."""
    deliveries = [(delivery, delivery.alert) for delivery in due if delivery.alert]
    told = content.gather([alert for _, alert in deliveries])
    ids = {id for _, alert in deliveries for id, _ in alert.profiles}
    rows = Profile.objects.filter(id__in=ids, paused=False).only("delivery", "user", "team")
    profiles = rows.select_related("user", "team").prefetch_related("user__teams", "team__members").in_bulk()
    for delivery, alert in deliveries:
        matched = [profiles[id] for id, _ in alert.profiles if id in profiles and may_see(profiles[id], alert.channel)]
        if not _is_wanted(delivery, alert, matched):
            delivery.settle(Undeliverable(UNWANTED))
        elif alert.pk in told:
            yield delivery, replace(told[alert.pk], recipient=delivery.destination or alert.user)
        elif content.is_undecided(alert):
            delivery.settle(_or_given_up(delivery, LookupError(UNDECIDED)))
        else:
            delivery.settle(Undeliverable(WITHDRAWN))


def _is_wanted(delivery: Delivery, alert: Alert, matched: list[Profile]) -> bool:
    """`matched` are those of its profiles that have been neither paused, deleted nor cut off from it since."""
    if not (user := alert.user):
        return bool(matched) and delivery.target.is_active
    wishes = {profile.delivery for profile in matched if profile.belongs_to(user)}
    if delivery.way == Way.WEBHOOK:
        return bool(user.is_active and user.webhook and wishes)
    return bool(user.is_active and user.wants_mail and wishes - {Profile.Delivery.NONE})


def _or_given_up(delivery: Delivery, error: Exception) -> Exception:
    return Undeliverable(error) if delivery.tried_for > RETRIES_LAST else error


def _calls(busy: Collection[int]) -> Iterator[Message]:
    for delivery, told in _wanted(_due([Way.WEBHOOK, Way.SLACK, Way.TEAMS], busy)[:BATCH]):
        yield _message([delivery], _prepare, delivery, told)


def _files(busy: Collection[int]) -> Iterator[Message]:
    for delivery, told in _wanted(_due([Way.FOLDER], busy)[:BATCH]):
        if folder.is_ready(delivery, told.card.story):
            yield _message([delivery], _prepare, delivery, told)
        else:
            Delivery.objects.filter(pk=delivery.pk).update(due=timezone.now() + LOOKS_APART)


def _alerts(pool: mail.ConnectionPool, busy: Collection[int]) -> Iterator[Message]:
    for delivery, told in _wanted(_due([Way.MAIL], busy).exclude(alert=None)[:BATCH]):
        yield _message([delivery], _prepare_mail, pool, delivery, [told])


def _invitations(pool: mail.ConnectionPool, busy: Collection[int]) -> Iterator[Message]:
    for delivery in _due([Way.MAIL], busy).filter(alert=None)[:BATCH]:
        if delivery.target.consent == Destination.Consent.ASKED:
            yield _message([delivery], _prepare_mail, pool, delivery, [])
        else:
            delivery.settle(Undeliverable(UNWANTED))


def _digests(pool: mail.ConnectionPool, busy: Collection[int]) -> Iterator[Message]:
    due = _due([Way.DIGEST], busy)
    for user, destination in due.order_by().values_list("alert__user", "destination").distinct()[: BATCH // 10]:
        theirs = due.filter(destination=destination) if destination else due.filter(alert__user=user)
        if found := list(_wanted(theirs.order_by("id")[:IN_A_DIGEST])):
            deliveries, told = zip(*found, strict=True)
            yield _message(deliveries, _prepare_mail, pool, deliveries[0], told)


def _prepare(delivery: Delivery, told: AlertCard | None) -> Callable[[], None]:
    """A chat room's pace or a clip's cutting may have kept it waiting since its batch was read."""
    if told and not Delivery.objects.filter(pk=delivery.pk).exists():
        raise Undeliverable(UNWANTED)
    try:
        with delivery.target.localised():
            send = PREPARE[delivery.way](delivery, told)
    except FAILURES as error:
        raise _or_given_up(delivery, error) from None
    if told and Story.objects.filter(pk=told.card.story.pk, withdrawn=True).exists():
        raise Undeliverable(WITHDRAWN)

    def attempt() -> None:
        try:
            send()
        except FAILURES as error:
            raise _or_given_up(delivery, error) from None

    return attempt


def _prepare_mail(pool: mail.ConnectionPool, delivery: Delivery, alerts: Sequence[AlertCard]) -> Callable[[], None]:
    with delivery.target.localised():
        return pool.sending(mailbox.compose(delivery, alerts), delivery)
