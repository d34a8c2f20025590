"""What a sentence's vector says of its style (a lead, casual talk, a teaser, an advert), and of its subject."""

import functools

import numpy as np
from msgspec import Struct

from appliance import hub
from appliance.timeline import Floats

FILE = hub.SHIPPED / "boundaries" / "styles.npz"
STYLES = ("lead", "talk", "teaser", "advert")


class Styles(Struct, frozen=True):
    weights: Floats  # [style, 384]
    bias: Floats
    mean: Floats
    axes: Floats  # along which the sentences of one story differ most
    damping: Floats

    def scores(self, vector: Floats) -> dict[str, float]:
        """Each style from -1, unlike it, to 1."""
        return dict(zip(STYLES, np.tanh((self.weights @ vector + self.bias) / 3).tolist(), strict=True))

    def subject(self, vector: Floats) -> Floats:
        """A unit vector without what all sentences share, and with less of what varies inside a story."""
        centred = vector - self.mean
        centred = centred - (self.axes @ centred * self.damping) @ self.axes
        return centred / np.linalg.norm(centred)


@functools.cache
def shipped() -> Styles:
    with np.load(FILE) as file:
        return Styles(**file)
