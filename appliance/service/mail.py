"""Mail: how a message is put together, and where it goes."""

import base64
import functools
import re
import smtplib
import ssl
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from email.utils import formataddr
from queue import Empty, LifoQueue
from typing import Any

from django.core.mail import EmailMessage, EmailMultiAlternatives
from django.core.mail.backends import smtp
from django.core.mail.backends.base import BaseEmailBackend
from django.template.loader import render_to_string
from django.utils.functional import cached_property

from appliance.files import replacing
from appliance.formats.words import INVISIBLE
from appliance.service.outbox import Outgoing, Undeliverable, Unreachable, authorities
from appliance.service.setup import host

PORTS = {"starttls": 587, "tls": 465, "none": 25}
TIMEOUT_S = 20
TOO_MANY_CONNECTIONS = (421, 432)
SITE_FAULTS_LAST = timedelta(days=7)
# A server that will not relay for us, or take our sender, refuses every address alike (RFC 3463). Mending the
# settings must still bring those alerts.
SITE_FAULT = re.compile(r"^53\d|\b5\.(7\.\d+|1\.[78])\b|relay(?! recipient)|sender|authenticat", re.IGNORECASE)


class FolderBackend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        folder = host().data / "mail"
        folder.mkdir(exist_ok=True)
        for message in email_messages:
            with replacing(folder / f"{message.extra_headers['Message-ID'].strip('<').partition('@')[0]}.eml") as draft:
                draft.write_bytes(message.message().as_bytes())
        return len(email_messages)


class Smtp(smtplib.SMTP):
    def login(self, user: str, password: str, *, initial_response_ok: bool = True) -> tuple[int, bytes]:
        """smtplib signs in with ASCII alone, where the standard has UTF-8 (RFC 4616)."""
        if f"{user}{password}".isascii():
            return super().login(user, password, initial_response_ok=initial_response_ok)
        self.ehlo_or_helo_if_needed()
        plain = "PLAIN" in self.esmtp_features.get("auth", "").upper().split()
        code, answer = self.docmd("AUTH", "PLAIN" if plain else "LOGIN")
        for response in [f"\0{user}\0{password}"] if plain else [user, password]:
            if code == 334:
                code, answer = self.docmd(base64.b64encode(response.encode()).decode())
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, answer)
        return code, answer


class SmtpOverTls(Smtp, smtplib.SMTP_SSL):
    pass


class SmtpBackend(smtp.EmailBackend):
    @property
    def connection_class(self) -> type[Smtp]:
        return SmtpOverTls if self.use_ssl else Smtp

    @cached_property
    def ssl_context(self) -> ssl.SSLContext:
        return authorities()

    def open(self) -> bool | None:
        """Up to the greeting, so that a server which turns us away does so here and not at the first message."""
        opened = super().open()
        if isinstance(self.connection, Smtp):
            self.connection.ehlo_or_helo_if_needed()
        return opened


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
        timeout=TIMEOUT_S,
    )


def compose(
    row: Outgoing, to: str, subject: str, template: str, context: Mapping[str, Any], headers: Mapping[str, str] = {}
) -> EmailMessage:
    """Its Message-ID is the same on every attempt, so that a mailbox drops a second copy."""
    web, sender = host().web, host().mail.sender
    context = {"site_name": web.name, "site_address": web.address, "subject": subject, **context}
    identity = f"<{row.created:%Y%m%d-%H%M%S-%f}-{row._meta.model_name}-{row.pk}@{sender.partition('@')[2]}>"
    text, html = (INVISIBLE.sub("", render_to_string(f"{template}.{kind}", context)) for kind in ("txt", "html"))
    message = EmailMultiAlternatives(
        _one_line(subject)[:200],
        text,
        formataddr((_one_line(web.name), sender)),
        [to],
        headers={"Message-ID": identity, "Auto-Submitted": "auto-generated", **headers},
    )
    message.attach_alternative(html, "text/html")
    return message


class ConnectionPool:
    """Connections to the mail server: one for each message that is being sent, kept open for the next."""

    def __init__(self) -> None:
        self._idle: LifoQueue[BaseEmailBackend] = LifoQueue()

    def sending(self, message: EmailMessage, row: Outgoing) -> Callable[[], None]:
        return functools.partial(self._send, message, row)

    def close(self) -> None:
        while not self._idle.empty():
            _hang_up(self._idle.get())

    def _send(self, message: EmailMessage, row: Outgoing) -> None:
        server = self._take()
        try:
            server.send_messages([message])
        except (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError) as refusal:
            _hang_up(server)  # servers slow down or drop a connection on which they have refused something
            raise _verdict(refusal, row) from refusal
        except Exception as error:
            _hang_up(server)
            if isinstance(error, ValueError):  # an address that SMTP cannot carry
                raise Undeliverable(error) from error
            raise
        self._idle.put(server)

    def _take(self) -> BaseEmailBackend:
        with suppress(Empty):
            return self._idle.get_nowait()
        server = connection()
        try:
            server.open()
        except (OSError, ValueError) as error:
            _hang_up(server)
            raise Unreachable(error) from error
        return server


def _verdict(refusal: smtplib.SMTPException, row: Outgoing) -> Exception:
    """The server's own words, starting with its code."""
    by_address = isinstance(refusal, smtplib.SMTPRecipientsRefused)
    code, words = next(iter(refusal.args[0].values())) if by_address else refusal.args
    answer = _one_line(f"{code} {words.decode(errors='replace')}")
    if code in TOO_MANY_CONNECTIONS:
        return Unreachable(answer)
    final = code >= 500 and not SITE_FAULT.search(re.sub(r"\S+@\S+", "", answer))
    return Undeliverable(answer) if final or row.tried_for > SITE_FAULTS_LAST else ConnectionError(answer)


def _one_line(text: str) -> str:
    return " ".join(INVISIBLE.sub("", text).split())


def _hang_up(server: BaseEmailBackend) -> None:
    with suppress(OSError):
        server.close()
