"""Following one service of a transport stream through every change of its number, tables and PIDs.

FFmpeg matches a new PMT to the old one by guesswork, and PyAV hides any stream that appears late. So the service
is cut here into runs, in each of which its components stay the same, and each run gets a demuxer of its own.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from operator import itemgetter

import numpy as np

from appliance.errors import NewswatchError
from appliance.media.psi import PACKET_BYTES, PAT_PID, Service
from appliance.media.transport import Arrival, Block, ByteChunk, among, blocks

SURVEY_MS = 3000  # names come at least every 2 s
TABLELESS_MS = 10_000
# In a file, time is counted in PATs, which come 2 to 10 times a second.
SURVEY_PATS = 22
HANDOVER_PATS = 6
ABANDONED_PATS = 10
MOST_HELD_PACKETS = 130_000  # 24 MB
TIMED_BLOCKS = 2000  # far more than FFmpeg reads ahead
STRAY_PACKETS = 100  # fewer may be damage
UNANNOUNCED = Service(0)  # in a stream with no tables, FFmpeg is given everything and guesses

SCRAMBLED = "the service is scrambled"
ABSENT = "the service is no longer in the stream"


class Run:
    """A stretch of one service as a file for FFmpeg, which begins with the service's tables."""

    def __init__(self, service: Service, spliced: bool, parts: Iterator[Block]) -> None:
        self.service, self.spliced = service, spliced
        self._parts = parts
        self._unread = memoryview(service.tables() if service.pmt else b"")
        self._length = len(self._unread)
        self._arrivals: deque[tuple[int, Arrival]] = deque(maxlen=TIMED_BLOCKS)  # each with where its bytes end
        self._new_clocks: deque[int] = deque()

    def read(self, size: int) -> bytes:
        while not self._unread:
            if (block := next(self._parts, None)) is None:
                return b""
            self._unread = memoryview(block.packets.tobytes())
            self._new_clocks += (self._length + PACKET_BYTES * np.flatnonzero(block.discontinuities)).tolist()
            self._length += len(block.pids) * PACKET_BYTES
            self._arrivals.append((self._length, block.arrival))
        data, self._unread = self._unread[:size], self._unread[size:]
        return bytes(data)

    def arrival(self, byte: int) -> Arrival:
        """When a byte came."""
        place = bisect_right(self._arrivals, byte, hi=len(self._arrivals) - 1, key=itemgetter(0))
        return self._arrivals[place][1]

    def has_new_clock(self, byte: int) -> bool:
        """Whether one has been announced between the last byte that was asked about and this."""
        is_new = bool(self._new_clocks) and self._new_clocks[0] <= byte
        while self._new_clocks and self._new_clocks[0] <= byte:
            self._new_clocks.popleft()
        return is_new


class Tuner:
    def __init__(self, chunks: Iterable[ByteChunk], wanted: int | str | None = None) -> None:
        self.trouble = ""  # why no sound comes now, if the stream shows it
        self.scrambled_packets = 0
        self._wanted = wanted
        self._failure: Exception | None = None
        self._source = self._until_failure(blocks(chunks))
        self._ahead: deque[Block] = deque()
        self._backlog: deque[Block] = deque()  # all that has come since the service's last sound
        self._backlog_packets = 0
        self._last = UNANNOUNCED  # the service when it was last in the tables
        self._neighbours: set[int] = set()  # and the others then
        self._next: tuple[Service | None, bool] | None = None

    def runs(self) -> Iterator[Run]:
        """Whatever stopped the source is raised only after all that it sent."""
        self._last = self._choose()
        self._next = UNANNOUNCED if self._last is UNANNOUNCED else None, False
        spliced = False
        while self._next:
            (service, after_splice), self._next = self._next, None
            parts = self._follow(service)
            spliced |= after_splice
            if service:
                yield Run(service, spliced, parts)
                spliced = False
            deque(parts, maxlen=0)
        if self._failure:
            raise self._failure

    def survey(self) -> list[Service]:
        """Looks ahead until each service is named, or has had time to be."""
        services: tuple[Service, ...] = ()
        for block in self._look_ahead(SURVEY_PATS):
            services = block.services or services
            if services and sum(bool(service.name) for service in services) > services[0].siblings:
                break
        if self._failure and not services:
            raise self._failure
        return list(services)

    @property
    def abandoned(self) -> bool:
        """Whether the stream has gone on for a while with other things, and without the service's sound."""
        pids = np.concatenate([np.zeros(0, np.intp), *(block.pids for block in self._backlog)])
        pmt_pids = [service.pmt_pid for block in self._backlog for service in block.services]
        own = among([*range(0x20), 0x1FFF, *self._last.pids, *pmt_pids])
        return bool((pids == PAT_PID).sum() >= ABANDONED_PATS and (~own[pids]).sum() > STRAY_PACKETS)

    def _choose(self) -> Service:
        services: tuple[Service, ...] = ()
        sent = among([])
        for block in self._look_ahead(SURVEY_PATS):
            services, sent[block.pids] = block.services or services, True
            audible = [service for service in services if service.sound_pids]
            if self._wanted is not None:
                if called := [service for service in audible if service.is_called(self._wanted)]:
                    return called[0]
            elif audible and not audible[0].siblings:
                return audible[0]
        if self._failure and not services:
            raise self._failure
        return self._choose_among(services, sent)

    def _choose_among(self, services: tuple[Service, ...], sent: np.ndarray) -> Service:
        if not services:
            return UNANNOUNCED
        audible = [service for service in services if service.sound_pids]
        listing = ", ".join(map(str, audible))
        if not audible and len(services) == 1:
            return services[0]  # its sound may be announced later
        if not audible:
            raise NewswatchError("it has no audio track")
        if self._wanted is not None:
            raise NewswatchError(f"it has no service {self._wanted} with sound, only: {listing}")
        # One service cut out of a multiplex may still announce the others.
        candidates = [service for service in audible if sent[list(service.sound_pids)].any()] or audible
        if len(candidates) > 1:
            raise NewswatchError(f"it carries several services, so choose one: {listing}")
        return candidates[0]

    def _find(self, services: tuple[Service, ...]) -> Service | None:
        """The service in new tables. It may have been renumbered, but never becomes one of its neighbours."""
        last, alone = self._last, not self._neighbours and len(services) == 1
        newcomers = [service for service in services if service.number not in self._neighbours]
        candidates = [
            *(service for service in services if self._wanted is not None and service.is_called(self._wanted)),
            *(service for service in services if service.number == last.number),
            *(service for service in newcomers if last.name and service.name == last.name),
            *(service for service in newcomers if service.sound_pids & last.sound_pids),
            *(service for service in newcomers if alone and not service.siblings),
        ]
        if not candidates:
            return None
        self._last = candidates[0]._replace(name=candidates[0].name or last.name)
        self._neighbours = {service.number for service in services} - {self._last.number}
        return self._last

    def _follow(self, service: Service | None) -> Iterator[Block]:
        """The packets of a run, up to a change. With no service, it only waits for one."""
        own, sound = among(service.pids if service else []), among(service.sound_pids if service else [])
        if service is UNANNOUNCED:
            own = sound = ~among([])
        elif service:
            yield from self._early(service)
        services = None
        while block := self._take():
            if block.spliced:
                self._ahead.appendleft(block._replace(spliced=False))
                self._forget(self._backlog_packets)
                self._next = None, True
                return
            if block.services is not services and service is not UNANNOUNCED:
                services = block.services
                found = self._find(services)
                self.trouble = "" if found else ABSENT
                if _is_change(service, found, services):
                    self._ahead.appendleft(block)
                    yield from self._late(service, found) if service and found else ()
                    self._next = found, False
                    return
            yield self._sift(block, own, sound)

    def _sift(self, block: Block, own: np.ndarray, sound: np.ndarray) -> Block:
        is_own, is_sound, scrambled = own[block.pids], sound[block.pids], block.scrambled
        heard = np.flatnonzero(is_sound & ~scrambled)
        others = ~is_own
        if len(heard):
            self._forget(self._backlog_packets)
            others[: heard[-1]] = False
        if hidden := int((is_sound & scrambled).sum()):
            self.scrambled_packets += hidden
        if hidden or len(heard):
            self.trouble = "" if len(heard) else SCRAMBLED
        if others.any():
            self._backlog.append(block.only(others))
            self._backlog_packets += len(self._backlog[-1].pids)
            self._forget(self._backlog_packets - MOST_HELD_PACKETS)
        return block.only(is_own & ~scrambled)

    def _early(self, service: Service) -> Iterator[Block]:
        """What came on a service's new PIDs before its tables told of them."""
        while self._backlog:
            block = self._backlog.popleft()
            taken = [pid for other in block.services if other.number != service.number for pid in other.pids]
            yield block.only(among(service.pids.difference(taken))[block.pids] & ~block.scrambled)
        self._backlog_packets = 0

    def _late(self, old: Service, new: Service) -> Iterator[Block]:
        """What still belongs to a run after its tables have changed.

        That is the rest of each PES packet under way, and all that the old PIDs carry until the new sound begins.
        """
        unfinished, awaited, staying = old.pids, new.sound_pids, new.pids
        fresh = awaited - unfinished
        concerned, services = among(unfinished | staying), self._ahead[0].services
        for place, block in enumerate(self._look_ahead(HANDOVER_PATS)):
            if block.services is not services:
                return
            late, starts = np.zeros(len(block.pids), bool), block.starts
            for index in np.flatnonzero(concerned[block.pids]):
                pid = int(block.pids[index])
                if starts[index]:
                    awaited.discard(pid)
                    if pid in staying or not fresh or fresh - awaited:
                        unfinished.discard(pid)
                late[index] = pid in unfinished
            self._ahead[place] = block.only(~late)
            yield block.only(late & ~block.scrambled)
            if not awaited:
                return

    def _forget(self, packets: int) -> None:
        while packets > 0:
            forgotten = len(self._backlog.popleft().pids)
            packets -= forgotten
            self._backlog_packets -= forgotten

    def _take(self) -> Block | None:
        return self._ahead.popleft() if self._ahead else next(self._source, None)

    def _look_ahead(self, most_pats: int) -> Iterator[Block]:
        """The coming blocks, which stay to be taken."""
        place = pats = packets = 0
        tabled = 0.0  # when the first tables came
        while pats < most_pats and packets < MOST_HELD_PACKETS:
            if place == len(self._ahead):
                if (block := next(self._source, None)) is None:
                    return
                self._ahead.append(block)
            block = self._ahead[place]
            if not (place and self._ahead[place - 1].services):
                tabled = block.arrival.elapsed
            yield block
            if block.arrival.elapsed > min(tabled + SURVEY_MS, self._ahead[0].arrival.elapsed + TABLELESS_MS):
                return
            place, pats, packets = place + 1, pats + (block.pids == PAT_PID).sum(), packets + len(block.pids)

    def _until_failure(self, source: Iterator[Block]) -> Iterator[Block]:
        """FFmpeg cannot carry an exception, so it is kept for later."""
        try:
            yield from source
        except Exception as error:
            self._failure = error


def _is_change(service: Service | None, found: Service | None, services: tuple[Service, ...]) -> bool:
    if service and found:
        return found.components != service.components
    if service:  # it goes on while the tables are rewritten, unless its PIDs are given to another
        return any(other.pids & service.pids for other in services)
    return found is not None
