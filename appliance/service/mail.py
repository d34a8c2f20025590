"""Mail: how a message is put together, and where it goes."""

import smtplib
import ssl
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from email.utils import formataddr
from itertools import takewhile
from typing import Any

from django.core.mail import EmailMessage, EmailMultiAlternatives
from django.core.mail.backends import smtp
from django.core.mail.backends.base import BaseEmailBackend
from django.db import transaction
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.functional import cached_property

from appliance.files import replacing
from appliance.service.outbox import Outgoing, Undeliverable, authorities
from appliance.service.setup import host

PORTS = {"starttls": 587, "tls": 465, "none": 25}
LONGEST_BATCH_S = 60  # what a slow server leaves untried goes first in the next one
REFUSALS_LAST = timedelta(days=7)  # a refusal is as often the site's mistake as a dead address

Letter = tuple[Sequence[Outgoing], Callable[[], EmailMessage]]


class FolderBackend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        folder = host().data / "mail"
        folder.mkdir(exist_ok=True)
        for message in email_messages:
            with replacing(folder / f"{message.extra_headers['Message-ID'].strip('<').partition('@')[0]}.eml") as draft:
                draft.write_bytes(message.message().as_bytes())
        return len(email_messages)


class SmtpBackend(smtp.EmailBackend):
    @cached_property
    def ssl_context(self) -> ssl.SSLContext:
        return authorities()


def connection() -> BaseEmailBackend:
    mail = host().mail
    if not mail.host:
        return FolderBackend()
    return SmtpBackend(
        mail.host,
        mail.port or PORTS[mail.security],
        mail.user,
        mail.password.get_secret_value(),
        use_tls=mail.security == "starttls",
        use_ssl=mail.security == "tls",
        timeout=20,
    )


def compose(
    row: Outgoing, to: str, subject: str, template: str, context: Mapping[str, Any], headers: Mapping[str, str] = {}
) -> EmailMessage:
    """Its Message-ID is the same on every attempt, so that a mailbox drops a second copy."""
    web, sender = host().web, host().mail.sender
    context = {"site_name": web.name, "site_address": web.address, "subject": subject, **context}
    identity = f"<{row.created:%Y%m%d-%H%M%S-%f}-{row._meta.model_name}-{row.pk}@{sender.partition('@')[2]}>"
    message = EmailMultiAlternatives(
        " ".join(subject.split())[:200],
        render_to_string(f"{template}.txt", context),
        formataddr((web.name, sender)),
        [to],
        headers={"Message-ID": identity, "Auto-Submitted": "auto-generated", **headers},
    )
    message.attach_alternative(render_to_string(f"{template}.html", context), "text/html")
    return message


def post(letters: Iterable[Letter]) -> None:
    """Send each message and settle its rows. Nothing is marked as sent before the server has taken it."""
    server = connection()
    down = None  # why the server cannot be reached
    deadline = time.monotonic() + LONGEST_BATCH_S
    try:
        for rows, write in takewhile(lambda _: time.monotonic() < deadline, letters):
            error: Exception | None = down
            if not down:
                try:
                    server.open()
                except (OSError, ValueError) as failure:
                    error = down = failure
                else:
                    error = _send(server, rows[0], write)
            with transaction.atomic():  # or a crash would send the rest of a digest again, as another message
                for row in rows:
                    row.settle(error)
    finally:
        _hang_up(server)


def _send(server: BaseEmailBackend, row: Outgoing, write: Callable[[], EmailMessage]) -> Exception | None:
    try:
        server.send_messages([write()])
    except (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError, ValueError) as error:
        return Undeliverable(error) if timezone.now() - row.created > REFUSALS_LAST else error
    except Exception as error:  # one message that cannot be written or sent must not hold up the others
        _hang_up(server)
        return error
    return None


def _hang_up(server: BaseEmailBackend) -> None:
    with suppress(OSError):
        server.close()
