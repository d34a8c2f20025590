"""That someone was told of an instant on a channel, and the messages that tell them."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from appliance.service.archive.models import Channel
from appliance.service.archive.scope import Scoped
from appliance.service.outbox import Outgoing
from appliance.service.search.mentions import Mention


class Alert(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="alerts")
    channel = models.ForeignKey(Channel, models.CASCADE, db_index=False)
    instant = models.BigIntegerField()  # the first matching word, or the middle of the story if no word matched
    heard = models.BigIntegerField()  # when it could first be known: the word, or the end of the story
    profiles = models.JSONField()  # [id, name] of each that matched
    hits = models.JSONField(default=list)  # see `mentions`
    news = models.JSONField(default=list, db_default=[])  # of an update: the start and end of each stretch that is new
    relevant = models.BooleanField(default=True, db_default=True)  # until its reader says otherwise
    created = models.DateTimeField(default=timezone.now)

    objects = Scoped["Alert"]()
    channel_id: int
    user_id: int

    class Meta:
        constraints = [models.UniqueConstraint(fields=["channel", "instant", "user"], name="told_once")]

    @property
    def mentions(self) -> list[Mention]:
        """The first release stored only the instant of each word."""
        return [Mention(hit, hit + 1) if isinstance(hit, int) else Mention(*hit) for hit in self.hits]


class Delivery(Outgoing):
    class Way(models.TextChoices):
        MAIL = "mail"
        DIGEST = "digest"
        WEBHOOK = "webhook"

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries")
    way = models.CharField(max_length=8, choices=Way)

    @classmethod
    def bounces(cls) -> models.QuerySet["Delivery"]:
        """The mail that its server refused for good, where none has reached that reader since."""
        mail = cls.objects.exclude(way=cls.Way.WEBHOOK)
        later = mail.filter(alert__user=models.OuterRef("alert__user"), sent__gt=models.OuterRef("created"))
        return mail.filter(~models.Exists(later), due=None, error__startswith="5").order_by("id")
