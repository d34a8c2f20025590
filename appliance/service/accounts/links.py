"""Signed links. Each is good for one purpose, and opening one changes nothing."""

from datetime import timedelta
from string import digits

from django.apps import apps
from django.contrib.auth.tokens import PasswordResetTokenGenerator, default_token_generator
from django.core import signing
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from appliance.service.accounts.models import Recipient, User
from appliance.service.setup import host


class SignInTokens(PasswordResetTokenGenerator):
    """Like Django's, they last a day and end at the next sign-in."""

    key_salt = "sign-in"


def to_choose_password(user: User) -> str:
    return reverse("choose-password", args=[_encoded(user), default_token_generator.make_token(user)])


def to_sign_in(user: User) -> str:
    return reverse("sign-in-link", args=[user.pk, SignInTokens().make_token(user)])


def to_unsubscribe(user: User) -> str:
    """This one never expires: it opens nothing, and old mail must go on offering a way out."""
    return reverse("unsubscribe", args=[signing.Signer(salt="unsubscribe", sep=".").sign(str(user.pk))])


def unsubscriber(key: str) -> User | None:
    try:
        return User.objects.filter(pk=signing.Signer(salt="unsubscribe", sep=".").unsign(key)).first()
    except signing.BadSignature:
        return None


def alert_key(alert: int) -> str:
    """It lets whoever has the mail say whether that one alert was relevant, and shows nothing."""
    return signing.Signer(salt="alert", sep=".").sign(str(alert))


def alert_of(key: str) -> int | None:
    try:
        return int(signing.Signer(salt="alert", sep=".").unsign(key))
    except signing.BadSignature:
        return None


def story_key(recipient: Recipient, channel: str, instant: int) -> str:
    signer = signing.TimestampSigner(salt=f"story:{channel}", sep=".")
    return signer.sign(f"{recipient.KEY_PREFIX}{recipient.pk}.{instant}")


def story_holder(key: str, channel: str) -> tuple[Recipient, int] | None:
    """Who was given a key to the story at which instant, while the key lasts and they are active."""
    try:
        signer = signing.TimestampSigner(salt=f"story:{channel}", sep=".")
        holder, instant = signer.unsign(key, max_age=timedelta(days=host().access.link_days)).split(".")
    except signing.BadSignature:
        return None
    prefix = holder.rstrip(digits)
    (kind,) = (model for model in apps.get_models() if issubclass(model, Recipient) and prefix == model.KEY_PREFIX)
    recipient = kind._default_manager.filter(pk=holder.removeprefix(prefix)).first()
    return (recipient, int(instant)) if recipient and recipient.is_active else None


def _encoded(user: User) -> str:
    return urlsafe_base64_encode(str(user.pk).encode())
