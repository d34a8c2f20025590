"""The one interface to recognition."""

from collections.abc import Sequence

from msgspec import Struct

from appliance.speech import holes
from appliance.speech.parakeet.recogniser import parakeet
from appliance.speech.utterance import Utterance
from appliance.timeline import Piece


class Speech(Struct, frozen=True):
    """A piece to recognise, with its channel's languages and the path of its vocabulary."""

    piece: Piece
    languages: tuple[str, ...]
    vocabulary: str | None = None


def prepare(languages: Sequence[str], vocabulary: str | None) -> None:
    """Load what these settings need, so that a fault in them shows before any work is done."""
    parakeet()


def recognise(batch: Sequence[Speech]) -> list[Utterance]:
    """A piece's words never depend on its neighbours in the batch."""
    found = holes.decode_whole([speech.piece for speech in batch], parakeet().decode)
    return [
        Utterance(
            tuple(words),
            speech.languages[0],
            tuple((hole[0][0], hole[-1][1]) for hole in holes.find(speech.piece.speech, words)),
        )
        for speech, words in zip(batch, found, strict=True)
    ]
