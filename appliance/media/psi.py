"""The tables of a transport stream (ISO 13818-1, EN 300 468): which services it carries, and on which PIDs."""

import unicodedata
import zlib
from collections.abc import Iterator
from typing import NamedTuple

PACKET_BYTES = 188
SYNC = 0x47
PAT_PID, SDT_PID = 0x00, 0x11
PAT, PMT, SDT = 0x00, 0x02, 0x42  # table ids
SERVICE_DESCRIPTOR = 0x48
SOUND_TYPES = {0x03, 0x04, 0x0F, 0x11, 0x1C, 0x80, 0x81, 0x82, 0x83, 0x84, 0x85, 0x87}
PRIVATE_TYPE = 0x06  # DVB's AC-3, and its subtitles too
TEXT_DESCRIPTORS = {0x45, 0x46, 0x56, 0x59}
REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
# ISO 6937, DVB's default alphabet, puts an accent before its letter.
ACCENTS = dict(zip("ÁÂÃÄÈÊËÏ", "\u0300\u0301\u0302\u0303\u0308\u030a\u0327\u030c", strict=True))


class Component(NamedTuple):
    """An elementary stream, as its service announces it."""

    pid: int
    type: int
    descriptors: bytes

    @property
    def is_sound(self) -> bool:
        if self.type == PRIVATE_TYPE:
            return not any(tag in TEXT_DESCRIPTORS for tag, _ in _descriptors(self.descriptors))
        return self.type in SOUND_TYPES


class Service(NamedTuple):
    number: int
    name: str = ""
    provider: str = ""
    components: tuple[Component, ...] = ()
    pmt_pid: int = 0
    pmt: bytes = b""
    siblings: int = 0  # how many other services the PAT lists

    def __str__(self) -> str:
        return f"{self.number} ({self.name})" if self.name else str(self.number)

    @property
    def pids(self) -> set[int]:
        """With that of its clock, by which FFmpeg judges the stamps of teletext."""
        return {component.pid for component in self.components} | {_pid(self.pmt, 8)} - {0x1FFF, self.pmt_pid}

    @property
    def sound_pids(self) -> set[int]:
        return {component.pid for component in self.components if component.is_sound}

    def is_called(self, wanted: int | str) -> bool:
        return str(wanted).strip().casefold() in (str(self.number), self.name.casefold())

    def tables(self) -> bytes:
        """Packets that announce this service alone."""
        pat = bytes([PAT, 0xB0, 13, 0, 1, 0xC1, 0, 0]) + self.number.to_bytes(2) + (0xE000 | self.pmt_pid).to_bytes(2)
        return _packets(PAT_PID, pat + crc(pat)) + _packets(self.pmt_pid, self.pmt)


class Tables:
    """Contents are compared and version numbers are not, since splicers and `cat` leave them as they were."""

    def __init__(self) -> None:
        self.services: tuple[Service, ...] = ()  # those whose PMT has come; a new tuple at each change
        self.pmt_pids: dict[int, int] = {}  # by service number
        self.names: dict[int, tuple[str, str]] = {}  # and its name and provider
        self._partial: dict[int, bytes] = {}
        self._sections: dict[tuple[int, int], bytes] = {}  # by table id, and service or section number

    def read(self, pid: int, packet: bytes) -> None:
        payload = packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]
        if packet[1] & 0x40 and payload:
            self._gather(pid, payload[1 : 1 + payload[0]])
            self._partial[pid] = b""
            payload = payload[1 + payload[0] :]
        self._gather(pid, payload)

    def _gather(self, pid: int, payload: bytes) -> None:
        if pid not in self._partial:
            return
        data = self._partial.pop(pid) + payload
        while data and data[0] != 0xFF:
            length = 3 + _length(data, 1)
            if len(data) < length:
                self._partial[pid] = data
                return
            self._accept(pid, data[:length])
            data = data[length:]

    def _accept(self, pid: int, section: bytes) -> None:
        if len(section) < 12 or not section[5] & 1:  # too short, or not yet in force
            return
        table = section[0]
        number = int.from_bytes(section[3:5]) if table == PMT else section[6]
        expected = {PAT: PAT_PID, SDT: SDT_PID, PMT: self.pmt_pids.get(number)}.get(table)
        if pid != expected or self._sections.get((table, number)) == section or crc(section[:-4]) != section[-4:]:
            return
        self._sections[table, number] = section
        if table == PAT:
            for surplus in range(section[7] + 1, 256):
                self._sections.pop((table, surplus), None)
            self._read_pat()
        if table == SDT:
            self.names.update(_names(section))
        siblings = len(self.pmt_pids) - 1
        services = tuple(
            Service(number, *self.names.get(number, ("", "")), tuple(_components(pmt)), pmt_pid, pmt, siblings)
            for number, pmt_pid in self.pmt_pids.items()
            if (pmt := self._sections.get((PMT, number)))
        )
        if services != self.services:
            self.services = services

    def _read_pat(self) -> None:
        before = self.pmt_pids
        pats = [section for (table, _), section in sorted(self._sections.items()) if table == PAT]
        entries = [pat[at : at + 4] for pat in pats for at in range(8, len(pat) - 7, 4)]
        self.pmt_pids = {number: _pid(entry, 2) for entry in entries if (number := int.from_bytes(entry[:2]))}
        for number, pid in before.items():
            if self.pmt_pids.get(number) != pid:
                self._sections.pop((PMT, number), None)


def provider(packet: bytes) -> str:
    """Of the first service that a packet describes, if it describes any."""
    tables = Tables()
    tables.read(SDT_PID, packet.ljust(PACKET_BYTES, b"\xff"))
    return next((names[1] for names in tables.names.values()), "")


def crc(data: bytes) -> bytes:
    """MPEG's CRC is zlib's with every bit in the opposite order."""
    return (zlib.crc32(data.translate(REVERSED_BITS)) ^ 0xFFFFFFFF).to_bytes(4, "little").translate(REVERSED_BITS)


def _components(pmt: bytes) -> Iterator[Component]:
    for head, descriptors in _entries(pmt, 12 + _length(pmt, 10)):
        yield Component(_pid(head, 1), head[0], descriptors)


def _names(sdt: bytes) -> Iterator[tuple[int, tuple[str, str]]]:
    for head, descriptors in _entries(sdt, 11):
        for tag, body in _descriptors(descriptors):
            if tag == SERVICE_DESCRIPTOR and len(body) > 2:
                end = 2 + body[1]
                yield int.from_bytes(head[:2]), (_text(body[end + 1 :]), _text(body[2:end]))


def _entries(section: bytes, at: int) -> Iterator[tuple[bytes, bytes]]:
    """In a PMT and an SDT alike, an entry is five bytes and then its descriptors."""
    while at + 5 <= len(section) - 4:
        end = at + 5 + _length(section, at + 3)
        yield section[at : at + 5], section[at + 5 : end]
        at = end


def _descriptors(data: bytes) -> Iterator[tuple[int, bytes]]:
    while len(data) >= 2:
        yield data[0], data[2 : 2 + data[1]]
        data = data[2 + data[1] :]


def _text(data: bytes) -> str:
    """A first byte below 32 names the alphabet."""
    if data and data[0] < 0x20:
        part = data[2] if data[0] == 0x10 and len(data) > 2 else data[0] + 4
        alphabet = f"iso8859-{part}" if 0 < part < 16 and part != 12 else "utf-16be" if data[0] == 0x11 else "utf-8"
        text = data[3 if data[0] == 0x10 else 1 :].decode(alphabet, "replace")
    else:
        text = data.decode("latin-1")
        for accent, mark in ACCENTS.items():
            first, *rest = text.split(accent)
            text = first + "".join(part[:1] + mark + part[1:] for part in rest)
    return "".join(filter(str.isprintable, unicodedata.normalize("NFC", text))).strip()


def _packets(pid: int, section: bytes) -> bytes:
    payload, packets = b"\0" + section, b""
    for count, at in enumerate(range(0, len(payload), 184)):
        head = bytes([SYNC, (0 if at else 0x40) | pid >> 8, pid & 0xFF, 0x10 | count])
        packets += head + payload[at : at + 184].ljust(184, b"\xff")
    return packets


def _pid(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 2]) & 0x1FFF


def _length(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 2]) & 0xFFF
