"""Keeping the secrets of addresses out of logs, metrics and pages."""

import logging
import re

HIDDEN = "***"
# People do not escape the @ or / of a password, so it runs to the last @, unless it looks like a port.
CREDENTIALS = re.compile(r"(?<=://)([^\s:/@]*:)(?:[^\s/]*|(?!\d+/)\S*)(?=@)|(?<=://)[^\s:/@]+(?=@)")
SECRETS = re.compile(r"(?i)([?&][\w.-]{0,40}?(?:pass|pwd|token|key|auth|secret|ticket|sig)[\w.-]{0,40}=)[^\s&'\"]*")

# A token can look like any word, so of a web address's path and query only what is known to be none is shown.
WEB = re.compile(r"(?i)(https?://[^\s/?#]*+)(\S*[^\s.,:;'\")\]])")
PARAMETER = re.compile(r"(?<=[?&])([\w.-]{1,40}=(?=[^=&]))?([^&]+)")
PLAIN = re.compile(
    r"(?i)\d{0,4}|(?:api|audio|auto|channel(?:s|id|name|number)?|epg|guide|healthz|hls|index|listen|live|master|pass"
    r"|play(?:list)?|radio|service|stream|tv|v|video|xmltv)\d{0,4}"
)
EXTENSION = re.compile(r"(?i)(?:\.(?:aac|gz|m3u8|mp3|ogg|opus|php|ts|xml))*$")


def hide_passwords(text: str) -> str:
    """Only what is plainly a secret: for showing someone the address that they have just typed."""
    return SECRETS.sub(rf"\1{HIDDEN}", CREDENTIALS.sub(rf"\1{HIDDEN}", text))


def redact(text: str) -> str:
    """Any text, with whatever may be a secret in its addresses hidden."""
    return WEB.sub(lambda found: found[1] + _place(found[2]), hide_passwords(text))


def _place(text: str) -> str:
    path, mark, query = text.partition("?")
    query = PARAMETER.sub(lambda found: (found[1] or "") + _plain(found[2]), mark + query)
    return "/".join(map(_plain, path.split("/"))) + query


def _plain(part: str) -> str:
    stem = EXTENSION.sub("", part)
    return part if PLAIN.fullmatch(stem) else HIDDEN + part[len(stem) :]


class RedactingFormatter(logging.Formatter):
    """Covers tracebacks too: libraries quote the address that they could not open."""

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))
