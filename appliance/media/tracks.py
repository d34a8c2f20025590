"""The audio tracks of a service, and their order of preference by what their labels say."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from av import AudioStream
from av.stream import Disposition

from appliance.languages import iso_639_1

ACCESSORY = Disposition.visual_impaired | Disposition.descriptions | Disposition.comment | Disposition.dependent
DESCRIBED = {"qad", "nar"}  # the language codes that European broadcasters give to audio description
UNLABELLED = {"", "und", "mul", "mis", "qaa"}
SILENCE = 0  # the number of the track that is made up for a picture with no sound
TAPE_PROVIDER = "Newswatch"  # marks a segment of ours, whose first track is the one to hear; a side may follow

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")


class TrackChoice(NamedTuple):
    """What to listen to."""

    service: int | str | None = None  # a number or a name
    track: int | str | None = None  # a number from 1 or a language code, a side, or both: "2 right"
    languages: Sequence[str] = ()  # the channel's, which choose the track if nothing else does


class Track(NamedTuple):
    """An audio stream, or one side of it where each side is a programme."""

    stream: AudioStream
    number: int
    language: str
    is_accessory: bool
    side: Side | None = None

    def __str__(self) -> str:
        return f"{self.number} {self.side}" if self.side else str(self.number)

    def describe(self) -> str:
        codec = self.stream.codec_context.codec.canonical_name if self.stream.codec_context else "unknown"
        codec = "mp2/mp3" if codec == "mp3" else codec  # a transport stream announces both alike
        note = " (audio description or commentary)" if self.is_accessory else ""
        return f"{self}: {self.language or 'und'} {codec}{note}"


def tracks(streams: Iterable[AudioStream]) -> list[Track]:
    found = []
    for number, stream in enumerate(streams, 1):
        languages = (stream.language or "").casefold().split(",")
        track = Track(stream, number, languages[0], bool(stream.disposition & ACCESSORY) or languages[0] in DESCRIBED)
        if len(set(languages)) == 2:  # how a PMT announces dual mono
            found += [track._replace(side=side, language=code) for side, code in zip(SIDES, languages, strict=False)]
        else:
            found.append(track)
    return found


def named(offered: Sequence[Track], wanted: int | str) -> list[Track]:
    """The tracks that a `track` setting may mean."""
    words = re.findall(r"[\w-]+", str(wanted).casefold())
    side = side_in(words)
    names = {iso_639_1(word) for word in words if word != side}
    fitting = [track for track in offered if names <= {str(track.number), iso_639_1(track.language)}]
    return [track._replace(side=side or track.side) for track in fitting if not side or track.side in (side, None)]


def side_in(words: Sequence[str]) -> Side | None:
    return next((side for side in SIDES if side in words), None)


def standing(track: Track, languages: Sequence[str]) -> tuple[bool, int]:
    """Lower is better: the programme's own sound, in the channel's language, or at least in no other."""
    wanted = [iso_639_1(language) for language in languages]
    if iso_639_1(track.language) in wanted:
        return track.is_accessory, wanted.index(iso_639_1(track.language))
    is_foreign = bool(set(wanted) - {"auto"}) and track.language not in UNLABELLED
    return track.is_accessory, len(wanted) + is_foreign
