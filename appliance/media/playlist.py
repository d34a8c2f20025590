"""An HLS media playlist as it slides: each segment once and in order, fetched and decrypted."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import m3u8
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from appliance.errors import NewswatchError
from appliance.media.timer import Timer

LARGEST_PLAYLIST_BYTES = 16 << 20
LARGEST_SEGMENT_BYTES = 256 << 20
LONGEST_SEGMENT_S = 3600
PATIENCE_MS = 15_000  # or three target durations, if that is longer
RETRY_MS = 500
LONGEST_RETRYING_MS = 5000
MOST_FAILURES = 4  # of segments in a row
EDGE_SEGMENTS = 3  # a live playlist is begun at least this far from its end
LONGEST_CATCH_UP_MS = 600_000  # what is on air now must not wait for hours of the past
VOD_LEAD_MS = 30_000
REMEMBERED_SEGMENTS = 200
KEPT_FILES = 8  # keys and initialisation sections

ByteRange = tuple[int, int]  # offset and length
# From an address and the most bytes that it may have, to the address after any redirection and the bytes.
Fetch = Callable[[str, int, ByteRange | None], tuple[str, bytes]]


class PlaylistEntry(NamedTuple):
    segment: m3u8.Segment
    base: str
    part: ByteRange | None
    start: float  # ms by the playlist's lengths, from its end when it was first loaded
    end: float
    wall: float  # when its end aired, as near as can be told
    steady: float
    spliced: bool

    @property
    def sequence(self) -> int:
        return self.segment.media_sequence


def is_playlist(head: bytes) -> bool:
    return head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"#EXTM3U")


def load(text: bytes) -> m3u8.M3U8:
    try:
        if is_playlist(text):
            return m3u8.loads(text.decode("utf-8-sig", "replace"))
    except (ValueError, KeyError, IndexError, TypeError, AttributeError):
        pass
    raise NewswatchError("its playlist cannot be read")


class Playlist:
    def __init__(self, url: str, fetch: Fetch, timer: Timer | None, loaded: m3u8.M3U8) -> None:
        if loaded.is_variant:
            raise NewswatchError("its playlist lists other playlists where segments should be")
        self.name = urlsplit(url).path  # the query may hold a token that changes
        self.target_ms = 1000 * min(loaded.target_duration or 6, LONGEST_SEGMENT_S)
        self.passing_failures = (NewswatchError, OSError) if timer else ()
        self._url, self._fetch, self._timer = url, fetch, timer
        self._is_vod = loaded.is_endlist or not timer
        self._has_ended = self._is_vod
        self._is_resumed = False
        self._waiting: deque[PlaylistEntry] = deque()
        self._seen: deque[tuple[int, str]] = deque(maxlen=REMEMBERED_SEGMENTS)
        self._files: dict[tuple[str, ByteRange | None], bytes] = {}
        self._end = -sum(map(_length_ms, loaded.segments))
        self._failure: Exception | None = None
        self._reload_at = self._grown_at = 0.0
        self._add(loaded, url)

    @classmethod
    def at(cls, base: str, reference: str, fetch: Fetch, timer: Timer | None) -> "Playlist":
        url, text = fetch(urljoin(base, reference), LARGEST_PLAYLIST_BYTES, None)
        return cls(url, fetch, timer, load(text))

    @property
    def waiting_ms(self) -> float:
        return self._end - self._waiting[0].start if self._waiting else 0

    def begin(self, since: float | None) -> None:
        while not self._is_vod and len(self._waiting) > EDGE_SEGMENTS:
            if since is not None and self._waiting[0].wall > since and self.waiting_ms <= LONGEST_CATCH_UP_MS:
                return
            self._waiting.popleft()

    def begin_with(self, leader: "Playlist") -> None:
        while not self._is_vod and self._waiting and self._waiting[0].end < -leader.waiting_ms - self.target_ms:
            self._waiting.popleft()

    def resume(self, last: int) -> bool:
        """Goes on after a segment, if nothing since has slid out. So one that has ended is not played again."""
        if not any(entry.sequence in (last, last + 1) for entry in self._waiting):
            return False
        played = self.waiting_ms
        self._waiting = deque(entry for entry in self._waiting if entry.sequence > last)
        if self._is_vod:
            played -= self.waiting_ms
            self._waiting = deque(e._replace(wall=e.wall - played, steady=e.steady - played) for e in self._waiting)
        self._is_resumed = True
        return True

    def segments(self) -> Iterator[tuple[PlaylistEntry, bytes]]:
        """One that cannot be had is left out. If several in a row cannot, that is the error."""
        failures, spliced, has_begun = 0, False, False
        while entry := self.peek(max(PATIENCE_MS, 3 * self.target_ms)):
            spliced |= entry.spliced
            try:
                data = self.take(min(self.target_ms, LONGEST_RETRYING_MS) if has_begun or self._is_resumed else 0)
            except NewswatchError:  # a broken connection is another matter: the next one asks for it again
                failures += 1
                if not self._timer or failures > MOST_FAILURES or not (has_begun or self._waiting):
                    raise
                continue
            if data:
                yield entry._replace(spliced=spliced), data
                failures, spliced, has_begun = 0, False, True
        if not self._has_ended:
            raise self._failure or TimeoutError()

    def peek(self, patience_ms: float) -> PlaylistEntry | None:
        """The next segment, once it is listed."""
        if timer := self._timer:
            deadline = timer.steady() + patience_ms
            # It is reloaded while segments wait too, or the next ones could slide out unseen.
            while not self._has_ended and self._reload_at <= (timer.steady() if self._waiting else deadline):
                timer.sleep(self._reload_at - timer.steady())
                self._reload(timer)
                if self._waiting:
                    break
            if self._is_vod and self._waiting:  # which is played at the pace of a live one
                timer.sleep(self._waiting[0].steady - timer.steady() - VOD_LEAD_MS)
        return self._waiting[0] if self._waiting else None

    def take(self, patience_ms: float = 0) -> bytes:
        """The next segment, with its initialisation section. Nothing, if the playlist marks it as a gap."""
        entry = self._waiting.popleft()
        if entry.spliced:  # an encoder that restarts writes its key and initialisation section under the old names
            self._files.clear()
        if entry.segment.gap_tag:
            return b""
        while self._timer and patience_ms > 0:  # a CDN may list a segment a moment before it has it
            with suppress(NewswatchError):
                return self._download(entry)
            self._timer.sleep(RETRY_MS)
            patience_ms -= RETRY_MS
        return self._download(entry)

    def _reload(self, timer: Timer) -> None:
        try:
            base, text = self._fetch(self._url, LARGEST_PLAYLIST_BYTES, None)
            self._add(load(text), base)
            self._failure = None
        except self.passing_failures as error:
            self._failure, self._reload_at = error, timer.steady() + 2 * RETRY_MS

    def _add(self, loaded: m3u8.M3U8, base: str) -> None:
        segments = [segment for segment in loaded.segments if segment.uri]
        wall, steady = (self._timer.wall(), self._timer.steady()) if self._timer else (0, 0)
        new, restarted = self._unseen(segments, steady - self._grown_at)
        self._grown_at = steady if new else self._grown_at
        if new and self._seen and not restarted:  # some may have slid out
            self._end += (new[0].media_sequence - self._seen[-1][0] - 1) * sum(map(_length_ms, new)) / len(new)
        now = self._end + (0 if self._is_vod else sum(map(_length_ms, new)))
        for segment, part in zip(new, _parts(segments)[len(segments) - len(new) :], strict=True):
            start, self._end = self._end, self._end + _length_ms(segment)
            spliced = segment.discontinuity or (restarted and segment is new[0])
            ago = now - self._end
            self._waiting.append(
                PlaylistEntry(segment, base, part, start, self._end, wall - ago, steady - ago, spliced)
            )
            self._seen.append(_identity(segment))
        self._has_ended |= loaded.is_endlist
        self._reload_at = steady + max(_length_ms(new[-1]) if new else self.target_ms / 2, RETRY_MS)

    def _unseen(self, segments: list[m3u8.Segment], waited_ms: float) -> tuple[list[m3u8.Segment], bool]:
        """And whether the numbers have begun again, as when an encoder restarts. A stale copy has nothing unseen."""
        if not segments or not self._seen:
            return segments, False
        last, newest = self._seen[-1][0], segments[-1]
        has_gone_back = newest.media_sequence < last and _identity(newest) not in self._seen
        # No more can have slid out than there was time for. So that is a spare encoder, with numbers of its own.
        skipped_ms = (segments[0].media_sequence - last - 1) * sum(map(_length_ms, segments)) / len(segments)
        has_leapt = skipped_ms > waited_ms + self.target_ms
        if has_gone_back or has_leapt:
            return segments, True
        return [segment for segment in segments if segment.media_sequence > last], False

    def _download(self, entry: PlaylistEntry) -> bytes:
        segment, head = entry.segment, b""
        if section := segment.init_section:
            head = self._file(entry.base, section.uri, _part(section.byterange, 0))
            if not (head[:1] == b"G" or head[4:8].isalpha()):  # it is encrypted too, if it follows the key
                head = self._decrypt(entry, head)
        _, body = self._fetch(urljoin(entry.base, segment.uri), LARGEST_SEGMENT_BYTES, entry.part)
        return head + self._decrypt(entry, body)

    def _decrypt(self, entry: PlaylistEntry, data: bytes) -> bytes:
        key = entry.segment.key
        if not key or key.method == "NONE":
            return data
        if key.method != "AES-128" or (key.keyformat or "identity") != "identity":
            raise NewswatchError(f"its segments are protected with {key.method}, and only AES-128 can be read")
        secret = self._file(entry.base, key.uri or "", None)
        try:
            vector = (int(key.iv, 16) if key.iv else entry.sequence).to_bytes(16)
            decryptor = Cipher(algorithms.AES128(secret), modes.CBC(vector)).decryptor()
            plain = decryptor.update(data) + decryptor.finalize()
            if not plain or not 0 < plain[-1] <= 16 or len(set(plain[-plain[-1] :])) > 1:
                raise ValueError
        except (ValueError, OverflowError):
            self._files.clear()  # the key may have been replaced under the same name
            raise NewswatchError("a segment cannot be decrypted with its key") from None
        return plain[: -plain[-1]]

    def _file(self, base: str, reference: str, part: ByteRange | None) -> bytes:
        url = urljoin(base, reference)
        if (url, part) not in self._files:
            self._files = dict(list(self._files.items())[-KEPT_FILES:])
            _, self._files[url, part] = self._fetch(url, LARGEST_PLAYLIST_BYTES, part)
        return self._files[url, part]


def _length_ms(segment: m3u8.Segment) -> float:
    length_s = segment.duration or 0
    return 1000 * length_s if 0 < length_s <= LONGEST_SEGMENT_S else 0


def _identity(segment: m3u8.Segment) -> tuple[int, str]:
    return segment.media_sequence, urlsplit(segment.uri).path


def _parts(segments: list[m3u8.Segment]) -> list[ByteRange | None]:
    """A range with no offset follows the one before."""
    parts: list[ByteRange | None] = []
    for segment in segments:
        parts.append(_part(segment.byterange, sum(parts[-1]) if parts and parts[-1] else 0))
    return parts


def _part(text: str | None, after: int) -> ByteRange | None:
    if not text:
        return None
    length, _, offset = text.strip('" ').partition("@")
    if not (length.isdecimal() and (offset or "0").isdecimal()):
        raise NewswatchError("its playlist cannot be read")
    return int(offset) if offset else after, int(length)
