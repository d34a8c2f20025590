"""Mail about an account, or to the operators."""

import functools
from collections.abc import Iterator

from django.core.mail import EmailMessage
from django.utils import timezone

from appliance.service import mail
from appliance.service.accounts.models import Notice, Role, User
from appliance.service.setup import host


def tell(user: User, subject: object, text: object, action: object = "", path: str = "") -> None:
    """Lazy translations come out in the reader's language."""
    with user.localised():
        link = host().web.address + path if path else ""
        Notice.objects.create(user=user, subject=str(subject)[:300], text=str(text), action=str(action), link=link)


def tell_operators(subject: object, text: object, action: object = "", path: str = "") -> None:
    for operator in User.objects.filter(role=Role.OPERATOR, is_active=True):
        tell(operator, subject, text, action, path)


def letters(limit: int) -> Iterator[mail.Letter]:
    for notice in Notice.objects.filter(due__lte=timezone.now()).select_related("user").order_by("due")[:limit]:
        yield [notice], functools.partial(_write, notice)


def _write(notice: Notice) -> EmailMessage:
    with notice.user.localised():
        return mail.compose(notice, notice.user.email, notice.subject, "accounts/mail/notice", {"notice": notice})
