"""Opening a media file, so that its content cannot lead to other files or to the network.

FFmpeg is allowed no protocol at all, and reads only what is handed to it from here.
"""

import functools
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

import av
from av.container import InputContainer

from appliance.errors import NewswatchError
from appliance.media.bytestream import OGG, containers
from appliance.media.clock import SKEW_MS, Clock
from appliance.media.demuxer import Demuxer, TimedPacket
from appliance.media.program import NO_PROTOCOLS, Program, programs
from appliance.media.tracks import TrackChoice
from appliance.media.transport import Arrival, ByteChunk, is_transport
from appliance.media.tuner import STRAY_PACKETS, Tuner
from appliance.redaction import redact

CHUNK_BYTES = 188 * 1024
HEAD_BYTES = 8192
PLAYLIST_MARKS = (b"#EXTM3U", b"\xef\xbb\xbf#EXTM3U")
LANDMARKS_APART_MS = 15_000  # more than any broadcaster leaves between key frames
WAV_OPTIONS = {"max_size": "65536", "max_probe_packets": "1"}  # large packets, not all searched for hidden AC-3
# In a folder, files of any other kind are taken for what lies beside recordings: pictures, notes, results.
_MEDIA = """3gp aac ac3 aif aiff amr asf au avi bwf caf dts dv eac3 flac flv gxf lxf m2t m2ts m3u8 m4a m4b m4v mka mkv
    mov mp2 mp3 mp4 mpa mpeg mpg mts mxf nut oga ogg ogv opus rf64 trp ts vob w64 wav webm wma wmv wtv"""
SUFFIXES = {f".{suffix}" for suffix in _MEDIA.split()}


class Landmark(NamedTuple):
    """A place in a transport stream from which reading can begin."""

    byte: int
    service: int
    clock: Clock


class Input:
    def __init__(self, path: Path) -> None:
        _check(path)
        self.path = path
        try:
            self._file = _File(path)
        except OSError as error:
            raise NewswatchError(f"{path}: {error.strerror}") from error
        self._file.name = f"media{path.suffix}"  # FFmpeg would read the real name as a URL
        self._container: InputContainer | None = None
        self._tuner: Tuner | None = None
        self._playlist_ms = 0.0
        self._landmarks: list[Landmark] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._container:
            self._container.close()
        self._file.close()

    def demux(self, choice: TrackChoice, start: int = 0) -> Demuxer:
        """From somewhere before `start`, where it is safe to skip ahead. Call it once."""
        try:
            return self._demux(choice, start)
        except NewswatchError as error:
            raise NewswatchError(f"{self.path}: {error}") from error

    def packets(self, demuxer: Demuxer, picture: bool, subtitles: bool = False) -> Iterator[TimedPacket]:
        """The demuxer's, noting landmarks on the way."""
        marks, byte, clock = self._landmarks, 0, demuxer.clock
        try:
            for placed in demuxer.packets(picture, subtitles):
                # Reading from a chunk's start meets the first sound that begins in it.
                if marks is not None and placed.is_sound and placed.arrival.byte != byte:
                    if byte and placed.position > (len(marks) + 1) * LANDMARKS_APART_MS:
                        before = clock.copy()
                        before.end = placed.position
                        marks.append(Landmark(placed.arrival.byte, placed.program.service.number, before))
                    byte = placed.arrival.byte
                yield placed
        except NewswatchError as error:
            raise NewswatchError(f"{self.path}: {error}") from error

    def chunks(self, byte: int = 0) -> Iterator[ByteChunk] | None:
        """The file as a transport stream, if it is one or a playlist of them."""
        head = self._read(0, HEAD_BYTES)
        if head.startswith(PLAYLIST_MARKS):
            from appliance.media import hls, playlist  # few files need its libraries

            client = hls.HlsClient(functools.partial(_fetch, self.path.parent.resolve()))
            url = (self.path.parent.resolve() / self.path.name).as_uri()
            chunks = client.open(url, self._read(0, playlist.LARGEST_PLAYLIST_BYTES))
            self._playlist_ms = client.length_ms
            return chunks
        if is_transport(head) or self.container.format.name == "mpegts":
            return self._chunks(byte)
        return None

    @property
    def container(self) -> InputContainer:
        """FFmpeg's own view of the whole file."""
        if self._container is None:
            options = NO_PROTOCOLS | (WAV_OPTIONS if self.path.suffix.lower() == ".wav" else {})
            self._file.seek(0)
            try:
                self._container = av.open(
                    self._file, "r", container_options=options, buffer_size=1 << 17, metadata_errors="replace"
                )
            except (av.FFmpegError, OSError) as error:
                raise _unreadable(error) from error
        return self._container

    @property
    def stated_ms(self) -> int:
        """Its length by its own account, or 0."""
        with suppress(NewswatchError):
            return round(self._playlist_ms) or (self.container.duration or 0) // 1000
        return 0

    def dropped(self) -> list[str]:
        """After reading: what sound of a transport stream was passed over."""
        causes = []
        if self._tuner and self._tuner.scrambled_packets > STRAY_PACKETS:
            causes.append("some of its sound is scrambled")
        if self._tuner and self._tuner.abandoned:
            causes.append("the service's sound stops before the end, and nothing says that what goes on is its own")
        return causes

    def _demux(self, choice: TrackChoice, start: int) -> Demuxer:
        marks = _landmarks(self._identity(choice)) if start > 0 else []
        mark = next((mark for mark in reversed(marks) if mark.clock.end < start - LANDMARKS_APART_MS), None)
        if self._read(0, len(OGG)) == OGG:
            return Demuxer(self._songs(), choice)
        if (chunks := self.chunks(mark.byte if mark else 0)) is None:
            demuxer = Demuxer(iter([Program(self.container)]), choice)
            if not demuxer.program.may_jump and start > SKEW_MS:
                with suppress(av.FFmpegError):  # a file with no index is read from its beginning
                    self.container.seek(round((start - SKEW_MS + (demuxer.origin() or 0)) * 1000))
                    demuxer.clock.longest_loss += start
            return demuxer
        self._landmarks = marks if start > 0 else None
        self._tuner = Tuner(chunks, mark.service if mark else choice.service)
        demuxer = Demuxer(programs(self._tuner), choice)
        if mark:
            demuxer.clock = mark.clock.copy()
        return demuxer

    def _songs(self) -> Iterator[Program]:
        head, parts = self._read(0, HEAD_BYTES), (chunk.data for chunk in self._chunks(HEAD_BYTES))
        try:
            for number, container in enumerate(containers(head, parts, NO_PROTOCOLS)):
                yield Program(container, spliced=number > 0)
        except av.FFmpegError as error:
            raise _unreadable(error) from error

    def _chunks(self, byte: int) -> Iterator[ByteChunk]:
        while data := self._read(byte, CHUNK_BYTES):
            yield ByteChunk(data, Arrival(byte))
            byte += len(data)

    def _read(self, byte: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, byte)  # which leaves FFmpeg's place in the file alone

    def _identity(self, choice: TrackChoice) -> tuple:
        status = self.path.stat()
        return self.path, status.st_size, status.st_mtime_ns, choice.service, choice.track, tuple(choice.languages)


class _File(io.FileIO):
    def seek(self, offset: int, whence: int = 0, /) -> int:
        """A damaged index may point anywhere. FFmpeg copes with a failed seek, but not with an exception."""
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1


def _unreadable(error: av.FFmpegError | OSError) -> NewswatchError:
    return NewswatchError(f"this is not audio or video that can be read ({error.strerror})")


def is_playlist(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES).startswith(PLAYLIST_MARKS)


def _check(path: Path) -> None:
    if not path.exists() and re.match(r"\w+:/", str(path)):
        raise NewswatchError(f"{path.parts[0]}// is an address, and only files are read: make it a channel's source")
    if not path.is_file():
        raise NewswatchError(f"{path}: {'this is not a file' if path.exists() else 'there is no such file'}")
    if not path.stat().st_size:
        raise NewswatchError(f"{path}: the file is empty")


def _fetch(root: Path, url: str, most_bytes: int, part: tuple[int, int] | None) -> tuple[str, bytes]:
    """What a playlist names, if it lies in the playlist's folder tree."""
    target = Path(unquote(urlsplit(url).path)).resolve()
    if not url.startswith("file:///") or not target.is_relative_to(root):
        raise NewswatchError(f"it points to {redact(url)!r}, but only a playlist's own folder is read")
    if not target.is_file():
        raise NewswatchError(f"it lists {str(target.relative_to(root))!r}, which is missing")
    offset, length = part or (0, target.stat().st_size)
    if length > most_bytes:
        raise NewswatchError(f"it lists {target.name!r}, which is over {most_bytes >> 20} MB")
    with target.open("rb") as file:
        file.seek(min(offset, target.stat().st_size))
        return url, file.read(length)


@functools.lru_cache(64)
def _landmarks(file: tuple) -> list[Landmark]:
    """Where the clock may jump, only reading finds a time. What was found is kept for the next clip."""
    return []
