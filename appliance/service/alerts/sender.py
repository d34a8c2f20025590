"""Emptying the outbox. One process at a time does so, under a lock that dies with it."""

import functools
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from datetime import timedelta

import filelock
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext, ngettext

from appliance.service import mail
from appliance.service.accounts import links, notices
from appliance.service.accounts.models import User
from appliance.service.alerts import content, webhooks
from appliance.service.alerts.content import AlertCard
from appliance.service.alerts.models import Delivery
from appliance.service.archive.permissions import may_see
from appliance.service.outbox import Message, Undeliverable, dispatch
from appliance.service.profiles.models import Profile
from appliance.service.setup import host

BATCH = 200
IN_A_DIGEST = 100
RETRIES_LAST = timedelta(days=3)  # with a webhook that fails, or a story that is being processed again


def send_mail() -> int:
    """Send a batch of what is due. Returns how many messages were tried."""
    with filelock.FileLock(host().data / ".mail.lock"), closing(mail.ConnectionPool()) as pool:
        return dispatch(
            lambda busy: [*notices.messages(pool, busy, BATCH), *_alerts(pool, busy), *_digests(pool, busy)]
        )


def call_webhooks() -> int:
    """Likewise."""
    with filelock.FileLock(host().data / ".webhooks.lock"):
        return dispatch(_calls)


def _due(way: str, busy: Collection[int]) -> QuerySet[Delivery]:
    return (
        Delivery.now_due().filter(way=way).exclude(alert__user__in=busy).select_related("alert__user", "alert__channel")
    )


def _wanted(due: QuerySet[Delivery]) -> Iterator[tuple[Delivery, AlertCard]]:
    """Settles those that should no longer go."""
    deliveries = list(due)
    told = content.gather([delivery.alert for delivery in deliveries])
    ids = {id for delivery in deliveries for id, _ in delivery.alert.profiles}
    rows = Profile.objects.filter(id__in=ids, paused=False).only("delivery", "user", "team")
    profiles = rows.select_related("user", "team").prefetch_related("user__teams", "team__members").in_bulk()
    for delivery in deliveries:
        alert = delivery.alert
        matched = [profiles[id] for id, _ in alert.profiles if id in profiles]
        wishes = {one.delivery for one in matched if one.belongs_to(alert.user) and may_see(one, alert.channel)}
        if not _is_wanted(delivery, wishes):
            delivery.settle(Undeliverable("no longer wanted"))
        elif alert.pk in told:
            yield delivery, told[alert.pk]
        elif content.is_undecided(alert):
            delivery.settle(_or_given_up(delivery, LookupError("the story is not in the archive")))
        else:
            delivery.settle(Undeliverable("withdrawn, or not a story"))


def _is_wanted(delivery: Delivery, wishes: set[str]) -> bool:
    """`wishes` are those of its profiles that have been neither paused, deleted nor cut off from it since."""
    user: User = delivery.alert.user
    if delivery.way == Delivery.Way.WEBHOOK:
        return bool(user.is_active and user.webhook and wishes)
    return bool(user.is_active and user.wants_mail and wishes - {Profile.Delivery.NONE})


def _or_given_up(delivery: Delivery, error: Exception) -> Exception:
    return Undeliverable(error) if delivery.tried_for > RETRIES_LAST else error


def _calls(busy: Collection[int]) -> Iterator[Message]:
    for delivery, told in _wanted(_due(Delivery.Way.WEBHOOK, busy)[:BATCH]):
        yield Message(delivery.alert.user_id, [delivery], functools.partial(_prepare_call, delivery, told))


def _alerts(pool: mail.ConnectionPool, busy: Collection[int]) -> Iterator[Message]:
    for delivery, told in _wanted(_due(Delivery.Way.MAIL, busy)[:BATCH]):
        yield Message(delivery.alert.user_id, [delivery], functools.partial(_prepare_mail, pool, delivery, [told]))


def _digests(pool: mail.ConnectionPool, busy: Collection[int]) -> Iterator[Message]:
    due = _due(Delivery.Way.DIGEST, busy)
    for user in due.order_by().values_list("alert__user", flat=True).distinct()[: BATCH // 10]:
        if found := list(_wanted(due.filter(alert__user=user).order_by("id")[:IN_A_DIGEST])):
            deliveries, told = zip(*found, strict=True)
            yield Message(user, deliveries, functools.partial(_prepare_mail, pool, deliveries[0], list(told)))


def _prepare_call(delivery: Delivery, told: AlertCard) -> Callable[[], None]:
    user: User = delivery.alert.user
    with user.localised():
        body = told.describe().model_dump_json().encode()

    def call() -> None:
        try:
            webhooks.call(user.webhook, user.webhook_secret, str(told.alert.pk), body)
        except webhooks.FAILURES as error:
            raise _or_given_up(delivery, error) from None

    return call


def _prepare_mail(pool: mail.ConnectionPool, delivery: Delivery, alerts: list[AlertCard]) -> Callable[[], None]:
    user: User = delivery.alert.user
    site = host().web.address
    unsubscribe = site + links.to_unsubscribe(user)
    with user.localised():
        story = alerts[0].card.story
        if delivery.way == Delivery.Way.DIGEST:
            subject = ngettext("Your digest: %(count)d story", "Your digest: %(count)d stories", len(alerts))
            subject %= {"count": len(alerts)}
        elif story.kind == story.Kind.OPEN:
            words = ", ".join(alerts[0].card.matched or alerts[0].card.guessed) or story.title
            subject = gettext("On air now on %(channel)s: %(words)s") % {"channel": story.channel, "words": words}
        else:
            subject = f"{story.channel}: {story.title}"
        if delivery.way != Delivery.Way.DIGEST and (alerts[0].alert.news or alerts[0].card.is_possible):
            subject = f"[{gettext('Update') if alerts[0].alert.news else gettext('Possible mention')}] {subject}"
        context = {"alerts": alerts, "unsubscribe": unsubscribe, "profiles": site + reverse("profiles")}
        headers = {"List-Unsubscribe": f"<{unsubscribe}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
        message = mail.compose(delivery, user.email, subject, "alerts/mail/alerts", context, headers)
    return pool.sending(message, delivery)
