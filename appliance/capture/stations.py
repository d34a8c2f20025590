"""What a web address holds: a stream, an HLS playlist, or a station's link that names its streams."""

import html
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from urllib.parse import urljoin

import av

from appliance.capture import causes
from appliance.capture.web import Site
from appliance.errors import NewswatchError
from appliance.formats.text import decode
from appliance.media import hls
from appliance.media.bytestream import containers
from appliance.media.playlist import LARGEST_PLAYLIST_BYTES, is_playlist
from appliance.media.program import LIVE_PROBE, NO_PROTOCOLS
from appliance.media.remuxer import remux_container
from appliance.media.timer import Timer
from appliance.media.transport import ByteChunk, is_transport

HEAD_BYTES = 4096
MOST_LINKS = 8  # mirrors and links to links, in all
MOST_MIRRORS = 3  # an M3U list with more titles than this is of channels
BINARY = re.compile(rb"[\x00-\x08\x0e-\x1f]")
# In PLS, XSPF and ASX; then a line of an M3U.
LINK = re.compile(r"""(?im)^\s*File\d+\s*=\s*(\S.*?)\s*$|<location>\s*(.*?)\s*<|<ref\s+href\s*=\s*["']([^"']+)""")
LINE = re.compile(r"(?m)^\s*([^#\s]\S*)\s*$")


class Station:
    def __init__(self, address: str, certificates: str | None, timer: Timer) -> None:
        self._site = Site(address, certificates)
        self.hls = hls.HlsClient(self._site.read, timer)

    def receive(self, since: float | None) -> Iterator[bytes | ByteChunk]:
        """From the first of its addresses that gives anything."""
        addresses, failures = [self._site.address], []
        self.hls.resumed = False
        for _ in range(MOST_LINKS):
            if addresses:
                with closing(self._open(addresses.pop(0), addresses, since)) as chunks:
                    try:
                        first = next(chunks, None)
                    except (NewswatchError, OSError, av.FFmpegError) as error:
                        failures.append(error)
                        continue
                    if first is not None:
                        yield from chain([first], chunks)
                        return
        raise failures[0] if failures else NewswatchError("it is a playlist that leads to no stream")

    def _open(
        self, address: str, addresses: list[str], since: float | None
    ) -> Generator[bytes | ByteChunk, None, None]:
        """A link gives nothing, and adds what it names to the addresses."""
        with self._site.stream(address) as (url, body):
            head = _gather(body, HEAD_BYTES)
            if not head:
                raise NewswatchError(causes.ENDED)
            if is_transport(head):
                yield from chain([head], body)
                return
            if BINARY.search(head):
                yield from _remuxed(head, body)
                return
            text = head + _gather(body, LARGEST_PLAYLIST_BYTES)
        if is_playlist(text) and re.search(rb"#EXT-X-(STREAM-INF|TARGETDURATION|MEDIA-SEQUENCE|ENDLIST)", text):
            yield from self.hls.open(url, text, since)
        else:
            addresses[:0] = [urljoin(url, link) for link in links(decode(text))]


def links(text: str) -> list[str]:
    """The addresses in a PLS, XSPF, ASX or M3U link: one stream, and its mirrors."""
    if named := [in_pls or html.unescape(in_xspf or in_asx) for in_pls, in_xspf, in_asx in LINK.findall(text)]:
        return named
    titles = set(re.findall(r"(?m)^#EXTINF:(.*)", text))
    if len(titles) > (1 if "tvg-" in text else MOST_MIRRORS):
        raise NewswatchError(f"it is a playlist of {len(titles)} channels: give the address of one")
    lines = LINE.findall(text)
    has_addresses = text.startswith("#EXTM3U") or any(re.search(r"[/.]\w", line) for line in lines)
    if text.lstrip().startswith(("<", "{")) or not has_addresses:
        raise NewswatchError("it is a page of text, and not a stream or a playlist")
    return lines


def _gather(body: Iterator[bytes], enough: int) -> bytes:
    data = bytearray()
    while len(data) < enough and (more := next(body, None)) is not None:
        data += more
    return bytes(data)


def _remuxed(head: bytes, body: Iterator[bytes]) -> Iterator[bytes]:
    for container in containers(head, body, NO_PROTOCOLS | LIVE_PROBE):
        with container:
            if not container.streams.audio:
                raise NewswatchError("it has no audio track")
            yield from remux_container(container)
