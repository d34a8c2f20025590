"""A story as the matcher reads it. It is made once, when the story is published, and stored beside the index."""

import functools
from collections.abc import Iterator

from msgspec import Struct, msgpack

from appliance.phonetics import Spoken, Trust
from appliance.service.search.query import KEY_CHARACTERS

BREAK = "|"  # a token between two sources, across which nothing matches
PREFIX_LETTERS = 3  # the fewest before a *


class Document(Struct, frozen=True, array_like=True, dict=True):
    """Its fields are flat strings, which take no time to load and are searched by `str.find`."""

    text: str  # its tokens, with a space before and after each
    marks: bytes  # a Mark for each token
    sounds: (
        str  # with spaces between, for each token that may be in a name: its language, Trust and sounds, as "en1ana"
    )
    facets: str  # each after a space: a key, or `key:first:count:percent` for one that some tokens stand for

    def pack(self) -> bytes:
        return msgpack.encode(self)

    @functools.cached_property
    def tokens(self) -> list[str]:
        return self.text.split()

    @functools.cached_property
    def coded(self) -> list[str]:
        """Each token's entry in `sounds`."""
        return self.sounds.split(" ")

    @functools.cached_property
    def keys(self) -> set[str]:
        return {entry[:KEY_CHARACTERS] for entry in self.facets.split()}

    @functools.cached_property
    def contents(self) -> set[str]:
        return self.keys.union(self.tokens)

    @functools.cached_property
    def cues(self) -> set[str]:
        """What a query can be filed under, so that only the stories that have it are tried."""
        return self.contents | {f"{token[:PREFIX_LETTERS]}*" for token in self.tokens}

    def spans(self, key: str) -> Iterator[tuple[int, int, float]]:
        """The tokens that stand for a facet: the first, the one past the last, and how likely it is."""
        at = self.facets.find(f"{key}:")
        while at >= 0:
            _, first, count, percent = self.facets[at : self.facets.find(" ", at)].split(":")
            yield int(first), int(first) + int(count), int(percent) / 100
            at = self.facets.find(f"{key}:", at + 1)

    def heard(self, first: int, end: int) -> tuple[tuple[str, str], ...]:
        return tuple(zip(self.tokens[first:end], self.coded[first:end], strict=False))


def spoken(token: str, coded: str) -> Spoken:
    return Spoken(token, coded[3:], coded[:2], Trust(int(coded[2])))


unpack = msgpack.Decoder(Document).decode
