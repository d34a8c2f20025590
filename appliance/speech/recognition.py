"""The one interface to recognition: Parakeet wherever it has the language, and Whisper for the rest."""

import os
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from appliance import hub
from appliance.errors import NewswatchError
from appliance.speech import clips, figures, holes, languages, seams, spelling
from appliance.speech.parakeet.recogniser import LANGUAGES, parakeet
from appliance.speech.utterance import Utterance
from appliance.speech.vocabulary import steering
from appliance.timeline import Piece, Word

if TYPE_CHECKING:
    from appliance.speech.whisper.recogniser import Listening

WHISPER = os.environ.get("NEWSWATCH_WHISPER", "whisper-small")
LISTENER = "whisper-base"  # for doubtful pieces: `small` beside Parakeet would take half a gigabyte more
_doubting = threading.Lock()  # and so would several of them at once

Found = tuple[list[Word], str]


class Speech(Struct, frozen=True):
    """A piece to recognise, with its channel's languages and the path of its vocabulary."""

    piece: Piece
    languages: tuple[str, ...]
    vocabulary: str | None = None


def check(listed: Sequence[str]) -> None:
    if rare := set(_expected(listed)) - LANGUAGES - set(languages.FIRST):
        from appliance.speech.whisper import recogniser

        if unknown := rare - recogniser.LANGUAGES:
            raise NewswatchError(
                f"{min(unknown)} is not a language that we know: use a code such as pt, en, es, gl or ja"
            )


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
            listening = _listen(WHISPER, speech.piece)
            language = expected[0] if len(expected) == 1 else languages.spoken(listening.languages(), expected)
            if language in LANGUAGES:
                rest[n] = [language]
            else:
                found[n] = _whisper(speech, listening, language)
        else:
            rest[n] = expected
    for (n, expected), words in zip(rest.items(), _parakeet([batch[n] for n in rest]), strict=True):
        found[n] = _checked(batch[n], words, expected)
    return [_utterance(speech, *found[n]) for n, speech in enumerate(batch)]


def _expected(listed: Sequence[str]) -> list[str]:
    return [] if "auto" in listed else list(dict.fromkeys(map(languages.base, listed)))


def _needs_whisper(expected: Sequence[str]) -> bool:
    return not expected or not LANGUAGES.issuperset(expected)


def _vocabulary(speech: Speech) -> steering.Vocabulary | None:
    return steering.load(speech.vocabulary, speech.languages) if speech.vocabulary else None


def _parakeet(batch: Sequence[Speech], attempts: holes.Attempts = holes.ATTEMPTS) -> list[list[Word]]:
    vocabularies = [_vocabulary(speech) for speech in batch]
    found = holes.decode_whole(
        [seams.overlapped(speech.piece) for speech in batch],
        lambda cuts, owners: parakeet().decode(cuts, [vocabularies[n] for n in owners]),
        attempts,
    )
    return [seams.own(speech.piece, words) for speech, words in zip(batch, found, strict=True)]


def _checked(speech: Speech, words: list[Word], expected: Sequence[str]) -> Found:
    """Text in an unexpected language is either a real quote or drift. Only the sound can tell."""
    if (language := languages.written(words, expected)) in expected:
        if languages.is_close(words, expected):
            with _doubting:
                language = languages.spoken(_listen(LISTENER, speech.piece).languages(), expected)
        return words, language
    # Drift often ends with other edges, and that costs far less than Whisper does.
    (again,) = _parakeet([speech], holes.SECOND_OPINION)
    if 2 * len(again) > len(words) and (usual := languages.written(again, expected)) in expected:
        return again, usual
    with _doubting:
        listening = _listen(LISTENER, speech.piece)
        chances = listening.languages()
        usual = languages.spoken(chances, expected)
        return (words, language) if chances[language] > chances[usual] else _whisper(speech, listening, usual)


def _listen(model: str, piece: Piece) -> "Listening":
    from appliance.speech.whisper.recogniser import Listening  # slow to import, and most channels seldom need it

    return Listening(model, clips.cut(piece, piece.speech))


def _whisper(speech: Speech, listening: "Listening", language: str) -> Found:
    if vocabulary := _vocabulary(speech):
        return vocabulary.respell(listening.words(language, vocabulary.compiled.prompt)), language
    return listening.words(language), language


def _utterance(speech: Speech, words: list[Word], language: str) -> Utterance:
    expected = _expected(speech.languages)
    switches = () if _needs_whisper(expected) else languages.switches(words, language, expected)
    unheard = tuple((hole[0][0], hole[-1][1]) for hole in holes.find(speech.piece.speech, words))
    heard = Utterance(tuple(words), language, unheard, speech.piece.before is not None, switches)
    varieties = {languages.base(variety): variety for variety in reversed(speech.languages)}
    listed = vocabulary.listed_words if (vocabulary := _vocabulary(speech)) else frozenset()
    passages = ((varieties.get(own, own), run) for own, run in heard.passages())
    spelt = (figures.write(spelling.follow(run, variety, listed), variety) for variety, run in passages)
    return replace(heard, words=tuple(word for run in spelt for word in run))
