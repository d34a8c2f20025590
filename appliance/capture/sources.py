"""Every kind of source as a transport stream, and that stream as the packets of one service."""

import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import av

from appliance.capture import causes, udp
from appliance.capture.order import Source
from appliance.capture.receiver import Receiver
from appliance.errors import NewswatchError
from appliance.media.demuxer import Demuxer, TimedPacket
from appliance.media.program import programs
from appliance.media.timer import Timer
from appliance.media.tracks import TrackChoice
from appliance.media.transport import ByteChunk, is_transport
from appliance.media.tuner import Tuner
from appliance.redaction import redact

if TYPE_CHECKING:
    from appliance.capture.stations import Station

PATIENCE_S = 15
SOUNDLESS_MS = 15_000
FIRST_SOUND_MS = 30_000  # services are surveyed and tracks are listened to first
PIPE_BYTES = 1 << 16


class Feed:
    """It lasts from one connection to the next, with a site's cookies and its place in a playlist."""

    def __init__(self, source: Source, timer: Timer) -> None:
        self._source, self._timer = source, timer
        self._station: Station | None = None

    @property
    def resumed(self) -> bool:
        """Whether this connection began exactly where the last one ended."""
        return bool(self._station and self._station.hls.resumed)

    def receive(self, since: float | None = None) -> Generator[bytes | ByteChunk, None, None]:
        """A source that keeps its recent past is asked for it from `since`."""
        source = self._source
        if source.board:
            from appliance.capture import boards

            yield from boards.receive(source.board)
        elif source.command:
            yield from _run(source.command)
        elif source.address.startswith(("udp:", "rtp:")):
            yield from udp.receive(source.address)
        else:
            from appliance.capture.stations import Station  # TLS is many megabytes that most recorders do without

            self._station = self._station or Station(source.address, source.certificates, self._timer)
            yield from self._station.receive(since)


class Connection:
    """Gives up on a stream that goes on with neither the service's sound nor its picture, and says why."""

    def __init__(self, chunks: Iterable[ByteChunk], source: Source) -> None:
        self.warnings: list[str] = []
        self.chunks = self._watch(chunks)
        self._choice = TrackChoice(source.service, source.track, source.languages)
        self._tuner = Tuner(self.chunks, source.service)
        self._patience_ms: float = FIRST_SOUND_MS

    @property
    def why_silent(self) -> str:
        return self._tuner.trouble or causes.NO_SOUND

    def packets(self) -> Iterator[TimedPacket]:
        demuxer = Demuxer(programs(self._tuner, live=True), self._choice, live=True)
        self.warnings = demuxer.warnings
        for placed in demuxer.packets():
            if placed.is_sound:
                self._patience_ms = SOUNDLESS_MS
            yield placed

    def _watch(self, chunks: Iterable[ByteChunk]) -> Iterator[ByteChunk]:
        last = None
        for chunk in chunks:
            # Only time in which bytes came is counted, so a pause of the source or of the recorder is not.
            self._patience_ms -= 0 if last is None else min(chunk.arrival.elapsed - last, 2000)
            last = chunk.arrival.elapsed
            if self._patience_ms < 0:
                cause = causes.NO_SOUND if is_transport(chunk.data) or not chunk.data else causes.UNREADABLE
                raise NewswatchError(self._tuner.trouble or cause)
            yield chunk


def check(source: Source) -> None:
    """Raises an error unless the source sends sound."""
    receiver = Receiver(Feed(source, Timer()).receive(), Timer())
    try:
        first = next((placed for placed in Connection(receiver, source).packets() if placed.is_sound), None)
        if first is None or first.is_silence:
            raise NewswatchError(causes.NO_SOUND)
    finally:
        receiver.close()
        receiver.join()


def explain(error: Exception) -> str:
    """Why a source was lost, without its address."""
    if isinstance(error, av.ExitError | TimeoutError):
        return causes.SILENT
    if isinstance(error, av.InvalidDataError):
        return causes.UNREADABLE
    return getattr(error, "strerror", None) or str(error)


def _log_redacted(pipe: int) -> None:
    """Commands print the address that they were given, with its passphrase."""
    with os.fdopen(pipe, errors="replace") as lines:
        while line := lines.readline(PIPE_BYTES):
            sys.stderr.write(redact(line))


def _run(command: tuple[str, ...]) -> Iterator[bytes]:
    heard, told = os.pipe()
    threading.Thread(target=_log_redacted, args=[heard], daemon=True).start()
    try:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=told)
    except OSError as error:
        raise NewswatchError(f"cannot run {command[0]}: {error.strerror}") from error
    finally:
        os.close(told)
    with process:
        assert process.stdout
        try:
            while select.select([process.stdout], [], [], PATIENCE_S)[0]:
                if not (data := os.read(process.stdout.fileno(), PIPE_BYTES)):
                    break
                yield data
            else:
                raise TimeoutError
            with suppress(subprocess.TimeoutExpired):
                if status := process.wait(PATIENCE_S):
                    raise NewswatchError(f"the command ended with status {status}")
        finally:
            process.send_signal(signal.SIGKILL)
