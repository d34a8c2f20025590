"""Alerts that a profile holds back from its destinations, until someone sends or drops each."""

from django.db import transaction
from django.db.models import QuerySet

from appliance.service.accounts.models import User
from appliance.service.alerts import content, triggers
from appliance.service.alerts.content import AlertCard
from appliance.service.alerts.models import Alert
from appliance.service.profiles.models import Profile
from appliance.service.search.results import PAGE

LATEST_VERDICTS = 10


def held(user: User) -> QuerySet[Alert]:
    return _theirs(user).filter(review=Alert.Review.HELD)


def queue(user: User, cursor: int | None) -> tuple[list[AlertCard], int | None]:
    """A page of them, oldest first, and the cursor of the next."""
    rows = list(held(user).filter(id__gt=cursor or 0).order_by("id")[: PAGE + 1])
    cards = content.gather(rows[:PAGE])
    gone = [alert.pk for alert in rows[:PAGE] if alert.pk not in cards and not content.is_undecided(alert)]
    held(user).filter(pk__in=gone).update(review=Alert.Review.DROPPED)  # withdrawn, or not a story after all
    return list(cards.values()), rows[PAGE - 1].pk if len(rows) > PAGE else None


def decided(user: User) -> list[AlertCard]:
    rows = _theirs(user).exclude(reviewer=None).order_by("-id")[:LATEST_VERDICTS]
    return list(content.gather(list(rows)).values())


@transaction.atomic
def decide(user: User, id: int, send: bool) -> bool:
    """False if it does not wait for them. Of two people who decide at once, only the first counts."""
    verdict = Alert.Review.SENT if send else Alert.Review.DROPPED
    if not held(user).filter(pk=id).update(review=verdict, reviewer=user):
        return False
    if send:
        triggers.pass_on(Alert.objects.filter(pk=id))
    return True


def _theirs(user: User) -> QuerySet[Alert]:
    return Alert.objects.filter(profile__in=Profile.of(user).order_by().values("pk"))
