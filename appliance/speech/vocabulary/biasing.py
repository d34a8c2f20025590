"""A vocabulary at work: it searches again, and takes from that search only what it has a reason for."""

import functools
import re
import struct
import threading
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from appliance import wire
from appliance.errors import NewswatchError
from appliance.native.wfst import Graph, read_fst
from appliance.speech.vocabulary import entries, graph
from appliance.speech.vocabulary.entries import MOST_WORDS, Phrase, key, phrase
from appliance.timeline import Word

RESPELT_LETTERS = 8  # a shorter listed word may also be a plain one: Pena, Porto, Faro
SHARED_LETTERS = 0.45  # of an entry and the words that it replaces
_EDGES = re.compile(r"(\W*).*?((?:['’]s)?\W*)")
_POSSESSIVE = re.compile(r"['’]s\W*$")
_SENTENCE_END = re.compile(r"\w{4}[.?!]$|。$")  # a shorter word may be an abbreviation
_loading = threading.Lock()


class Vocabulary:
    def __init__(self, compiled: graph.Compiled) -> None:
        self.compiled = compiled
        self._fsts = read_fst(compiled.lexicon), read_fst(compiled.ngrams)
        self._graphs: dict[int, Graph] = {}
        self.spotter = compiled.spotter and Vocabulary(compiled.spotter)

    @functools.cached_property
    def listed_words(self) -> frozenset[str]:
        return frozenset(word for written in self.compiled.spellings.values() for word in written.split())

    def graph(self, pieces: Sequence[str]) -> Graph:
        """The graph for a recogniser with these word pieces."""
        with _loading:
            if id(pieces) not in self._graphs:
                letters = [re.sub(r"[\W_]+", " ", piece.lower()) for piece in pieces]
                self._graphs[id(pieces)] = Graph(*self._fsts, letters)
            return self._graphs[id(pieces)]

    def combine(self, plain: Sequence[Word], steered: Sequence[Word]) -> list[Word]:
        """The model's own words, but for the stretches in which the steered search found an entry."""
        wanted = self.compiled.wanted
        listed = [(first, last) for first, last, _ in matches(steered, wanted)]
        words: list[Word] = []
        changed: set[int] = set()
        before, after = ([phrase(word.text) for word in side] for side in (plain, steered))
        for kind, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            if kind != "equal" and _mends(before[a:b], after, slice(c, d), listed, any_word=not wanted):
                changed.update(range(len(words), len(words) + d - c))
                words += steered[c:d]
            else:
                words += plain[a:b]
        return self.respell(_in_order(words), changed)

    def respell(self, words: Sequence[Word], changed: set[int] | frozenset[int] = frozenset()) -> list[Word]:
        """Entries as the site writes them, capitals and all."""
        words = list(words)
        for first, last, heard in reversed(list(matches(words, self.compiled.spellings))):
            written, said = self.compiled.spellings[heard], words[first:last]
            # "… no Porto. Santo António …" is not about Porto Santo.
            chance = len(heard) < RESPELT_LETTERS or any(_SENTENCE_END.search(word.text) for word in said[:-1])
            if key(phrase(written)) == heard and (
                written.islower() or (chance and changed.isdisjoint(range(first, last)))
            ):
                continue
            edges = _EDGES.fullmatch(" ".join(word.text for word in said))
            assert edges
            ending = "'s" if _POSSESSIVE.search(written) else written[-1]
            closing = edges[2].replace("’s", "'s").removeprefix(ending)
            parts = (edges[1].removesuffix(written[0]) + written + closing).split()
            length, confidence = said[-1].end - said[0].start, min(word.confidence for word in said)
            times = [said[0].start + length * n // len(parts) for n in range(len(parts) + 1)]
            words[first:last] = (
                [replace(word, text=part) for word, part in zip(said, parts, strict=True)]
                if len(parts) == len(said)
                else [Word(part, times[n], times[n + 1], confidence) for n, part in enumerate(parts)]
            )
        return words


def load(path: str | Path, languages: Sequence[str] = ()) -> Vocabulary:
    """A list of names, or a compiled .graph. A file that has changed is read again, so it can be swapped live."""
    try:
        status = Path(path).stat()
    except OSError as error:
        raise NewswatchError(f"{path}: {error.strerror}") from error
    with _loading:
        return _load(Path(path), tuple(languages), status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=16)
def _load(path: Path, languages: tuple[str, ...], *_version: int) -> Vocabulary:
    if path.suffix != ".graph":
        return Vocabulary(graph.build(entries.read(path, languages)))
    try:
        return Vocabulary(wire.unpack(path.read_bytes(), graph.Compiled))
    except (msgspec.DecodeError, ValueError, struct.error) as error:
        raise NewswatchError(f"{path}: this vocabulary graph is damaged ({error})") from error


def matches(words: Sequence[Word], known: frozenset[str] | dict[str, str]) -> Iterator[tuple[int, int, str]]:
    """The longest known phrases, from left to right. One may end in a possessive."""
    plain = [key(phrase(word.text)) for word in words]
    endings = [(whole, key(phrase(_POSSESSIVE.sub("", word.text)))) for whole, word in zip(plain, words, strict=True)]
    first = 0
    while first < len(words):
        ends = range(min(first + MOST_WORDS, len(words)), first, -1)
        forms = ((last, key([*plain[first : last - 1], ending])) for last in ends for ending in endings[last - 1])
        last, heard = next((form for form in forms if form[1] in known), (first + 1, None))
        if heard:
            yield first, last, heard
        first = last


def _mends(
    heard: list[Phrase], steered: list[Phrase], change: slice, listed: Sequence[tuple[int, int]], any_word: bool
) -> bool:
    """An entry must be like what was heard: where the sound is unclear, its bonus could put it in place of anything."""
    touched = [(first, last) for first, last in listed if first < change.stop and change.start < last]
    if not touched:
        return any_word
    lead, tail = steered[touched[0][0] : change.start], steered[change.stop : touched[-1][1]]
    old, new = ("".join(chain(*lead, *words, *tail)) for words in (heard, steered[change]))
    return SequenceMatcher(None, old, new, autojunk=False).ratio() >= SHARED_LETTERS


def _in_order(words: Sequence[Word]) -> list[Word]:
    """Two searches time their words apart, so those of one may overlap those of the other."""
    ordered: list[Word] = []
    for word in words:
        start = max(word.start, ordered[-1].end) if ordered else word.start
        ordered.append(replace(word, start=start, end=max(start, word.end)))
    return ordered
