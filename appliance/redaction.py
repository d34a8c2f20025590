"""Keeping the passwords of addresses out of logs, metrics and pages."""

import logging
import re

HIDDEN = "***"
# People do not escape the @ or / of a password, so it runs to the last @, unless it looks like a port.
CREDENTIALS = re.compile(r"(?<=://)([^\s:/@]*:)(?:[^\s/]*|(?!\d+/)\S*)(?=@)|(?<=://)[^\s:/@]+(?=@)")
PARAMETERS = re.compile(r"(?i)([?&][\w.-]{0,40}?(?:pass|pwd|token|key|auth|secret|ticket|sig)[\w.-]{0,40}=)[^\s&'\"]*")


def redact(text: str) -> str:
    """Any text, with the secrets of its addresses hidden."""
    return PARAMETERS.sub(rf"\1{HIDDEN}", CREDENTIALS.sub(rf"\1{HIDDEN}", text))


class RedactingFormatter(logging.Formatter):
    """Covers tracebacks too: libraries quote the address that they could not open."""

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))
