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
    if delivery.way == Delivery.Way.DIGEST:
        subject = ngettext("Your digest: %(count)d story", "Your digest: %(count)d stories", len(alerts))
        subject %= {"count": len(alerts)}
    else:
        subject = alerts[0].subject
    context = {"alerts": alerts, "unsubscribe": unsubscribe, "profiles": user and site + reverse("profiles")}
    return mail.compose(delivery, target.address, subject, "alerts/mail/alerts", context, headers)


def _greeting(target: Destination) -> tuple[str, dict[str, str]]:
    if target.consent == Destination.Consent.GIVEN:
        return _("This is a test"), {"text": _("Alerts will arrive here.")}
    text = _("%(sender)s would like to mail you the news that matches “%(profile)s”. You get none unless you confirm.")
    return _("Do you want these alerts?"), {
        "text": text % {"sender": target.sender, "profile": target.profile.title},
        "action": _("See and confirm"),
        "link": host().web.address + reverse("recipient-confirm", args=[target.secret]),
    }
