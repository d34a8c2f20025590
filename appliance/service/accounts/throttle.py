"""How often something may be tried. The count is in the database, so a restart does not clear it."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from appliance.service.accounts.models import Attempt, User

KNOWN_BROWSER = "known"  # a cookie
KNOWN_FOR = timedelta(days=365)


@dataclass(frozen=True)
class Limit:
    name: str
    times: int
    minutes: int

    def allows(self, who: object) -> bool:
        """Counts this attempt first, so that attempts made at the same moment cannot all slip through."""
        now = timezone.now()
        attempt = Attempt.objects.create(key=self._key(who), expires=now + timedelta(minutes=self.minutes))
        allowed = Attempt.objects.filter(key=attempt.key, expires__gt=now).count() <= self.times
        if not allowed:
            attempt.delete()
        return allowed

    def forgive(self, who: object) -> None:
        """Take back the latest attempt, which turned out to be honest."""
        if attempt := Attempt.objects.filter(key=self._key(who)).order_by("id").last():
            attempt.delete()

    def _key(self, who: object) -> str:
        return hashlib.sha256(f"{self.name}:{who}".encode(errors="replace")).hexdigest()


def remember_browser(response: HttpResponse, user: User) -> HttpResponse:
    """At a sign-in. Such browsers have attempts of their own, so a stranger's guesses cannot lock the owner out."""
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(KNOWN_BROWSER, _proof(user), KNOWN_FOR, secure=secure, httponly=True, samesite="Strict")
    return response


def guesser(request: HttpRequest | None, email: str) -> str:
    """Whose attempts a password for this address counts against. A new password starts a new count."""
    user = User.objects.filter(email=email).first()
    shown = request.COOKIES.get(KNOWN_BROWSER, "") if request else ""
    return f"{_proof(user)} {constant_time_compare(shown, _proof(user))}" if user else email


def _proof(user: User) -> str:
    """It lasts as long as the password."""
    return signing.Signer(salt=KNOWN_BROWSER).signature(f"{user.email} {user.password}")


PASSWORDS_AN_ACCOUNT = Limit("password", 10, minutes=15)
PASSWORDS_A_CLIENT = Limit("password from", 50, minutes=15)
MAILS_AN_ADDRESS = Limit("mail", 3, minutes=60)
MAILS_A_CLIENT = Limit("mail from", 60, minutes=60)
PROVIDER_VISITS = Limit("provider from", 300, minutes=5)
SPOKEN_QUERIES = Limit("spoken", 20, minutes=5)
