"""HTTP Live Streaming (RFC 8216) as one transport stream, from a server or from a folder."""

import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import av
import m3u8
from av import AudioStream, Packet
from av.stream import Disposition, Stream

from appliance.errors import NewswatchError
from appliance.languages import ISO_639_2, iso_639_1
from appliance.media.clock import SKEW_MS, ahead
from appliance.media.playlist import RETRY_MS, Fetch, Playlist, PlaylistEntry, load
from appliance.media.program import NO_PROTOCOLS
from appliance.media.remuxer import Remuxer, streams_of
from appliance.media.subtitles import webvtt
from appliance.media.timer import Timer
from appliance.media.transport import Arrival, ByteChunk, is_transport

ENDED = "the source ended"
NEAR_MS = 30_000  # a rendition's stamps are from another clock if they are further ahead than this
COVERED_MS = 500  # segments of two renditions need not end together
MOST_SUBTITLES = 6
COSTLY_CODECS = re.compile(r"av01|vp0?9")  # a transport stream cannot hold them as they are
PACKED_STAMP = re.compile(rb"(?s)com\.apple\.streaming\.transportStreamTimestamp\0(.{8})")


class HlsClient:
    """It outlives a connection, so that the next one goes on from the segment after the last."""

    def __init__(self, fetch: Fetch, timer: Timer | None = None) -> None:
        """With no timer, the playlist is a file's: it is read whole, at once, and nothing in it may be missing."""
        self.resumed = False
        self.length_ms = 0.0
        self._fetch, self._timer = fetch, timer
        self._reached: tuple[str, int] | None = None

    def open(self, url: str, text: bytes, since: float | None = None) -> Iterator[ByteChunk]:
        """The best variant that works. A live one is begun far enough back to cover `since`, if it still can be."""
        first, failures = load(text), []
        if not first.is_variant:
            return self._open([_Rendition(Playlist(url, self._fetch, self._timer, first))], [], since)
        for variant in sorted(first.playlists, key=_merit, reverse=True):
            try:
                return self._open(self._renditions(url, first, variant), self._subtitles(url, first, variant), since)
            except (NewswatchError, OSError) as error:
                if self.resumed and str(error) == ENDED:  # or the other variants would be played from their start
                    raise
                failures.append(error)
        raise failures[0] if failures else NewswatchError("its playlist lists no stream")

    def _renditions(self, url: str, master: m3u8.M3U8, variant: m3u8.Playlist) -> list["_Rendition"]:
        """The one that carries the main sound comes first, and leads the others."""
        group = [m for m in master.media if m.type == "AUDIO" and m.group_id == variant.stream_info.audio]
        group.sort(key=lambda media: media.default != "YES")
        inside = next((media for media in group if not media.uri or media.uri == variant.uri), None)
        main = _Rendition(Playlist.at(url, variant.uri, self._fetch, self._timer), inside)
        sounds, failures = [], []
        for media in (media for media in group if media.uri and media is not inside):
            try:
                sounds.append(_Rendition(Playlist.at(url, media.uri, self._fetch, self._timer), media))
            except (NewswatchError, OSError) as error:
                failures.append(error)
        if failures and not (sounds or inside):
            raise failures[0]
        return [main, *sounds] if inside else [*sounds, main]

    def _subtitles(self, url: str, master: m3u8.M3U8, variant: m3u8.Playlist) -> list[webvtt.Rendition]:
        """Those that can be had. The programme does not need them."""
        group = [m for m in master.media if m.type == "SUBTITLES" and m.group_id == variant.stream_info.subtitles]
        found = []
        for media in [media for media in group if media.uri and media.forced != "YES"][:MOST_SUBTITLES]:
            with suppress(NewswatchError, OSError):
                found.append(webvtt.Rendition(Playlist.at(url, media.uri, self._fetch, self._timer), _language(media)))
        return found

    def _open(
        self, renditions: list["_Rendition"], subtitles: list[webvtt.Rendition], since: float | None
    ) -> Iterator[ByteChunk]:
        leader = renditions[0].playlist
        self.resumed = bool(self._reached and self._reached[0] == leader.name and leader.resume(self._reached[1]))
        if not self.resumed:
            leader.begin(since)
        for playlist in [other.playlist for other in renditions[1:]] + [other.playlist for other in subtitles]:
            playlist.begin_with(leader)
        self.length_ms = leader.waiting_ms
        segments = leader.segments()
        if (first := next(segments, None)) is None:
            raise NewswatchError(ENDED if self.resumed else "its playlist lists no segment")
        self.resumed &= self._reached is not None and first[0].sequence == self._reached[1] + 1
        return self._chunks(renditions, subtitles, chain([first], segments))

    def _chunks(
        self,
        renditions: list["_Rendition"],
        subtitles: list[webvtt.Rendition],
        segments: Iterator[tuple[PlaylistEntry, bytes]],
    ) -> Iterator[ByteChunk]:
        merger, arrival = _Merger(renditions, subtitles), Arrival()
        for entry, data in segments:
            if entry.spliced:
                yield ByteChunk(merger.close(), arrival)
            arrival = Arrival(0, entry.wall, entry.steady, entry.end)
            is_whole = len(renditions) == 1 and not subtitles and is_transport(data)
            yield ByteChunk(data if is_whole else merger.merge(entry, data), arrival, entry.spliced)
            self._reached = renditions[0].playlist.name, entry.sequence
        yield ByteChunk(merger.close(), arrival)


class _Timed(NamedTuple):
    stamp: float  # ms
    rendition: int
    place: int  # among its rendition's streams
    packet: Packet


class _Rendition:
    def __init__(self, playlist: Playlist, media: m3u8.Media | None = None) -> None:
        self.playlist, self._media = playlist, media
        self.streams: list[Stream] = []
        self._queue: deque[_Timed] = deque()
        self._end = 0.0
        self._is_late = False

    def demux(self, number: int, data: bytes) -> list[_Timed]:
        """One segment's packets. Damage costs no more than the segment."""
        packets = []
        with suppress(av.FFmpegError):
            options = NO_PROTOCOLS | {"fpsprobesize": "0"}
            container = av.open(io.BytesIO(data), "r", container_options=options, metadata_errors="replace")
            self.streams = streams_of(container)
            self._label()
            shift_ms = 0.0
            if container.format.name in ("aac", "mp3", "ac3", "eac3"):  # packed audio, whose stamp is in an ID3 tag
                stamped = PACKED_STAMP.search(data[:65536])
                shift_ms = int.from_bytes(stamped[1]) % 2**33 / 90 if stamped else self._end
            for packet in container.demux(self.streams) if self.streams else ():
                if packet.size and packet.pts is not None:
                    tick_ms = 1000 * float(packet.time_base)
                    shift = round(shift_ms / tick_ms)
                    packet.dts = (packet.pts if packet.dts is None else packet.dts) + shift
                    packet.pts += shift
                    packets.append(_Timed(packet.dts * tick_ms, number, self.streams.index(packet.stream), packet))
                    self._end = (packet.dts + (packet.duration or 0)) * tick_ms
        return packets

    def keep_up(self, number: int, leading: PlaylistEntry, first: float, last: float) -> Iterator[_Timed]:
        """The packets that go with the leader's segment, whose stamps run from `first` to `last`."""
        if leading.spliced:
            self._queue.clear()
        reached = -float("inf")
        while self._queue or (reached < -COVERED_MS and self._load(number, leading)):
            reached = ahead(self._queue[0].stamp, last)
            if 0 < reached < NEAR_MS:
                return
            timed = self._queue.popleft()
            if reached <= 0 and ahead(timed.stamp, first) > -SKEW_MS:
                yield timed
            else:
                reached = -float("inf")

    def _load(self, number: int, leading: PlaylistEntry) -> bool:
        """One that fails or lags is left out, and is not waited for again until it has caught up."""
        was_late, self._is_late = self._is_late, True
        with suppress(*self.playlist.passing_failures):
            while entry := self.playlist.peek(0 if was_late else self.playlist.target_ms):
                self._is_late = False
                is_beyond_splice = entry.spliced and not leading.spliced and entry.start + entry.end > 2 * leading.end
                if is_beyond_splice or entry.start > leading.end + 2 * self.playlist.target_ms:
                    break
                self._queue += self.demux(number, self.playlist.take(0 if was_late else 2 * RETRY_MS))
                if self._queue:
                    return True
        return False

    def _label(self) -> None:
        for stream in self.streams:
            if self._media and isinstance(stream, AudioStream):
                if code := _language(self._media):
                    stream.metadata["language"] = code
                if "describes-video" in (self._media.characteristics or ""):
                    stream.disposition = Disposition.visual_impaired


class _Merger:
    """Puts renditions, and segments that are not transport streams, into one."""

    def __init__(self, renditions: list[_Rendition], subtitles: list[webvtt.Rendition]) -> None:
        self._renditions = renditions
        self._subtitles = subtitles
        self._remuxer: Remuxer | None = None
        self._layout: list[tuple] = []

    def merge(self, entry: PlaylistEntry, data: bytes) -> bytes:
        packets = self._renditions[0].demux(0, data)
        if not packets:
            return b""
        first = packets[0].stamp
        last = first + max(ahead(timed.stamp, first) for timed in packets)
        for number, other in enumerate(self._renditions[1:], 1):
            packets += other.keep_up(number, entry, first, last)
        streams = {(n, place): s for n, r in enumerate(self._renditions) for place, s in enumerate(r.streams)}
        layout = [(key, s.codec_context.name, s.codec_context.extradata) for key, s in streams.items()]
        for number, text in enumerate(self._subtitles, len(self._renditions)):
            streams[number, 0] = text.stream
            packets += [_Timed(stamp, number, 0, packet) for stamp, packet in text.keep_up(entry, first, last)]
        before = self.close() if layout != self._layout else b""
        self._remuxer, self._layout = self._remuxer or Remuxer(list(streams.values())), layout
        places = {key: place for place, key in enumerate(streams)}
        for timed in sorted(packets, key=lambda timed: ahead(timed.stamp, first)):
            if (timed.rendition, timed.place) in places:
                self._remuxer.write(places[timed.rendition, timed.place], timed.packet)
        return before + self._remuxer.take()

    def close(self) -> bytes:
        remuxer, self._remuxer = self._remuxer, None
        return remuxer.close() if remuxer else b""


def _language(media: m3u8.Media) -> str:
    """In three letters, as a transport stream has it."""
    code = iso_639_1(media.language or "")
    return code and (ISO_639_2[code][0] if code in ISO_639_2 else code.ljust(3)[:3])


def _merit(variant: m3u8.Playlist) -> tuple:
    offer = variant.stream_info
    width, height = offer.resolution or (0, 0)
    return not COSTLY_CODECS.search(offer.codecs or ""), width * height, offer.bandwidth or 0
