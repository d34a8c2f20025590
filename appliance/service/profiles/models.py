"""A profile as its owner wrote it, and as the query that it compiles to."""

from collections.abc import Collection
from typing import Any, Self

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from appliance import wire
from appliance.service import bulk
from appliance.service.accounts.models import Shared, Team, User
from appliance.service.archive.models import Story
from appliance.service.directory.models import key_of
from appliance.service.events import ranking
from appliance.service.profiles import compiler
from appliance.service.search.query import Query
from appliance.service.search.syntax import BadQuery

MOST_PROFILES = 100


class Profile(Shared):
    class Join(models.TextChoices):
        ANY = "any", _("any of them")
        ALL = "all", _("all of them")

    class Delivery(models.TextChoices):
        AT_ONCE = "immediate", _("At once")
        DIGEST = "digest", _("In a daily digest")
        NONE = "none", _("No email")

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="profiles")
    name = models.CharField(max_length=100)  # empty if it follows an event and was given none
    topics = models.JSONField(default=list)
    topics_join = models.CharField(max_length=3, choices=Join, default=Join.ANY)
    names = models.JSONField(default=list)
    places = models.JSONField(default=list)
    text = models.TextField(blank=True)
    join = models.CharField(max_length=3, choices=Join, default=Join.ALL)  # of topics, names, places and text
    exclude = models.TextField(blank=True)
    only_sure = models.BooleanField(default=False, db_default=False)  # it leaves out possible mentions
    channels = models.JSONField(default=list)
    event = models.BigIntegerField(null=True)
    delivery = models.CharField(max_length=16, choices=Delivery, default=Delivery.AT_ONCE)
    paused = models.BooleanField(default=False)
    review = models.BooleanField(default=False, db_default=False)  # its destinations get only what someone sends on
    created = models.DateTimeField(default=timezone.now)
    compiled = models.BinaryField()  # empty after an upgrade, until it is compiled again
    cues = models.TextField(default="", db_default="")  # those of its keys, with spaces between them

    class Meta:
        ordering = ["id"]

    def save(self, **options: Any) -> None:
        query = compiler.query_of(self)
        cues = compiler.cues(query)
        self.compiled, self.cues = wire.pack(query), " ".join(cues)
        with transaction.atomic():
            super().save(**options)
            Key.objects.filter(profile=self).delete()
            bulk.insert(Key, [{"term": cue} for cue in cues], profile=self.pk)

    @classmethod
    def in_force(cls) -> models.QuerySet["Profile"]:
        """A team's outlasts its owner's suspension."""
        return cls.objects.filter(models.Q(user__is_active=True) | models.Q(team__isnull=False), paused=False)

    @classmethod
    def unshare(cls, rows: models.QuerySet[Self], team: Team) -> None:
        """They keep to its channels. Their owners may see more than their destinations were meant to hear of."""
        for profile in rows if team.limited else ():
            kept = [name for name in profile.channels or team.channels if team.may_see(name)]
            profile.channels, profile.paused = kept or profile.channels, profile.paused or not kept
            profile.save()
        super().unshare(rows, team)

    @classmethod
    def compile_again(cls, names: Collection[str]) -> None:
        """Those that may hold one of these keys of the directory."""
        rows = cls.objects.values_list("id", "names", "text", "exclude") if names else ()
        for id, listed, text, exclude in list(rows):
            written = key_of(" ".join([*listed, text, exclude]))
            if any(name in written for name in names):
                cls._compile(id)

    @classmethod
    def compile_new(cls) -> None:
        for id in list(cls.objects.filter(compiled=b"").values_list("id", flat=True)):
            cls._compile(id)

    @classmethod
    @transaction.atomic
    def _compile(cls, id: int) -> None:
        for profile in cls.objects.select_for_update().filter(pk=id):
            try:
                profile.save()
            except BadQuery:  # it was written when NEAR and * meant nothing
                profile.text, profile.exclude = compiler.mended(profile.text), compiler.mended(profile.exclude)
                profile.save()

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
        return cls.objects.create(user=user, event=story.event)

    @property
    def title(self) -> str:
        """An event's is looked up each time, so that it is of no story that is withdrawn or on another channel."""
        opening = ranking.opening(self.event, self.channel_names()) if self.event and not self.name else None
        return self.name or (opening and opening.title[:100]) or gettext("An event that you follow")

    @property
    def query(self) -> Query:
        return compiler.unpack(self.compiled)


class Key(models.Model):
    """A story can match a profile only if it has one of the profile's cues."""

    profile = models.ForeignKey(Profile, models.CASCADE)
    term = models.CharField(max_length=100)

    class Meta:
        indexes = [models.Index(fields=["term", "profile"], name="profiles_by_term")]
