"""Accounts, their API tokens, their recent attempts, and the mail that waits for them."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from zoneinfo import ZoneInfo

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.sessions.models import Session
from django.db import models
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy as _

from appliance.service.outbox import Outgoing
from appliance.service.setup import host


def new_key() -> str:
    return secrets.token_urlsafe(24)


def zone_of(name: str) -> ZoneInfo:
    return ZoneInfo(name) if name else host().web.zone


class Role(models.TextChoices):
    """Each role can do all that those before it can."""

    SUBSCRIBER = "subscriber", _("Subscriber")
    EDITOR = "editor", _("Editor")
    OPERATOR = "operator", _("Operator")


class Users(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())

    def add(self, email: str, role: str = Role.SUBSCRIBER, **fields: object) -> "User":
        """An account that is ready for use, and has no password until its owner sets one."""
        user = self.model(email=email.strip().lower(), role=role, verified=True, is_active=True, **fields)
        user.set_unusable_password()
        user.save()
        return user


class User(AbstractBaseUser):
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

    @property
    def tzinfo(self) -> ZoneInfo:
        return zone_of(self.zone)

    @contextmanager
    def localised(self) -> Iterator[None]:
        """Texts and times come out in this person's language and zone."""
        with translation.override(self.language or host().web.language), timezone.override(self.tzinfo):
            yield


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
