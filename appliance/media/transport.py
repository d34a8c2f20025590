"""A transport stream as it arrives: from bytes cut anywhere, to blocks of packets under the tables in force."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from appliance.media.psi import PACKET_BYTES, PAT_PID, SDT_PID, SYNC, Service, Tables

STRIDES = (188, 192, 204)  # plain, with Blu-ray's time code, and with Reed-Solomon parity
LOCK_PACKETS = 3  # this many sync bytes in step are no accident
LOCK = re.compile(b"(?s)" + b"|".join(b"(G(?:.{%d}G){%d})" % (stride - 1, LOCK_PACKETS - 1) for stride in STRIDES))

Flags = NDArray[np.bool_]


class Arrival(NamedTuple):
    """Where in a file some bytes lay, or when they came. Times are milliseconds."""

    byte: int = 0
    wall: float = 0
    steady: float = 0
    playlist: float | None = None  # for HLS: where the segment ends, by the lengths that the playlist gives

    @property
    def elapsed(self) -> float:
        """The best measure of the time that has passed at the sender."""
        return self.steady if self.playlist is None else self.playlist


class ByteChunk(NamedTuple):
    data: bytes
    arrival: Arrival = Arrival()
    spliced: bool = False  # it owes nothing to what came before: neither tables nor stamps


class Block(NamedTuple):
    packets: NDArray[np.uint8]  # a row each
    pids: NDArray[np.intp]
    services: tuple[Service, ...]
    arrival: Arrival
    spliced: bool = False

    @property
    def starts(self) -> Flags:
        """Which packets begin a PES packet or a section."""
        return self.packets[:, 1] & 0x40 > 0

    @property
    def discontinuities(self) -> Flags:
        """Which packets announce a new clock: they carry a PCR, and the discontinuity indicator."""
        packets = self.packets
        says_so = (packets[:, 3] & 0x20 > 0) & (packets[:, 5] & 0x90 == 0x90)
        if not says_so.any():
            return says_so
        # Damage could set those bits, and hardly the field's length and the PCR's reserved bits too.
        return says_so & (packets[:, 4] >= 7) & (packets[:, 4] <= 183) & (packets[:, 10] & 0x7E == 0x7E)

    @property
    def scrambled(self) -> Flags:
        return self.packets[:, 3] >= 0x80

    def only(self, which: Flags | slice) -> "Block":
        return Block(self.packets[which], self.pids[which], self.services, self.arrival)


def is_transport(head: bytes) -> bool:
    """Whether a file or a stream that begins so is a transport stream, if not at a packet's start."""
    found = LOCK.search(head[:4096])
    if not found or not found.lastindex:
        return False
    packets = head[found.start() : 8192]
    stride = STRIDES[found.lastindex - 1]
    return set(packets[::stride]) == {SYNC} and set(packets[1::stride]) != {SYNC}


def among(pids: Iterable[int]) -> Flags:
    """A table to look PIDs up in."""
    table = np.zeros(0x2000, bool)
    table[list(pids)] = True
    return table


def blocks(chunks: Iterable[ByteChunk]) -> Iterator[Block]:
    """A block ends wherever the tables change."""
    tables, aligner, spliced = Tables(), _Aligner(), False
    for chunk in chunks:
        if chunk.spliced:
            tables, aligner, spliced = Tables(), _Aligner(), True
        for packets in aligner.add(chunk.data):
            for block in _split(packets, tables, chunk.arrival):
                yield block._replace(spliced=True) if spliced else block
                spliced = False


def _split(packets: NDArray[np.uint8], tables: Tables, arrival: Arrival) -> Iterator[Block]:
    pids = (packets[:, 1].astype(np.intp) & 0x1F) << 8 | packets[:, 2]
    first, read = 0, 0
    while True:
        services, pmt_pids = tables.services, tables.pmt_pids
        is_table = among([PAT_PID, SDT_PID, *pmt_pids.values()])
        for index in (read + np.flatnonzero(is_table[pids[read:]])).tolist():
            tables.read(int(pids[index]), packets[index].tobytes())
            if tables.services is not services or tables.pmt_pids is not pmt_pids:
                yield Block(packets[first:index], pids[first:index], services, arrival)
                first, read = index, index + 1
                break
        else:
            yield Block(packets[first:], pids[first:], services, arrival)
            return


class _Aligner:
    """Finds the packets in bytes, and finds them again after damage."""

    def __init__(self) -> None:
        self._rest = b""
        self._stride = 0  # none until it has locked

    def add(self, data: bytes) -> Iterator[NDArray[np.uint8]]:
        data, at = self._rest + data, 0
        while True:
            if not self._stride:
                found = LOCK.search(data, at)
                if not found or not found.lastindex:
                    at = max(at, len(data) - LOCK_PACKETS * max(STRIDES))
                    break
                at, self._stride = found.start(), STRIDES[found.lastindex - 1]
            count = (len(data) - at) // self._stride
            rows = np.frombuffer(data, np.uint8, count * self._stride, at).reshape(count, self._stride)
            astray = np.flatnonzero(rows[:, 0] != SYNC)
            whole = int(astray[0]) if len(astray) else count
            if whole:
                yield rows[:whole, :PACKET_BYTES]
            at += whole * self._stride
            if whole == count:
                break
            # The last packet may have been cut short, and then the next begins inside it.
            at, self._stride = at - (self._stride - 1 if whole else 0), 0
        self._rest = data[at:]
