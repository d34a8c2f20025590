"""That someone was told of an instant on a channel, where they are told, and the messages that tell them."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from appliance.service.accounts.models import Recipient, User, new_key
from appliance.service.archive.models import Channel
from appliance.service.archive.scope import Scoped
from appliance.service.outbox import Outgoing
from appliance.service.profiles.models import Profile
from appliance.service.search.mentions import Mention
from appliance.service.setup import host

# Why a message did not go, where nothing is wrong with its address.
UNWANTED, WITHDRAWN, UNDECIDED = "no longer wanted", "withdrawn, or not a story", "the story is not in the archive"


class Reader(NamedTuple):
    """Who is told of a story once: a person, whatever profiles match, or else one profile's destinations."""

    user: int | None
    profile: int | None = None


class Alert(models.Model):
    class Review(models.TextChoices):
        HELD = "held", _("Waiting for review")
        SENT = "sent", _("Sent")
        DROPPED = "dropped", _("Dropped")

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="alerts")
    profile = models.ForeignKey(Profile, models.CASCADE, null=True, related_name="+")  # in place of a user
    channel = models.ForeignKey(Channel, models.CASCADE, db_index=False)
    instant = models.BigIntegerField()  # the first matching word, or the middle of the story if no word matched
    heard = models.BigIntegerField()  # when it could first be known: the word, or the end of the story
    profiles = models.JSONField()  # [id, name] of each that matched
    hits = models.JSONField(default=list)  # see `mentions`
    news = models.JSONField(default=list, db_default=[])  # of an update: the start and end of each stretch that is new
    relevant = models.BooleanField(default=True, db_default=True)  # until its reader says otherwise
    review = models.CharField(max_length=8, choices=Review, blank=True, default="", db_default="")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    objects = Scoped["Alert"]()
    channel_id: int
    user_id: int | None
    profile_id: int | None

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["channel", "instant", "user"], name="told_once"),
            models.UniqueConstraint(
                fields=["channel", "instant", "profile"], condition=models.Q(user=None), name="passed_on_once"
            ),
        ]

    @property
    def mentions(self) -> list[Mention]:
        """The first release stored only the instant of each word."""
        return [Mention(hit, hit + 1) if isinstance(hit, int) else Mention(*hit) for hit in self.hits]


class Destination(models.Model, Recipient):
    """Where a profile's alerts go, besides to its owner or team."""

    KEY_PREFIX = "d"

    class Kind(models.TextChoices):
        MAIL = "mail", _("Email")
        SLACK = "slack", "Slack"
        TEAMS = "teams", "Teams"
        WEBHOOK = "webhook", "Webhook"
        FOLDER = "folder", _("Folder")

    class Schedule(models.TextChoices):
        AT_ONCE = "immediate", _("At once")
        HOURLY = "hourly", _("Hourly")
        DAILY = "daily", _("Daily")
        WEEKLY = "weekly", _("Weekly, on Monday")

    class Consent(models.TextChoices):
        """Only mail asks for it."""

        ASKED = "asked", _("Not confirmed yet")
        GIVEN = "given", _("Confirmed")
        WITHDRAWN = "withdrawn", _("Unsubscribed")

    profile = models.ForeignKey(Profile, models.CASCADE, related_name="destinations")
    kind = models.CharField(max_length=8, choices=Kind)
    address = models.TextField()
    secret = models.CharField(max_length=64, default=new_key, unique=True)  # signs calls; opens a recipient's pages
    consent = models.CharField(max_length=16, choices=Consent, default=Consent.GIVEN)
    schedule = models.CharField(max_length=16, choices=Schedule, default=Schedule.AT_ONCE)
    hour = models.PositiveSmallIntegerField(default=8)
    language = models.CharField(max_length=8, blank=True)
    zone = models.CharField(max_length=64, blank=True)
    created = models.DateTimeField(default=timezone.now)

    profile_id: int
    last_error: str | None  # these three come from `with_outcomes`
    last_sent: datetime | None
    waiting: int

    class Meta:
        ordering = ["id"]

    @classmethod
    def with_outcomes(cls) -> models.QuerySet[Self]:
        own = Delivery.objects.filter(destination=models.OuterRef("pk"))
        tried = own.filter(attempts__gt=0).exclude(error__in=[UNWANTED, WITHDRAWN, UNDECIDED])
        seen = models.Q(deliveries__alert=None) | models.Q(deliveries__alert__channel__in=Channel.objects.all())
        return cls.objects.order_by("id").annotate(
            last_error=models.Subquery(tried.order_by("-id").values("error")[:1]),
            last_sent=models.Subquery(own.exclude(sent=None).order_by("-sent").values("sent")[:1]),
            waiting=models.Count("deliveries", filter=models.Q(deliveries__due__isnull=False) & seen),
        )

    @property
    def failure(self) -> str:
        """Our own reasons are translated. The other side's are as it gave them."""
        return gettext(self.last_error) if self.last_error else ""

    @property
    def label(self) -> str:
        """Whoever has a webhook's address can post to it, so only its host and its last characters are shown."""
        if self.kind in (self.Kind.MAIL, self.Kind.FOLDER):
            return self.address
        parts = urlsplit(self.address)
        return f"{parts.hostname}/…{self.address[-4:] if len(parts.path + parts.query) > 20 else ''}"

    @property
    def sender(self) -> str:
        return self.profile.team.name if self.profile.team else self.profile.user.email

    @property
    def is_barred(self) -> bool:
        """Only a team mails people outside the house."""
        if self.kind != self.Kind.MAIL or self.profile.team_id:
            return False
        domains = [*host().access.domains, self.profile.user.email.rpartition("@")[2]]
        return self.address.rpartition("@")[2] not in {domain.lower().lstrip("@") for domain in domains}

    @property
    def is_active(self) -> bool:
        return self.consent == self.Consent.GIVEN and not self.is_barred and self.profile.is_kept

    @property
    def alerts(self) -> models.QuerySet[Alert]:
        return Alert.objects.filter(profile=self.profile_id)

    def channel_names(self) -> frozenset[str] | None:
        return self.profile.channel_names()

    @property
    def way(self) -> str:
        return self.kind if self.schedule == self.Schedule.AT_ONCE else Delivery.Way.DIGEST

    def next_due(self, now: datetime) -> datetime:
        """When an alert of this moment goes."""
        if self.schedule == self.Schedule.AT_ONCE:
            return now
        local = now.astimezone(self.tzinfo).replace(minute=0, second=0, microsecond=0)
        if self.schedule == self.Schedule.HOURLY:
            return local.astimezone(UTC) + timedelta(hours=1)
        days = 7 if self.schedule == self.Schedule.WEEKLY else 1
        first = local.replace(hour=self.hour, fold=0) - timedelta(days=local.weekday() % days)
        return first if first.astimezone(UTC) > now else first + timedelta(days=days)


class Delivery(Outgoing):
    class Way(models.TextChoices):
        MAIL = "mail"
        DIGEST = "digest"
        WEBHOOK = "webhook"
        SLACK = "slack"
        TEAMS = "teams"
        FOLDER = "folder"

    BY_MAIL = (Way.MAIL, Way.DIGEST)

    alert = models.ForeignKey(Alert, models.CASCADE, null=True, related_name="deliveries")  # none in a test
    destination = models.ForeignKey(Destination, models.CASCADE, null=True, related_name="deliveries")
    way = models.CharField(max_length=8, choices=Way)

    @classmethod
    def bounces(cls) -> models.QuerySet["Delivery"]:
        """The mail to users that its server refused for good, where none has reached that reader since."""
        mail = cls.objects.filter(way__in=cls.BY_MAIL, destination=None)
        later = mail.filter(alert__user=models.OuterRef("alert__user"), sent__gt=models.OuterRef("created"))
        return mail.filter(~models.Exists(later), due=None, error__startswith="5").order_by("id")

    @property
    def target(self) -> Destination:
        """A user's own mailbox and webhook, which their account holds, are destinations of all their profiles."""
        if self.destination:
            return self.destination
        user: User = self.alert.user  # type: ignore[union-attr]
        address = user.webhook if self.way == self.Way.WEBHOOK else user.email
        return Destination(address=address, secret=user.webhook_secret, language=user.language, zone=user.zone)
