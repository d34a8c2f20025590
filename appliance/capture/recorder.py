"""One channel's recorder. It is a process of its own, and waits for nothing but its source and the disk.

It reads an Assignment from standard input, which keeps passwords off the command line, and stops when that
input closes, so it never outlives its supervisor.
"""

import fcntl
import os
import select
import signal
import sys
import threading
import traceback
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import av
import msgspec
from msgspec.structs import replace

from appliance.capture import causes, sources
from appliance.capture.gaps import Ledger
from appliance.capture.order import Assignment
from appliance.capture.receiver import Receiver
from appliance.capture.segmenter import Segmenter, salvage
from appliance.capture.tape import Status, Tape
from appliance.capture.timestamps import Stamped, Timestamper
from appliance.capture.transcoder import transcoded
from appliance.daemon import systemd
from appliance.errors import NewswatchError
from appliance.media.timer import Timer
from appliance.media.transport import ByteChunk
from appliance.redaction import redact

FIRST_RETRY_MS = 250
LONGEST_RETRY_MS = 5000
MOST_LEAD_MS = 30_000  # a file that is served as fast as it is read is recorded at about the pace of air
TICK_MS = 500
HOLDUP_MS = 1000  # a tick this late means that the whole process stood still
FINISHING_S = 10


class Recorder:
    def __init__(self, assignment: Assignment, timer: Timer) -> None:
        self._source, self._since, self._timer = assignment.source, assignment.since, timer
        self._tape = Tape(Path(assignment.data), assignment.channel)
        self.feed = sources.Feed(self._source, timer)
        self._receiver: Receiver | None = None
        self._stopping = threading.Event()
        self._silence_end: float | None = None  # while only the picture comes
        self._status = replace(self._tape.status(), reason="", warning="")
        self._salvage()
        self.ledger = Ledger(self._tape, assignment.since, self._status.end, timer.wall())
        self._report(state="connecting")

    def run(self) -> None:
        """Records until it is stopped, or a device hangs so that only a new process can open it again."""
        retry_ms: float = FIRST_RETRY_MS
        while not self._stopping.is_set():
            began = self._timer.steady()
            source = self.feed.receive(max(self._status.end, self._since))
            receiver = self._receiver = Receiver(source, self._timer, self.ledger.held_up)
            if not self._stopping.is_set():
                self.record(receiver)
            receiver.close()
            if self._stopping.is_set() or not receiver.join():
                break
            # Datagrams are lost while nobody listens, so only a quick failure is followed by a pause.
            has_lasted = self._timer.steady() - began > LONGEST_RETRY_MS
            retry_ms = FIRST_RETRY_MS if has_lasted else min(2 * retry_ms, LONGEST_RETRY_MS)
            self._stopping.wait((began + retry_ms - self._timer.steady()) / 1000)
        if self._status.state != "recording":
            self.ledger.record(self._timer.wall(), self._timer.wall())
        self._report(state="stopped", reason=self._status.reason, warning="")

    def stop(self) -> None:
        """From another thread. What has been received is still written."""
        self._stopping.set()
        if self._receiver:
            self._receiver.close()

    def record(self, chunks: Iterable[ByteChunk]) -> None:
        """One connection, to its end."""
        segmenter = Segmenter(self._tape)
        try:
            self._record(sources.Connection(chunks, self._source), segmenter)
            reason = causes.ENDED
        except (av.FFmpegError, OSError, NewswatchError) as error:
            reason = redact(sources.explain(error))
        except Exception as error:
            print(redact(traceback.format_exc()), file=sys.stderr)
            reason = f"the recorder failed: {type(error).__name__}"
        with suppress(av.FFmpegError, OSError):  # on a full disk, what there is is salvaged
            if end := segmenter.close():
                self._status = replace(self._status, end=end, last_byte=min(end, self._now()))
        with suppress(OSError):
            self._salvage()
        self._end_silence()
        if not self._stopping.is_set():
            self.ledger.blame(reason)
            self._report(state="down", reason=reason, warning="")

    def _record(self, connection: sources.Connection, segmenter: Segmenter) -> None:
        timestamper = Timestamper(self._status.end, lambda: self.feed.resumed)
        began, first = self._timer.steady(), None
        for stamped in transcoded(timestamper.stamp(connection.packets())):
            if stamped.placed.is_silence:
                self._account_silence(stamped, connection.why_silent)
            elif stamped.placed.is_sound:
                self._account(stamped)
            if end := segmenter.write(stamped):
                ahead = f"its recording is {timestamper.ahead_ms / 1000:.0f} s ahead of the clock"
                warning = ahead if timestamper.ahead_ms else "".join(connection.warnings[-1:])
                self._report(end=end, last_byte=self._now(), warning=warning)
                first = stamped.placed.position if first is None else first
                lead_ms = (stamped.placed.position - first) / 1.01 - (self._timer.steady() - began) - MOST_LEAD_MS
                if lead_ms > 0 and stamped.placed.arrival.playlist is None and end > self._now():
                    self._timer.sleep(min(lead_ms, MOST_LEAD_MS), self._stopping)
                    if self._stopping.is_set():
                        return

    def _account_silence(self, stamped: Stamped, cause: str) -> None:
        """The picture is on the tape. The sound is still missing, which is a gap and soon an outage."""
        if self._silence_end is None:
            if self._status.state == "recording":
                self.ledger.blame(stamped.cause)
            self.ledger.record(stamped.start, stamped.start)
            self.ledger.blame(cause)
        self._silence_end = stamped.end
        if stamped.end - self.ledger.accounted > sources.SOUNDLESS_MS and self._status.reason != cause:
            self._report(state="down", reason=cause)

    def _end_silence(self) -> None:
        if self._silence_end is not None:
            self.ledger.record(self._silence_end, self._silence_end)
            self._silence_end = None

    def _account(self, stamped: Stamped) -> None:
        self._end_silence()
        is_recording = self._status.state == "recording"
        if is_recording:
            self.ledger.blame(stamped.cause)
        self.ledger.record(stamped.start, stamped.end)
        if not is_recording:
            self._report(state="recording", reason="", last_byte=self._now())

    def _salvage(self) -> None:
        salvage(self._tape)
        ends = [segment.end for segment in self._tape.scan(self._status.end)]
        self._status = replace(self._status, end=max([self._status.end, *ends]))

    def _now(self) -> int:
        return round(self._timer.wall())

    def _report(self, **changes: object) -> None:
        status: Status = replace(self._status, written=self._now(), **changes)
        if (status.state, status.reason) != (self._status.state, self._status.reason):
            self._log(": ".join(filter(None, [status.state, status.reason])), is_warning=status.state == "down")
        if status.warning and status.warning != self._status.warning:
            self._log(status.warning, is_warning=True)
        self._status = status
        with suppress(OSError):
            self.ledger.write()
            self._tape.report(status)

    def _log(self, text: str, is_warning: bool) -> None:
        """In one write, as the recorders share this stream. The journal reads a line's priority from its start."""
        priority = "<4>" if is_warning and systemd.logs_to_journal() else ""
        sys.stderr.write(f"{priority}{self._tape.channel}: {text}\n")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the supervisor decides
    assignment = msgspec.json.decode(sys.stdin.buffer.readline(), type=Assignment)
    signal.signal(signal.SIGTERM, lambda *_: os.dup2(os.open(os.devnull, os.O_RDONLY), 0))  # as if the input closed
    folder = Tape(Path(assignment.data), assignment.channel).folder
    folder.mkdir(parents=True, exist_ok=True)
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)  # one capture a channel
    timer = Timer()
    recorder = Recorder(assignment, timer)
    recording = threading.Thread(target=recorder.run, daemon=True)
    recording.start()
    ticked = timer.steady()
    while recording.is_alive() and not select.select([0], [], [], TICK_MS / 1000)[0]:
        since_tick, ticked = timer.steady() - ticked, timer.steady()
        if since_tick > TICK_MS + HOLDUP_MS:
            recorder.ledger.held_up(timer.wall() - since_tick, timer.wall())
    recorder.stop()
    recording.join(FINISHING_S)
    os._exit(0)  # the receiver may be inside a read


if __name__ == "__main__":
    main()
