"""Accounts, their teams and API tokens, their recent attempts, and the mail that waits for them."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo

from django.apps import apps
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.sessions.models import Session
from django.db import models, transaction
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy as _

from appliance.service.outbox import Outgoing
from appliance.service.setup import host


def new_key() -> str:
    return secrets.token_urlsafe(24)


class Role(models.TextChoices):
    """Each role can do all that those before it can."""

    SUBSCRIBER = "subscriber", _("Subscriber")
    EDITOR = "editor", _("Editor")
    OPERATOR = "operator", _("Operator")


class Viewer:
    """Whoever or whatever may be limited to some channels."""

    def channel_names(self) -> frozenset[str] | None:
        """Those that it may see, or None for all."""
        raise NotImplementedError

    def may_see(self, channel: str) -> bool:
        names = self.channel_names()
        return names is None or channel in names


class Recipient(Viewer):
    """Whoever is sent alerts: a user, or a profile's destination. Their links work while they are active."""

    KEY_PREFIX: ClassVar[str] = ""  # tells its kind in a link

    pk: Any
    language: Any
    zone: Any
    is_active: Any
    alerts: Any

    @property
    def tzinfo(self) -> ZoneInfo:
        return ZoneInfo(self.zone) if self.zone else host().web.zone

    @contextmanager
    def localised(self) -> Iterator[None]:
        """Texts and times come out in their language and zone."""
        with translation.override(self.language or host().web.language), timezone.override(self.tzinfo):
            yield


class Users(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())

    def add(self, email: str, role: str = Role.SUBSCRIBER, **fields: object) -> "User":
        """An account that is ready for use, and has no password until its owner sets one."""
        user = self.model(email=email.strip().lower(), role=role, verified=True, is_active=True, **fields)
        user.set_unusable_password()
        user.save()
        return user


class User(AbstractBaseUser, Recipient):
    email = models.EmailField(_("Email address"), unique=True)
    role = models.CharField(max_length=16, choices=Role, default=Role.SUBSCRIBER)
    verified = models.BooleanField(default=False)
    is_active = models.BooleanField(default=False)  # verified, approved and not suspended
    suspended = models.BooleanField(default=False, db_default=False)
    joined = models.DateTimeField(default=timezone.now)
    language = models.CharField(_("Language"), max_length=8, blank=True)
    zone = models.CharField(_("Time zone"), max_length=64, blank=True)
    wants_mail = models.BooleanField(_("Send me alerts by email"), default=True)
    digest_hour = models.PositiveSmallIntegerField(_("Hour of the daily digest"), default=8)
    webhook = models.URLField(_("Webhook address"), max_length=500, blank=True)
    webhook_secret = models.CharField(max_length=64, default=new_key)
    feed_key = models.CharField(max_length=64, default=new_key, unique=True)
    confined = models.BooleanField(default=False, db_default=False)  # they left a limited team: no team, no channel

    teams: Any  # from Team.members
    objects = Users()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    def can(self, role: str) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def is_editor(self) -> bool:
        return self.can(Role.EDITOR)

    @property
    def is_operator(self) -> bool:
        return self.can(Role.OPERATOR)

    @property
    def is_last_operator(self) -> bool:
        others = User.objects.filter(role=Role.OPERATOR, is_active=True).exclude(pk=self.pk)
        return self.is_operator and not others.exists()

    @property
    def is_federated(self) -> bool:
        """They sign in through the provider, and in no other way: a password would outlast their groups."""
        provider, identity = host().access.openid, getattr(self, "identity", None)
        return bool(provider and identity and identity.issuer == provider.issuer)

    @property
    def could_return_unlimited(self) -> bool:
        """If they deleted their account, they could make a new one in no team, and nobody would be asked."""
        return self.channel_names() is not None and (self.is_federated or self.has_trusted_domain)

    @property
    def has_trusted_domain(self) -> bool:
        return self.email.rpartition("@")[2] in {domain.lower().lstrip("@") for domain in host().access.domains}

    @property
    def is_suspended(self) -> bool:
        """Version 0.1.0 kept no mark of it, but whoever has signed in was once approved."""
        return not self.is_active and (self.suspended or self.last_login is not None)

    def set_active(self, active: bool) -> None:
        """Approve or suspend. No session from before a suspension works after it."""
        if active != self.is_active:
            theirs = [s.pk for s in Session.objects.iterator() if s.get_decoded().get(SESSION_KEY) == str(self.pk)]
            Session.objects.filter(pk__in=theirs).delete()
        self.is_active, self.suspended = active, not active
        self.save(update_fields=["is_active", "suspended"])

    @transaction.atomic
    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        for team in self.teams.all():
            team.dismiss(self)
        return super().delete(*args, **options)

    def channel_names(self) -> frozenset[str] | None:
        """Those of all their teams. Leaving a limited team never shows them more."""
        if self.is_operator:
            return None
        limits = [team.channel_names() for team in self.teams.all()]
        if None in limits or not (limits or self.confined):
            return None
        return frozenset(name for limit in limits for name in limit or ())


class Identity(models.Model):
    """Who a user is to an OpenID provider. An address can change hands, and this cannot."""

    user = models.OneToOneField(User, models.CASCADE, related_name="identity")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_a_subject")]


class Team(models.Model, Viewer):
    """People who share profiles, reports and clips, and who may be limited to some channels."""

    name = models.CharField(_("Name"), max_length=100, unique=True)
    members = models.ManyToManyField(User, related_name="teams")  # they leave by `dismiss`
    limited = models.BooleanField(default=False)
    channels = models.JSONField(default=list)  # by name, if it is limited

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, name: str) -> Self | None:
        """In any letter case, which SQLite knows only for ASCII."""
        wanted = name.casefold().split()
        return next((team for team in cls.objects.all() if team.name.casefold().split() == wanted), None)

    def channel_names(self) -> frozenset[str] | None:
        return frozenset(self.channels) if self.limited else None

    @transaction.atomic
    def dismiss(self, user: User) -> None:
        """What they shared stays with the team, in another member's name. The last to leave keeps it."""
        self._confine(self.members.filter(pk=user.pk))
        self.members.remove(user)
        heir = self.members.order_by("-is_active", "id").first()
        for model in Shared.kinds():
            theirs = model._base_manager.filter(team=self, **{model.OWNER: user})
            if heir:
                theirs.update(**{model.OWNER: heir})
            else:
                model.unshare(theirs, self)

    @transaction.atomic
    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        """What it shared goes back to each owner."""
        self._confine(self.members.all())
        for model in Shared.kinds():
            model.unshare(model._base_manager.filter(team=self), self)
        return super().delete(*args, **options)

    def _confine(self, leaving: models.QuerySet[User]) -> None:
        if self.limited:
            leaving.update(confined=True)


class Shared(models.Model, Viewer):
    """What is its owner's alone, or else a team's: then every member may use, change and delete it."""

    OWNER: ClassVar[str] = "user"  # the name of the field that holds its owner

    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("Team"))

    team_id: int | None

    class Meta:
        abstract = True

    @staticmethod
    def kinds() -> list[type["Shared"]]:
        return [model for model in apps.get_models() if issubclass(model, Shared)]

    @classmethod
    def unshare(cls, rows: models.QuerySet[Self], team: Team) -> None:
        """They are left to their owners, by a team that is deleted or has no other member."""
        rows.update(team=None)

    @classmethod
    def of(cls, user: User) -> models.QuerySet[Self]:
        """Theirs, or one of their teams'."""
        own = models.Q(team=None, **{cls.OWNER: user})
        return cls._default_manager.filter(own | models.Q(team__in=user.teams.order_by().values("pk")))

    def hand_to(self, team: Team | None, by: User) -> None:
        """Whoever moves it becomes its owner, so that the owner is always one of its team. It is not saved."""
        if team != self.team:
            self.team = team
            setattr(self, self.OWNER, by)

    @property
    def is_kept(self) -> bool:
        """Whether it is in the hands of someone who is not suspended. A team's does not depend on any one member."""
        return getattr(self, self.OWNER).is_active or bool(self.team and self.team.members.filter(is_active=True))

    def belongs_to(self, user: User) -> bool:
        return user in self.team.members.all() if self.team else user == getattr(self, self.OWNER)

    def channel_names(self) -> frozenset[str] | None:
        """A team's has the team's limit, whatever else its owner may see."""
        return (self.team or getattr(self, self.OWNER)).channel_names()


class Token(models.Model):
    """Only its digest is kept, so a copy of the database opens nothing."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=8)
    created = models.DateTimeField(default=timezone.now)

    @classmethod
    def issue(cls, user: User) -> str:
        token = f"nw_{secrets.token_hex(24)}"
        cls.objects.create(user=user, digest=_digest(token), hint=token[:8])
        return token

    @staticmethod
    def owner(token: str) -> User | None:
        return User.objects.filter(tokens__digest=_digest(token), is_active=True).first()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Attempt(models.Model):
    """Something that may be done only so often."""

    key = models.CharField(max_length=64, db_index=True)
    expires = models.DateTimeField(db_index=True)


class Submission(models.Model):
    """A form that has been sent, so that sending it again does nothing."""

    key = models.CharField(max_length=64, primary_key=True)
    location = models.TextField(blank=True)  # where it led; empty while it is at work
    expires = models.DateTimeField(db_index=True)


class Notice(Outgoing):
    """Mail that is not an alert: a link to confirm an address, or a word to the operators."""

    user = models.ForeignKey(User, models.CASCADE)
    subject = models.CharField(max_length=300)
    text = models.TextField()
    action = models.CharField(max_length=100, blank=True)
    link = models.TextField(blank=True)
