"""What a recogniser makes of a piece."""

from itertools import groupby

from msgspec import Struct

from appliance.intervals import Span
from appliance.timeline import Word


class Utterance(Struct, frozen=True):
    words: tuple[Word, ...]  # those at its edges may reach outside the piece, until it is stitched to its neighbours
    language: str
    unheard: tuple[Span, ...] = ()  # speech that gave no words, however it was cut
    lookahead: tuple[Word, ...] = ()  # the first words of the next piece, as they were heard from this one
    switches: tuple[tuple[int, str], ...] = ()  # the instants at which the language changes, and what it becomes

    def language_at(self, instant: int) -> str:
        return next((language for start, language in reversed(self.switches) if start <= instant), self.language)

    def passages(self) -> list[tuple[str, tuple[Word, ...]]]:
        """The words, parted where the language changes."""
        return [(language, tuple(run)) for language, run in groupby(self.words, lambda w: self.language_at(w.start))]
