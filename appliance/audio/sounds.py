"""Speech, music, noise and silence in a piece, and what lies behind the speech."""

import numpy as np
from msgspec import Struct

from appliance.timeline import Background, Piece, Segment, SoundKind, Span


class Sounds(Struct, frozen=True):
    segments: tuple[Segment, ...]
    speech: tuple[Span, ...] = ()
    background: Background = "clean"


def classify(piece: Piece) -> Sounds:
    """So far by the voice detector and the level alone."""
    kind: SoundKind = "speech" if piece.speech else "noise" if np.std(piece.samples) > 1e-3 else "silence"
    return Sounds((Segment(piece.start, piece.end, kind),), piece.speech)
