"""What a recogniser makes of a piece."""

from msgspec import Struct

from appliance.timeline import Span, Word


class Utterance(Struct, frozen=True):
    words: tuple[Word, ...]
    language: str
    unheard: tuple[Span, ...] = ()  # speech that gave no words, however it was cut
    overlaps: bool = False  # its first words may be the last of the piece before
