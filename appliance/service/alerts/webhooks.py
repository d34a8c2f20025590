"""Calls to addresses that users give, which reach no private address unless the operator allows it."""

import re
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import timedelta
from http.client import HTTPException
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.utils.translation import gettext_noop as _
from urllib3 import BaseHTTPResponse
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry, parse_url

from appliance.service.outbox import Postponed, Undeliverable, authorities
from appliance.service.setup import host

TIMEOUT_S = 10
FAILURES = (OSError, HTTPError, HTTPException, ValueError)
_CARRY_IPV4 = [ip_network(network) for network in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]
LONGEST_WAIT_S = 3600
PRIVATE = _("That is a private address, which the operator has not allowed.")
SLOW_DOWN = _("It has asked for fewer messages. They go later.")

_free_at: dict[str, float] = {}  # when each address may next be called
_lock = threading.Lock()


class Refused(ConnectionError):
    def __init__(self, status: int, code: str) -> None:
        super().__init__(f"HTTP {status} {code}".strip())
        self.status = status


def is_allowed(address: IPv4Address | IPv6Address) -> bool:
    if any(address in network for network in host().webhooks.allow):
        return True
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRY_IPV4):
            return is_allowed(IPv4Address(int(address) & 0xFFFFFFFF))
        if address.sixtofour or address.teredo or address not in ip_network("2000::/3"):
            return False
    return address.is_global and not address.is_multicast


def post(address: str, body: bytes, headers: Mapping[str, str] = {}, apart_s: float = 0) -> None:
    """Post JSON, at least `apart_s` after the last call to this address, and not while it has asked us to wait."""
    with _lock:
        now = time.monotonic()
        for passed in [other for other, free in _free_at.items() if free <= now]:
            del _free_at[passed]
        wait = _free_at.get(address, now) - now
        if wait > TIMEOUT_S / 2:
            raise Postponed(SLOW_DOWN, timedelta(seconds=wait))
        _free_at[address] = now + wait + apart_s
    time.sleep(wait)
    try:
        _call(address, body, headers)
    except Postponed as asked:
        with _lock:
            _free_at[address] = time.monotonic() + asked.wait.total_seconds()
        raise


def _call(address: str, body: bytes, headers: Mapping[str, str]) -> None:
    """The name is resolved once, and the address that was checked is the one called. Redirects are not followed."""
    url = parse_url(address)
    name, tls = (url.host or "").strip("[]"), url.scheme == "https"
    port = url.port or (443 if tls else 80)
    found = [str(info[4][0]) for info in socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)]
    allowed = sorted((ip for ip in found if is_allowed(ip_address(ip))), key=lambda ip: ":" in ip)
    if not allowed:
        raise Undeliverable(PRIVATE)
    connection = (
        HTTPSConnection(allowed[0], port, timeout=TIMEOUT_S, server_hostname=name, ssl_context=authorities())
        if tls
        else HTTPConnection(allowed[0], port, timeout=TIMEOUT_S)
    )
    headers = {"Host": url.netloc or name, "Content-Type": "application/json", "User-Agent": "Newswatch", **headers}
    with closing(connection):
        connection.connect()
        alarm = threading.Timer(TIMEOUT_S, _cut, [connection.sock])  # a timeout alone lets an answer trickle for ever
        alarm.start()
        try:
            connection.request("POST", url.request_uri, body, headers, preload_content=False)
            with closing(connection.getresponse()) as response:
                if not 200 <= response.status < 300:
                    raise _failure(response)
        finally:
            alarm.cancel()


def _failure(response: BaseHTTPResponse) -> Exception:
    """Of the body, only a code such as Slack's `channel_is_archived` is shown: it may be a private server's page."""
    if response.status == 429 or (response.status == 503 and "Retry-After" in response.headers):
        wait = 0.0
        with suppress(InvalidHeader, ValueError, OverflowError):
            wait = Retry().get_retry_after(response) or 0
        return Postponed(SLOW_DOWN, timedelta(seconds=min(wait, LONGEST_WAIT_S)))
    code = b""
    with suppress(*FAILURES):
        code = response.read(64, decode_content=False).strip()
    return Refused(response.status, code.decode() if re.fullmatch(rb"[a-z_]{1,50}", code) else "")


def _cut(link: socket.socket) -> None:
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
