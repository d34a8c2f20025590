"""Bytes that can be read only once, as FFmpeg's containers: one, or one for each song of an Ogg stream.

FFmpeg gives up on a song whose rate or channels differ from those of the first.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import av
from av.container import InputContainer

from appliance.errors import NewswatchError

OGG = b"OggS"
FIRST_PAGE = OGG + b"\0\x02" + bytes(8)  # of a logical stream
SHORTEST_SONG_BYTES = 512  # first pages that lie closer belong to streams that play together


class ByteReader:
    """FFmpeg cannot carry an exception, so it is kept, and reads as the end."""

    def __init__(self, parts: Iterator[bytes]) -> None:
        self.failure: Exception | None = None
        self._parts, self._rest = parts, b""

    def read(self, size: int) -> bytes:
        try:
            self._rest = self._rest or next(filter(None, self._parts), b"")
        except (NewswatchError, OSError) as error:
            self.failure = error
        data, self._rest = self._rest[:size], self._rest[size:]
        return data


def containers(head: bytes, rest: Iterable[bytes], options: dict[str, str]) -> Iterator[InputContainer]:
    """Read each to its end before asking for the next. The caller closes them."""
    parts = chain([head], rest)
    numbered = _songs(parts) if head.startswith(OGG) else ((0, part) for part in parts)
    for number, song in groupby(numbered, key=lambda pair: pair[0]):
        reader = ByteReader(part for _, part in song)
        try:
            container = av.open(reader, "r", container_options=options, metadata_errors="replace")
        except av.FFmpegError:
            if not (number or reader.failure):  # a later song may have been cut off in its headers
                raise
        else:
            yield container
        if reader.failure:
            raise reader.failure


def _songs(parts: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    number, length, data = 0, 0, b""
    for part in parts:
        data += part
        while (at := data.find(FIRST_PAGE, max(SHORTEST_SONG_BYTES - length, 0))) >= 0:
            yield number, data[:at]
            number, length, data = number + 1, 0, data[at:]
        whole, data = data[: -len(FIRST_PAGE)], data[-len(FIRST_PAGE) :]  # the mark may lie across two parts
        length += len(whole)
        yield number, whole
    yield number, data
