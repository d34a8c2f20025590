"""Mail about an account, or to the operators."""

import functools
from collections.abc import Callable, Collection, Iterator

from appliance.service import mail
from appliance.service.accounts.models import Notice, Role, User
from appliance.service.outbox import Message
from appliance.service.setup import host


def tell(user: User, subject: object, text: object, action: object = "", path: str = "") -> None:
    """Lazy translations come out in the reader's language."""
    with user.localised():
        link = host().web.address + path if path else ""
        Notice.objects.create(user=user, subject=str(subject)[:300], text=str(text), action=str(action), link=link)


def tell_operators(subject: object, text: object, action: object = "", path: str = "") -> None:
    for operator in User.objects.filter(role=Role.OPERATOR, is_active=True):
        tell(operator, subject, text, action, path)


def messages(pool: mail.ConnectionPool, busy: Collection[int], limit: int) -> Iterator[Message]:
    for notice in Notice.now_due().exclude(user__in=busy).select_related("user")[:limit]:
        yield Message(notice.user.pk, [notice], functools.partial(_prepare, pool, notice))


def _prepare(pool: mail.ConnectionPool, notice: Notice) -> Callable[[], None]:
    with notice.user.localised():
        message = mail.compose(notice, notice.user.email, notice.subject, "accounts/mail/notice", {"notice": notice})
    return pool.sending(message, notice)
