"""Mail: an alert, a digest, or to a profile's recipient, the request to confirm."""

from collections.abc import Sequence

from django.core.mail import EmailMessage
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from appliance.service import mail
from appliance.service.accounts import links
from appliance.service.alerts.content import AlertCard
from appliance.service.alerts.models import Delivery, Destination
from appliance.service.setup import host


def compose(delivery: Delivery, alerts: Sequence[AlertCard]) -> EmailMessage:
    site, target = host().web.address, delivery.target
    user = delivery.alert.user if delivery.alert else None
    unsubscribe = site + (links.to_unsubscribe(user) if user else reverse("recipient-leave", args=[target.secret]))
    headers = {"List-Unsubscribe": f"<{unsubscribe}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
    if not alerts:
        subject, notice = _greeting(target)
        return mail.compose(delivery, target.address, subject, "accounts/mail/notice", {"notice": notice}, headers)
    subject = _digest_subject(len(alerts), delivery) if delivery.way == Delivery.Way.DIGEST else alerts[0].subject
    origin = {"profiles": site + reverse("profiles")} if user else {"reason": _reason(target)}
    context = {"alerts": alerts, "unsubscribe": unsubscribe, **origin}
    return mail.compose(delivery, target.address, subject, "alerts/mail/alerts", context, headers)


def _digest_subject(count: int, delivery: Delivery) -> str:
    """An address gets a digest from each profile that it is a destination of."""
    subject = ngettext("Your digest: %(count)d story", "Your digest: %(count)d stories", count) % {"count": count}
    return f"[{delivery.destination.profile.title}] {subject}" if delivery.destination else subject


def _reason(target: Destination) -> str:
    text = _("You agreed to get the news that matches “%(profile)s” from %(sender)s.")
    return text % {"sender": target.sender, "profile": target.profile.title}


def _greeting(target: Destination) -> tuple[str, dict[str, str]]:
    if target.consent == Destination.Consent.GIVEN:
        return _("This is a test"), {"text": f"{_('Alerts will arrive here.')} {_reason(target)}"}
    text = _("%(sender)s would like to mail you the news that matches “%(profile)s”. You get none unless you confirm.")
    return _("Do you want these alerts?"), {
        "text": text % {"sender": target.sender, "profile": target.profile.title},
        "action": _("See and confirm"),
        "link": host().web.address + reverse("recipient-confirm", args=[target.secret]),
    }
