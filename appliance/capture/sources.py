"""Connecting to a source, whatever its kind, to get packets that a transport stream can hold."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from appliance.capture import boards, encoder
from appliance.capture.order import Source
from appliance.errors import NewswatchError
from appliance.media.tracks import choose, services

PATIENCE_S = 15
DATAGRAM_PATIENCE_S = 5
NAP_S = 0.6
GULP = 400_000  # bytes: a whole multiplex is read more often
AMPLE_BUFFER = 4 << 20
SETTLED_S = 6.0  # the first arrivals set the clock, so they are taken as they come
OPTIONS = {"analyzeduration": "4000000", "probesize": "20000000", "merge_pmt_versions": "1"}
DATAGRAMS = {"protocol_whitelist": "udp,rtp", "overrun_nonfatal": "1", "buffer_size": str(4 * AMPLE_BUFFER)}
BUFFER_LIMIT = Path("/proc/sys/net/core/rmem_max")


class Feed(NamedTuple):
    streams: list[Stream]  # the sound, any picture, any subtitles
    packets: Iterator[tuple[int, av.Packet]]  # each with its place in `streams`
    patience_s: float = DATAGRAM_PATIENCE_S
    pushed: bool = True  # it cannot be made to wait
    bursts: bool = False  # packets come a file at a time, so their arrival says nothing of losses


@contextmanager
def connect(source: Source) -> Iterator[Feed]:
    if source.board:
        with boards.capture(source.board) as (streams, packets):
            yield Feed(streams, packets)
        return
    by_name = bool(source.service and not source.service.isdecimal())
    with open_stream(source, thorough=by_name) as container:
        kept = _kept(container, source)
        for stream in container.streams:
            if stream not in kept:
                stream.discard = Discard.all
        places = {stream.index: place for place, stream in enumerate(kept)}
        packets = ((places[packet.stream_index], packet) for packet in container.demux(kept) if packet.size)
        streams, packets = encoder.fit(kept, _in_gulps(packets) if source.address.startswith("udp:") else packets)
        patience_s = DATAGRAM_PATIENCE_S if _datagrams(source) else PATIENCE_S
        yield Feed(streams, packets, patience_s, _datagrams(source), container.format.name == "hls")


@contextmanager
def open_stream(source: Source, thorough: bool = False) -> Iterator[InputContainer]:
    """`thorough` listens for some seconds, as service names are announced less often than the streams."""
    options = OPTIONS | ({"scan_all_pmts": "1"} if thorough else {})
    if source.command:
        with (
            _Command(source.command) as output,
            av.open(output, "r", "mpegts", container_options=options, metadata_errors="replace") as container,
        ):
            yield container
    elif _datagrams(source):
        options |= DATAGRAMS | {"fifo_size": "0" if _kernel_holds_enough() else "50000"}
        timeout = (PATIENCE_S, DATAGRAM_PATIENCE_S)
        with av.open(
            source.address, container_options=options, timeout=timeout, metadata_errors="replace"
        ) as container:
            yield container
    else:
        from appliance.capture import web  # TLS is several megabytes that most recorders do without

        with web.open_media(web.Site(source.address, source.certificates), options) as container:
            yield container


def explain(error: Exception) -> str:
    """Why a source was lost, without its address."""
    if isinstance(error, av.ExitError | TimeoutError):
        return "the source sends nothing"
    if isinstance(error, av.InvalidDataError):
        return "the source does not send audio or video that can be read"
    return getattr(error, "strerror", None) or str(error)


def _kept(container: InputContainer, source: Source) -> list[Stream]:
    sound, picture = choose(container, source.service, source.track)
    siblings = next(service.streams for service in services(container) if sound in service.streams)
    subtitles = [stream for stream in siblings if stream.type == "subtitle" and encoder.fits(stream)]
    return [sound, *([picture] if picture else []), *subtitles]


def _in_gulps(packets: encoder.Packets) -> encoder.Packets:
    """Waking for every datagram costs more than all the work. So they are left to gather during a nap."""
    sound_s, asked, read = -SETTLED_S, time.monotonic(), 0
    nap_s, tick_s = 0.0, 0.0
    for place, packet in packets:
        waited = time.monotonic() - asked > 0.002
        if place == 0:
            tick_s = tick_s or float(packet.time_base)
            sound_s += (packet.duration or 0) * tick_s
        position = packet.pos
        yield place, packet
        if waited and position and sound_s > nap_s * 1.1:  # so that naps alone can never make it fall behind
            time.sleep(nap_s := min(NAP_S, sound_s * GULP / max(position - read, 1)))
            sound_s, read = 0, position
        asked = time.monotonic()


def _kernel_holds_enough() -> bool:
    """If not, a thread of FFmpeg's has to wake for each datagram and queue it."""
    return BUFFER_LIMIT.exists() and int(BUFFER_LIMIT.read_text()) >= AMPLE_BUFFER


def _datagrams(source: Source) -> bool:
    return source.address.startswith(("udp:", "rtp:"))


class _Command:
    """A program's output as a file that does not block for ever."""

    def __init__(self, command: tuple[str, ...]) -> None:
        try:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        except OSError as error:
            raise NewswatchError(f"cannot run {command[0]}: {error.strerror}") from error
        self._silent = False

    def read(self, size: int) -> bytes:
        assert self._process.stdout
        self._silent = self._silent or not select.select([self._process.stdout], [], [], PATIENCE_S)[0]
        return b"" if self._silent else os.read(self._process.stdout.fileno(), size)

    def __enter__(self) -> "_Command":
        return self

    def __exit__(self, *_: object) -> None:
        assert self._process.stdout
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.2)
        status = self._process.poll()
        self._process.send_signal(signal.SIGKILL)
        self._process.stdout.close()
        self._process.wait()
        if self._silent:
            raise TimeoutError
        if status:
            raise NewswatchError(f"the command ended with status {status}")
