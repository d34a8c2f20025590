"""The people, places and organisations of a story."""

import unicodedata

from appliance.stories.names import tagger, variants
from appliance.timeline import Entity


def find(text: str, language: str) -> tuple[Entity, ...]:
    """Each name once, in its fullest form and in order of first mention. A line break ends a sentence."""
    return variants.join(list(tagger.mentions(unicodedata.normalize("NFC", text), language)), language)
