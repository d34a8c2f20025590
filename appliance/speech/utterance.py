"""What a recogniser makes of a piece."""

from itertools import groupby

from msgspec import Struct

from appliance.timeline import Span, Word


class Utterance(Struct, frozen=True):
    words: tuple[Word, ...]
    language: str
    unheard: tuple[Span, ...] = ()  # speech that gave no words, however it was cut
    overlaps: bool = False  # its first words may be the last of the piece before
    switches: tuple[tuple[int, str], ...] = ()  # the instants at which the language changes, and what it becomes

    def language_at(self, instant: int) -> str:
        return next((language for start, language in reversed(self.switches) if start <= instant), self.language)

    def passages(self) -> list[tuple[str, tuple[Word, ...]]]:
        """The words, parted where the language changes."""
        return [(language, tuple(run)) for language, run in groupby(self.words, lambda w: self.language_at(w.start))]
