"""The one interface to recognition: Parakeet wherever it has the language, and Whisper for the rest."""

import logging
import os
import threading
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from appliance import hub
from appliance.errors import NewswatchError
from appliance.languages import refusal
from appliance.speech import excerpts, figures, holes, inventions, languages, seams, spelling
from appliance.speech.excerpts import Excerpt
from appliance.speech.parakeet.recogniser import LANGUAGES, parakeet
from appliance.speech.utterance import Utterance
from appliance.speech.vocabulary import steering
from appliance.timeline import Piece, Word

if TYPE_CHECKING:
    from appliance.speech.whisper.recogniser import Encoded

WHISPER = os.environ.get("NEWSWATCH_WHISPER", "whisper-small")
ARBITER = "whisper-base"  # for pieces in a doubtful language: `small` beside Parakeet would take half a gigabyte more
RETRY_SECONDS = 900  # after it could not be downloaded
_arbitrating = threading.Lock()  # several such pieces at once would take as much
_arbiter_failed = -float("inf")

log = logging.getLogger(__name__)

Found = tuple[list[Word], str]


class Speech(Struct, frozen=True):
    """A piece to recognise, with its channel's languages and the path of its vocabulary."""

    piece: Piece
    languages: tuple[str, ...]
    vocabulary: str | None = None


def check(listed: Sequence[str]) -> None:
    if why := refusal(listed):
        raise NewswatchError(why)


def prepare(listed: Sequence[str], vocabulary: str | None) -> None:
    """Load what these checked settings need, so that a fault in them shows before any work is done."""
    expected = _expected(listed)
    if vocabulary:
        steering.load(vocabulary, listed)
    if _needs_whisper(expected):
        from appliance.speech.whisper import recogniser

        if WHISPER not in hub.manifest() or not WHISPER.startswith("whisper"):
            raise NewswatchError(f"NEWSWATCH_WHISPER is {WHISPER}: `newswatch models` lists the Whisper models")
        recogniser.model(WHISPER)
    if not expected or LANGUAGES.intersection(expected):
        parakeet()
        languages.identifier()


def recognise(batch: Sequence[Speech]) -> list[Utterance]:
    """A piece's words never depend on its neighbours in the batch."""
    found: dict[int, Found] = {}
    rest: dict[int, list[str]] = {}  # for Parakeet, with the languages that it should turn out to be
    for n, speech in enumerate(batch):
        expected = _expected(speech.languages)
        if not speech.piece.speech:
            found[n] = [], (expected or languages.FIRST)[0]
        elif _needs_whisper(expected):
            encoded = _encode(WHISPER, speech.piece)
            language = expected[0] if len(expected) == 1 else languages.spoken(encoded.languages(), expected)
            if language in LANGUAGES:
                rest[n] = [language]
            else:
                found[n] = _whisper(speech, encoded, language)
        else:
            rest[n] = expected
    chosen = [batch[n] for n in rest]
    decoded = _parakeet(chosen, [_whole(speech.piece) for speech in chosen])
    for (n, expected), words in zip(rest.items(), decoded, strict=True):
        found[n] = _checked(batch[n], words, expected)
    return [_utterance(speech, *found[n]) for n, speech in enumerate(batch)]


def _expected(listed: Sequence[str]) -> list[str]:
    return [] if "auto" in listed else list(dict.fromkeys(map(languages.base, listed)))


def _needs_whisper(expected: Sequence[str]) -> bool:
    return not expected or not LANGUAGES.issuperset(expected)


def _vocabulary(speech: Speech) -> steering.Vocabulary | None:
    return steering.load(speech.vocabulary, speech.languages) if speech.vocabulary else None


def _whole(piece: Piece) -> Excerpt:
    widened = seams.with_context(piece)
    return excerpts.cut(widened, widened.speech)


def _parakeet(batch: Sequence[Speech], first: Sequence[Excerpt]) -> list[list[Word]]:
    """The words of each piece's first excerpt, and of the holes that it leaves."""
    vocabularies = [_vocabulary(speech) for speech in batch]
    spoken = [seams.with_context(speech.piece).speech for speech in batch]

    def decode(cuts: Sequence[Excerpt], owners: Sequence[int]) -> list[list[Word]]:
        found = parakeet().decode(cuts, [vocabularies[n] for n in owners])
        return [inventions.removed(words, spoken[n]) for n, words in zip(owners, found, strict=True)]

    return holes.filled([speech.piece for speech in batch], decode(first, range(len(batch))), decode)


def _checked(speech: Speech, words: list[Word], expected: Sequence[str]) -> Found:
    """Text in an unexpected language is either a real quote or drift. Only the sound can tell."""
    language = languages.written(words, expected)
    if language not in expected:
        # Drift often ends with other edges, and that costs far less than Whisper does.
        (again,) = _parakeet([speech], [excerpts.tight(speech.piece, speech.piece.speech)])
        usual = languages.written(again, expected)
        if usual in expected and 2 * len(again) > len(words):
            return again, usual
    elif not languages.is_close(words, expected):
        return words, language
    with _arbitrating:
        encoded = _arbiter(speech.piece)
        if encoded is None:
            return words, language
        chances = encoded.languages()
        usual = languages.spoken(chances, expected)
        if language in expected:
            return words, usual
        return (words, language) if chances[language] > chances[usual] else _whisper(speech, encoded, usual)


def _arbiter(piece: Piece) -> "Encoded | None":
    """Without this model the words stay as Parakeet wrote them, which is far better than none."""
    global _arbiter_failed
    if time.monotonic() < _arbiter_failed + RETRY_SECONDS:
        return None
    try:
        return _encode(ARBITER, piece)
    except NewswatchError as error:
        _arbiter_failed = time.monotonic()
        log.warning("A doubtful language is left unchecked: %s", error)
        return None


def _encode(model: str, piece: Piece) -> "Encoded":
    from appliance.speech.whisper.recogniser import Encoded  # slow to import, and most channels seldom need it

    return Encoded(model, _whole(piece))


def _whisper(speech: Speech, encoded: "Encoded", language: str) -> Found:
    if vocabulary := _vocabulary(speech):
        return vocabulary.respell(encoded.words(language, vocabulary.compiled.prompt)), language
    return encoded.words(language), language


def _utterance(speech: Speech, words: list[Word], language: str) -> Utterance:
    expected = _expected(speech.languages)
    switches = () if _needs_whisper(expected) else languages.switches(words, language, expected)
    unheard = tuple((hole[0][0], hole[-1][1]) for hole in holes.find(speech.piece.speech, words))
    heard = Utterance(tuple(words), language, unheard, switches=switches)
    varieties = {languages.base(variety): variety for variety in reversed(speech.languages)}
    listed = vocabulary.listed_words if (vocabulary := _vocabulary(speech)) else frozenset()
    written: list[Word] = []
    for code, passage in heard.passages():  # with the context still on, so that a number on a cut is whole
        variety = varieties.get(code, code)
        written += figures.write(spelling.follow(passage, variety, listed), variety)
    own, lookahead = seams.divide(speech.piece, written)
    return replace(heard, words=tuple(own), lookahead=tuple(lookahead))
