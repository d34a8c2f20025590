"""Reading a source in a thread of its own, so that bytes are timed as they come and a slow disk loses none."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from appliance.media.timer import Timer
from appliance.media.transport import Arrival, ByteChunk

MOST_WAITING_BYTES = 64 << 20
GATHER_MS = 250  # what comes within this is handled at once, which costs far less than piece by piece
SMALL_BYTES = 1 << 17
STUCK_S = 80  # sources give up sooner by themselves; a driver may not


class Receiver:
    def __init__(
        self,
        source: Generator[bytes | ByteChunk, None, None],
        timer: Timer,
        on_holdup: Callable[[float, float], None] = lambda start, end: None,
    ) -> None:
        self._timer, self._on_holdup = timer, on_holdup
        self._waiting: deque[ByteChunk] = deque()
        self._bytes = 0
        self._ended = False
        self._failure: Exception | None = None
        self._change = threading.Condition()
        self._thread = threading.Thread(target=self._read, args=[source], daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[ByteChunk]:
        """Whatever stopped the source is raised after all that it sent."""
        while chunks := self._take():
            yield from _joined(chunks)
        if self._failure:
            raise self._failure

    def close(self) -> None:
        """What has come is still given. It may be called from another thread."""
        with self._change:
            self._ended = True
            self._change.notify_all()

    def join(self) -> bool:
        """Whether the source has been let go, after closing."""
        self._thread.join(STUCK_S)
        return not self._thread.is_alive()

    def _take(self) -> list[ByteChunk]:
        with self._change:
            if not self._change.wait_for(lambda: self._waiting or self._ended, STUCK_S):
                raise TimeoutError
        if self._bytes < SMALL_BYTES and not self._ended:
            self._timer.sleep(GATHER_MS)
        with self._change:
            chunks: list[ByteChunk] = []
            taken = 0
            while self._waiting and taken < SMALL_BYTES:
                chunks.append(self._waiting.popleft())
                taken += len(chunks[-1].data)
            self._bytes -= taken
            self._change.notify_all()
        return chunks

    def _read(self, source: Generator[bytes | ByteChunk, None, None]) -> None:
        try:
            with closing(source):
                for item in source:
                    arrival = Arrival(0, self._timer.wall(), self._timer.steady())
                    if not self._put(item if isinstance(item, ByteChunk) else ByteChunk(item, arrival)):
                        return
        except Exception as error:
            self._failure = error
        self.close()

    def _put(self, chunk: ByteChunk) -> bool:
        with self._change:
            if self._bytes > MOST_WAITING_BYTES:
                began = self._timer.wall()
                self._change.wait_for(lambda: self._bytes <= MOST_WAITING_BYTES or self._ended)
                self._on_holdup(began, self._timer.wall())
            if not self._ended:
                self._waiting.append(chunk)
                self._bytes += len(chunk.data)
                self._change.notify_all()
            return not self._ended


def _joined(chunks: list[ByteChunk]) -> Iterator[ByteChunk]:
    group = [chunks[0]]
    for chunk in [*chunks[1:], None]:
        first = group[0]
        if chunk and chunk.arrival.playlist is None and chunk.arrival.steady - first.arrival.steady <= GATHER_MS:
            group.append(chunk)
        else:
            yield ByteChunk(b"".join(part.data for part in group), group[-1].arrival, first.spliced)
            group = [chunk] if chunk else []
