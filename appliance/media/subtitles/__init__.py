"""The subtitles that come with a programme: teletext, DVB, CEA-608, WebVTT from HLS, and a file's own tracks."""

from collections.abc import Sequence
from typing import Protocol

from av import Packet
from av.stream import Disposition, Stream

from appliance.languages import iso_639_1
from appliance.media.subtitles.cea608 import Cea608
from appliance.media.subtitles.display import Display
from appliance.media.subtitles.teletext import Teletext
from appliance.media.subtitles.tracks import Track, is_text
from appliance.media.tracks import UNLABELLED

SILENCE_MS = 30_000  # after which a lesser source takes over from a better one
MOST_A_SECOND = 20  # displays, beyond which a stream is damaged
MOST_IMAGES_A_SECOND = 3

Rank = tuple[int, int, int]  # lower is better: its language, how exact it is, and its place


class Decoder(Protocol):
    def decode(self, time: int, packet: Packet) -> list[Display]: ...


class Subtitles:
    """A programme may carry several. Only the best of those that show anything is followed."""

    def __init__(self, languages: Sequence[str]) -> None:
        self._languages = [iso_639_1(language) for language in languages]
        self._decoders: dict[tuple, Decoder] = {}  # they outlive a segment of the tape, and so its streams
        self._closed_captions = Cea608()
        self._best: tuple[Rank, int] | None = None  # and when it last showed anything
        self._second, self._count = 0, 0.0

    def see(self, decoded: float, shown: float, packet: Packet) -> list[Display]:
        stream = packet.stream
        if stream.type == "video":
            return self._chosen(self._closed_captions.decode(decoded, shown, packet), (len(self._languages), 2, 0))
        name = stream.codec_context.name if stream.codec_context else None
        rank = self._rank(stream)
        if self._is_outranked(rank, round(shown)):
            return []
        if (name, rank) not in self._decoders:
            self._decoders[name, rank] = Track(stream) if name else Teletext(self._place_of_language(stream))
        return self._chosen(self._decoders[name, rank].decode(round(shown), packet), rank)

    def _chosen(self, displays: list[Display], rank: Rank) -> list[Display]:
        chosen = []
        for display in displays:
            is_blank = not display.lines and display.image is None
            if self._is_outranked(rank, display.start) or (is_blank and (not self._best or self._best[0] != rank)):
                continue
            if display.start // 1000 != self._second:
                self._second, self._count = display.start // 1000, 0
            self._count += 1 if display.image is None else MOST_A_SECOND / MOST_IMAGES_A_SECOND
            if self._count <= MOST_A_SECOND:
                self._best = self._best if is_blank else (rank, display.start)
                chosen.append(display)
        return chosen

    def _is_outranked(self, rank: Rank, time: int) -> bool:
        return self._best is not None and self._best[0] < rank and time - self._best[1] < SILENCE_MS

    def _rank(self, stream: Stream) -> Rank:
        language = min(map(self._language_rank, _languages(stream)))
        is_partial = bool(stream.disposition & Disposition.forced)
        return language + 2 * is_partial, 0 if stream.codec_context is None or is_text(stream) else 1, stream.index

    def _language_rank(self, code: str) -> int:
        if iso_639_1(code) in self._languages:
            return self._languages.index(iso_639_1(code))
        return len(self._languages) + (code not in UNLABELLED)

    def _place_of_language(self, stream: Stream) -> int:
        ranks = [self._language_rank(code) for code in _languages(stream)]
        return ranks.index(min(ranks))


def _languages(stream: Stream) -> list[str]:
    return (stream.language or "").casefold().split(",")
