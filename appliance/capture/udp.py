"""A transport stream in datagrams, bare or in RTP, unicast or multicast."""

import select
import socket
import time
from collections.abc import Iterator
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

PATIENCE_S = 5
NAP_S = 0.4  # waking for each datagram would cost more than all the work, so they are left to gather in the kernel
BUFFER_BYTES = 16 << 20  # the kernel gives at most net.core.rmem_max
FILL = 1 / 8  # of that buffer, in one nap; the kernel counts about twice what a datagram holds
LARGEST_DATAGRAM_BYTES = 65536
IP_ADD_SOURCE_MEMBERSHIP = 39  # Linux's, which Python names only from 3.12
NUMBERS = 1 << 16  # RTP's begin again after this
REORDERED_DATAGRAMS = 64  # a missing one is waited for until half as many have followed it
LATE_DATAGRAMS = 100


def receive(address: str) -> Iterator[bytes]:
    with _bind(address) as listener:
        listener.setblocking(False)
        capacity = listener.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
        poller, rtp = select.poll(), Rtp()
        poller.register(listener, select.POLLIN)
        nap_s = 0.001
        while poller.poll(1000 * PATIENCE_S):
            data = rtp.unpack(_waiting(listener))
            yield data
            nap_s = min(2 * nap_s, NAP_S, nap_s * FILL * capacity / max(len(data), 1))
            time.sleep(nap_s := max(nap_s, 0.001))
    raise TimeoutError


class Rtp:
    """Takes RTP's headers off (RFC 3550), and puts its datagrams back in order, once each. Bare ones pass."""

    def __init__(self) -> None:
        self._next: int | None = None
        self._early: dict[int, bytes] = {}

    def unpack(self, datagrams: list[bytes]) -> bytes:
        payloads = []
        for datagram in datagrams:
            # RTP's first bits are its version, 2. A sender may also cut a bare stream anywhere.
            if len(datagram) > 12 and datagram[0] >> 6 == 2 and _is_packets(payload := _payload(datagram)):
                payloads += self._in_order(int.from_bytes(datagram[2:4]), payload)
            else:
                payloads.append(datagram)
        return b"".join(payloads)

    def _in_order(self, number: int, payload: bytes) -> list[bytes]:
        ready = []
        if self._next is None or REORDERED_DATAGRAMS < (number - self._next) % NUMBERS < NUMBERS - LATE_DATAGRAMS:
            ready = [self._early.pop(early) for early in self._by_turn()]  # a long loss, or a new sender
            self._next = number
        if (number - self._next) % NUMBERS <= REORDERED_DATAGRAMS:  # or it is a copy, or too late
            self._early[number] = payload
        if len(self._early) > REORDERED_DATAGRAMS // 2:
            self._next = self._by_turn()[0]
        while self._next in self._early:
            ready.append(self._early.pop(self._next))
            self._next = (self._next + 1) % NUMBERS
        return ready

    def _by_turn(self) -> list[int]:
        return sorted(self._early, key=lambda number: (number - (self._next or 0)) % NUMBERS)


def _payload(datagram: bytes) -> bytes:
    start = 12 + 4 * (datagram[0] & 0x0F)
    if datagram[0] & 0x10:  # an extension
        start += 4 + 4 * int.from_bytes(datagram[start + 2 : start + 4])
    return datagram[start : len(datagram) - (datagram[-1] if datagram[0] & 0x20 else 0)]


def _is_packets(payload: bytes) -> bool:
    return len(payload) % 188 == 0 and set(payload[::188]) == {0x47}


def _waiting(listener: socket.socket) -> list[bytes]:
    datagrams: list[bytes] = []
    try:
        while len(datagrams) < BUFFER_BYTES // 1316:
            datagrams.append(listener.recv(LARGEST_DATAGRAM_BYTES))
    except BlockingIOError:
        pass
    return datagrams


def _bind(address: str) -> socket.socket:
    """`?localaddr=` picks the interface. `?sources=`, or VLC's `sender@group`, joins a group for those senders."""
    parts = urlsplit(address)
    options = {name: values[-1] for name, values in parse_qs(parts.query).items()}
    family, _, _, _, place = socket.getaddrinfo(parts.hostname or "0.0.0.0", parts.port, type=socket.SOCK_DGRAM)[0]
    host = ip_address(str(place[0]).partition("%")[0])
    listener = socket.socket(family, socket.SOCK_DGRAM)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
        if not host.is_multicast:  # as in FFmpeg, the host may name either end
            listener.bind((options.get("localaddr", ""), parts.port or 0))
            return listener
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(place)
        if family == socket.AF_INET6:
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, host.packed + bytes(4))
            return listener
        membership = host.packed + _packed(options.get("localaddr", "0.0.0.0"))
        senders = [sender for sender in options.get("sources", parts.username or "").split(",") if sender]
        for sender in senders:
            listener.setsockopt(socket.IPPROTO_IP, IP_ADD_SOURCE_MEMBERSHIP, membership + _packed(sender))
        if not senders:
            listener.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
        return listener
    except OSError:
        listener.close()
        raise


def _packed(host: str) -> bytes:
    return socket.inet_aton(socket.gethostbyname(host))
