"""A profile as its owner wrote it, and as the query that it compiles to."""

from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from appliance import wire
from appliance.service.accounts.models import User
from appliance.service.archive.models import Story
from appliance.service.profiles import compiler
from appliance.service.search.query import Query

MOST_PROFILES = 100


class Profile(models.Model):
    class Join(models.TextChoices):
        ANY = "any", _("any of them")
        ALL = "all", _("all of them")

    class Delivery(models.TextChoices):
        AT_ONCE = "immediate", _("At once")
        DIGEST = "digest", _("In a daily digest")
        NONE = "none", _("No email")

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="profiles")
    name = models.CharField(max_length=100)
    topics = models.JSONField(default=list)
    topics_join = models.CharField(max_length=3, choices=Join, default=Join.ANY)
    names = models.JSONField(default=list)
    places = models.JSONField(default=list)
    text = models.TextField(blank=True)
    join = models.CharField(max_length=3, choices=Join, default=Join.ALL)  # of topics, names, places and text
    exclude = models.TextField(blank=True)
    channels = models.JSONField(default=list)
    event = models.BigIntegerField(null=True)
    delivery = models.CharField(max_length=16, choices=Delivery, default=Delivery.AT_ONCE)
    paused = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)
    compiled = models.BinaryField()

    class Meta:
        ordering = ["id"]

    def save(self, **options: Any) -> None:
        query = compiler.query_of(self)
        self.compiled = wire.pack(query)
        with transaction.atomic():
            super().save(**options)
            Key.objects.filter(profile=self).delete()
            Key.objects.bulk_create(Key(profile=self, term=term) for term in compiler.keys(query))

    @classmethod
    def check_room(cls, user: User) -> None:
        if cls.objects.filter(user=user).count() >= MOST_PROFILES:
            raise ValidationError(_("You have 100 profiles, which is the most. Delete one first."))

    @classmethod
    def follow(cls, user: User, story: Story) -> "Profile":
        """Following a story's event is a profile, so it is paused, digested and counted like any other."""
        if known := cls.objects.filter(user=user, event=story.event).first():
            return known
        cls.check_room(user)
        return cls.objects.create(user=user, name=story.title[:100], event=story.event)

    @property
    def query(self) -> Query:
        return compiler.unpack(self.compiled)


class Key(models.Model):
    """A story can match a profile only if it has one of the profile's keys."""

    profile = models.ForeignKey(Profile, models.CASCADE)
    term = models.CharField(max_length=100)

    class Meta:
        indexes = [models.Index(fields=["term", "profile"], name="profiles_by_term")]
