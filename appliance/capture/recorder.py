"""One channel's recorder. It is a process of its own, and waits for nothing but its source and the disk.

It reads a Assignment from standard input, which keeps passwords off the command line, and stops when that
input closes, so it never outlives its supervisor.
"""

import fcntl
import os
import select
import signal
import sys
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from pathlib import Path

import av
import msgspec
from msgspec.structs import replace

from appliance.capture import sources
from appliance.capture.order import Assignment
from appliance.capture.segmenter import Segmenter, salvage
from appliance.capture.tape import Gap, Status, Tape, now
from appliance.capture.timestamps import MOST_LAG, Stamped, stamp
from appliance.errors import NewswatchError
from appliance.redaction import redact

SHORTEST_GAP = 250
STARTING_MS = 3000  # connecting takes a moment, which is no gap
LONGEST_RETRY_S = 5
STUCK_S = sources.PATIENCE_S + 3


class Recorder:
    def __init__(self, assignment: Assignment) -> None:
        self._source = assignment.source
        self._tape = Tape(Path(assignment.data), assignment.channel)
        self._lock = threading.Lock()  # `finish` comes from another thread, as FFmpeg's reads cannot be interrupted
        self._segmenter: Segmenter | None = None
        self._progress = time.monotonic()
        self._status = replace(self._tape.status(), reason="")
        self._salvage()
        gaps = self._tape.gaps(assignment.since)
        self._accounted: float = max(assignment.since + STARTING_MS, self._status.end, *(gap.end for gap in gaps))
        self._cause = "the recorder was not running"
        self._unnoted: deque[Gap] = deque(maxlen=1000)  # on a full disk, gaps wait here until they can be written

    @property
    def stuck(self) -> bool:
        return time.monotonic() - self._progress > STUCK_S * (1 if self._segmenter else 2)

    def run(self) -> None:
        """Records for ever."""
        self._report(state="connecting")
        retry_s = 0.25
        while True:
            began = self._progress = time.monotonic()
            try:
                self._record()
                self._lose("the source ended")
            except (av.FFmpegError, OSError, NewswatchError) as error:
                self._lose(sources.explain(error))
            except Exception as error:
                print(redact(traceback.format_exc()), file=sys.stderr)
                self._lose(f"the recorder failed: {type(error).__name__}")
            # Datagrams are lost while nobody listens, so only a quick failure is followed by a pause.
            retry_s = 0.25 if time.monotonic() - began > LONGEST_RETRY_S else min(2 * retry_s, LONGEST_RETRY_S)
            time.sleep(max(began + retry_s - time.monotonic(), 0))

    def finish(self) -> None:
        """Closes the open segment and the open gap. The lock stays held: nothing more is written."""
        stuck = self.stuck
        self._lock.acquire(timeout=5)
        self._close()
        if stuck:
            self._cause = "the source sends nothing"
        if stuck or self._status.state == "down":
            self._account(now())
            self._report(state="down" if stuck else "stopped", reason=self._cause)
        else:
            self._report(state="stopped")

    def _record(self) -> None:
        with sources.connect(self._source) as feed:
            self._segmenter = Segmenter(self._tape, feed.streams)
            self._progress = time.monotonic()
            try:
                for stamped in stamp(feed, self._status.end):
                    with self._lock:
                        self._write(stamped)
            finally:
                with self._lock:
                    self._close()

    def _write(self, stamped: Stamped) -> None:
        assert self._segmenter
        if end := self._segmenter.write(stamped):
            self._report(end=end, last_byte=now())
        if stamped.place == 0:
            self._progress = time.monotonic()
            if self._status.state != "recording":
                self._account(stamped.start)
                self._report(state="recording", reason="", last_byte=now())
            elif stamped.start - self._accounted > SHORTEST_GAP:
                stepped = stamped.start - self._accounted > MOST_LAG
                self._cause = "the clock was stepped, or the source fell behind" if stepped else "packets were lost"
                self._account(stamped.start)
            self._accounted = stamped.end

    def _close(self) -> None:
        segmenter, self._segmenter = self._segmenter, None
        with suppress(av.FFmpegError, OSError):  # on a full disk, `_lose` salvages what there is
            if segmenter and (end := segmenter.close()):
                self._status = replace(self._status, end=end, last_byte=min(end, now()))

    def _lose(self, reason: str) -> None:
        with self._lock:
            if self._status.state != "down":  # a gap keeps its first cause
                self._cause = redact(reason)
            with suppress(OSError):
                self._salvage()
            self._report(state="down", reason=redact(reason))

    def _salvage(self) -> None:
        salvage(self._tape)
        ends = [segment.end for segment in self._tape.scan(self._status.end)]
        self._status = replace(self._status, end=max([self._status.end, *ends]))

    def _account(self, until: float) -> None:
        if until - self._accounted > SHORTEST_GAP:
            self._unnoted.append(Gap(round(self._accounted), round(until), self._cause))

    def _report(self, **changes: object) -> None:
        status: Status = replace(self._status, written=now(), **changes)
        if (status.state, status.reason) != (self._status.state, self._status.reason):
            # In one write, as the recorders share this stream.
            sys.stderr.write(": ".join(filter(None, [self._tape.channel, status.state, status.reason])) + "\n")
        self._status = status
        with suppress(OSError):
            while self._unnoted:
                self._tape.note(self._unnoted[0])
                self._unnoted.popleft()
            self._tape.report(status)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the supervisor decides
    assignment = msgspec.json.decode(sys.stdin.buffer.readline(), type=Assignment)
    signal.signal(signal.SIGTERM, lambda *_: os.dup2(os.open(os.devnull, os.O_RDONLY), 0))  # as if the input closed
    folder = Tape(Path(assignment.data), assignment.channel).folder
    folder.mkdir(parents=True, exist_ok=True)
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)  # one capture a channel
    recorder = Recorder(assignment)
    threading.Thread(target=recorder.run, daemon=True).start()
    while not recorder.stuck and not select.select([0], [], [], 1)[0]:
        pass
    recorder.finish()
    os._exit(0)  # the other thread may be inside FFmpeg


if __name__ == "__main__":
    main()
