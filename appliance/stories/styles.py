"""A sentence's style (a lead, casual talk, a teaser, an advert) and its subject, told apart."""

import functools
import re
import zlib

import numpy as np
from msgspec import Struct

from appliance import hub
from appliance.phrases import fold
from appliance.timeline import Floats

FILE = hub.SHIPPED / "boundaries" / "styles.npz"
STYLES = ("lead", "talk", "teaser", "advert")
HASH_BUCKETS = 8192

_WORD = re.compile(r"\w+")


class Styles(Struct, frozen=True):
    weights: Floats  # [style, 384]
    wording: Floats  # [hash, style]
    bias: Floats
    mean: Floats
    axes: Floats  # along which the sentences of one story differ most
    damping: Floats

    def scores(self, text: str, vector: Floats) -> dict[str, float]:
        """Each style from -1, unlike it, to 1."""
        odds = self.weights @ vector + self.wording[wording_hashes(text)].sum(0) + self.bias
        return dict(zip(STYLES, np.tanh(odds / 3).tolist(), strict=True))

    def subject(self, vector: Floats) -> Floats:
        """A unit vector without what all sentences share, and with less of what varies inside a story."""
        centred = vector - self.mean
        centred = centred - (self.axes @ centred * self.damping) @ self.axes
        return centred / np.linalg.norm(centred)


def wording_hashes(text: str) -> list[int]:
    """What a vector blurs, hashed: how the sentence begins, and its small words ("a man has", "the man had")."""
    words = _WORD.findall(fold(text).lower())[:30]
    words = words[1:] if words[:1] in (["and"], ["e"], ["y"]) else words
    found = {f"^{' '.join(words[:count])}" for count in (1, 2)} | {word for word in words if len(word) <= 5}
    return sorted({zlib.crc32(mark.encode()) % HASH_BUCKETS for mark in found})


@functools.cache
def shipped() -> Styles:
    with np.load(FILE) as file:
        return Styles(**file)
