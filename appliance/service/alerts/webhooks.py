"""Signed calls to subscribers' own servers, which reach no private address unless the operator allows it."""

import hmac
import socket
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPException
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url

from appliance.service.outbox import Undeliverable, authorities
from appliance.service.setup import host

TIMEOUT_S = 10
FAILURES = (OSError, HTTPError, HTTPException, ValueError)
_CARRY_IPV4 = [ip_network(network) for network in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


def is_allowed(address: IPv4Address | IPv6Address) -> bool:
    if any(address in network for network in host().webhooks.allow):
        return True
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRY_IPV4):
            return is_allowed(IPv4Address(int(address) & 0xFFFFFFFF))
        if address.sixtofour or address.teredo or address not in ip_network("2000::/3"):
            return False
    return address.is_global and not address.is_multicast


def signature(secret: str, timestamp: int, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hexdigest()


def call(address: str, secret: str, id: str, body: bytes) -> None:
    """The name is resolved once, and the address that was checked is the one called. Redirects are not followed."""
    url = parse_url(address)
    name, tls = (url.host or "").strip("[]"), url.scheme == "https"
    port = url.port or (443 if tls else 80)
    found = [str(info[4][0]) for info in socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)]
    allowed = sorted((ip for ip in found if is_allowed(ip_address(ip))), key=lambda ip: ":" in ip)
    if not allowed:
        raise Undeliverable("this is a private address, which the operator has not allowed")
    connection = (
        HTTPSConnection(allowed[0], port, timeout=TIMEOUT_S, server_hostname=name, ssl_context=authorities())
        if tls
        else HTTPConnection(allowed[0], port, timeout=TIMEOUT_S)
    )
    timestamp = int(time.time())
    headers = {
        "Host": url.netloc or name,
        "Content-Type": "application/json",
        "User-Agent": "Newswatch",
        "Newswatch-Id": id,
        "Newswatch-Timestamp": str(timestamp),
        "Newswatch-Signature": signature(secret, timestamp, body),
    }
    with closing(connection):
        connection.connect()
        alarm = threading.Timer(TIMEOUT_S, _cut, [connection.sock])  # a timeout alone lets an answer trickle for ever
        alarm.start()
        try:
            connection.request("POST", url.request_uri, body, headers, preload_content=False)
            with closing(connection.getresponse()) as response:
                if not 200 <= response.status < 300:
                    raise ConnectionError(f"it answered with status {response.status}")
        finally:
            alarm.cancel()


def _cut(link: socket.socket) -> None:
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
