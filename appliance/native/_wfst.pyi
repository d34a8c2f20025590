from collections.abc import Sequence

from appliance.native._mlp import Token, Transducer
from appliance.timeline import Floats

class Fst:
    def __init__(self, states: bytes, arcs: bytes) -> None: ...

class Graph:
    def __init__(self, lexicon: Fst, ngrams: Fst, spellings: Sequence[str]) -> None: ...
    def search(
        self, model: Transducer, encoded: Floats, lengths: Sequence[int], size: int, width: float
    ) -> list[list[Token]]: ...
