"""Emptying the outbox. One process at a time does so, under a lock that dies with it."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import filelock
from django.core.mail import EmailMessage
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, ngettext

from appliance.service import mail
from appliance.service.accounts import links, notices
from appliance.service.accounts.models import User
from appliance.service.alerts import content, webhooks
from appliance.service.alerts.content import AlertCard
from appliance.service.alerts.models import Delivery
from appliance.service.outbox import Undeliverable
from appliance.service.setup import host

BATCH = 200
IN_A_DIGEST = 100
CALLERS = 16
PATIENCE = timedelta(days=3)  # with a webhook that fails, or a story that is being processed again


def send_mail() -> int:
    """Send a batch of what is due. Returns how many messages were tried."""
    with filelock.FileLock(host().data / ".mail.lock"):
        letters = [*notices.letters(BATCH), *_alerts(), *_digests()]
        mail.post(letters)
    return len(letters)


def call_webhooks() -> int:
    """Receivers are called side by side, so that a slow one delays only itself and, by one timeout, the next batch."""
    with filelock.FileLock(host().data / ".webhooks.lock"):
        calls = defaultdict(list)
        for delivery, told in _wanted(_due(Delivery.Way.WEBHOOK)[:BATCH]):
            with delivery.alert.user.localised():
                calls[delivery.alert.user].append((delivery, told.describe()))
        with ThreadPoolExecutor(CALLERS) as pool:
            results = pool.map(lambda user: webhooks.call_each(user, [body for _, body in calls[user]]), calls)
            for user, errors in zip(calls, results, strict=True):
                for (delivery, _), error in zip(calls[user], errors, strict=False):
                    delivery.settle(error and _or_given_up(delivery, error))
    return sum(map(len, calls.values()))


def _due(way: str) -> QuerySet[Delivery]:
    return Delivery.objects.filter(way=way, due__lte=timezone.now()).select_related("alert__user").order_by("due", "id")


def _wanted(due: QuerySet[Delivery]) -> Iterator[tuple[Delivery, AlertCard]]:
    """Settles those that should no longer go."""
    deliveries = list(due)
    told = content.gather([delivery.alert for delivery in deliveries])
    for delivery in deliveries:
        alert, user = delivery.alert, delivery.alert.user
        if not (user.is_active and (user.webhook if delivery.way == Delivery.Way.WEBHOOK else user.wants_mail)):
            delivery.settle(Undeliverable("no longer wanted"))
        elif alert.pk in told:
            yield delivery, told[alert.pk]
        elif content.is_undecided(alert):
            delivery.settle(_or_given_up(delivery, LookupError("the story is not in the archive")))
        else:
            delivery.settle(Undeliverable("withdrawn, or not a story"))


def _or_given_up(delivery: Delivery, error: Exception) -> Exception:
    return Undeliverable(error) if timezone.now() - delivery.created > PATIENCE else error


def _alerts() -> Iterator[mail.Letter]:
    for delivery, told in _wanted(_due(Delivery.Way.MAIL)[:BATCH]):
        yield [delivery], functools.partial(_write, delivery, [told])


def _digests() -> Iterator[mail.Letter]:
    due = _due(Delivery.Way.DIGEST)
    for user in due.order_by().values_list("alert__user", flat=True).distinct()[: BATCH // 10]:
        if found := list(_wanted(due.filter(alert__user=user)[:IN_A_DIGEST])):
            deliveries = [delivery for delivery, _ in found]
            yield deliveries, functools.partial(_write, deliveries[0], [told for _, told in found])


def _write(delivery: Delivery, alerts: list[AlertCard]) -> EmailMessage:
    user: User = delivery.alert.user
    site = host().web.address
    unsubscribe = site + links.to_unsubscribe(user)
    with user.localised():
        story = alerts[0].card.story
        if delivery.way == Delivery.Way.DIGEST:
            subject = ngettext("Your digest: %(count)d story", "Your digest: %(count)d stories", len(alerts))
            subject %= {"count": len(alerts)}
        elif story.kind == story.Kind.OPEN:
            words = ", ".join(alerts[0].card.matched) or story.title
            subject = gettext("On air now on %(channel)s: %(words)s") % {"channel": story.channel, "words": words}
        else:
            subject = f"{story.channel}: {story.title}"
        context = {"alerts": alerts, "unsubscribe": unsubscribe, "profiles": site + reverse("profiles")}
        headers = {"List-Unsubscribe": f"<{unsubscribe}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
        return mail.compose(delivery, user.email, subject, "alerts/mail/alerts", context, headers)
