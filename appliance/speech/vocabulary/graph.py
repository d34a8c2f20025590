"""Builds the lexicon and n-gram FSTs that native/wfst/graph.h describes. Bonuses are in natural log units."""

import io
import math
from array import array
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from msgspec import Struct
from msgspec.structs import replace

from appliance.native.wfst import compile_fst
from appliance.speech.vocabulary import ngrams
from appliance.speech.vocabulary.entries import Entry, Phrase, fits, key, phrase
from appliance.speech.vocabulary.ngrams import Ngrams, Text

# The model's own doubt of a rare word grows with its length, and a short one too easily replaces another.
BONUS_A_LETTER, FREE_LETTERS, MOST_BONUS = 1.5, 2.5, 13.0
TEXT_WORD_SHARE, NGRAM_WEIGHT = 0.35, 0.3
USUAL_ENTRIES = 2000  # in a longer list, each entry is less likely to be said


class Compiled(Struct, frozen=True):
    """All that recognition needs of a vocabulary. Packed by `wire`, it is a .graph file."""

    lexicon: bytes
    ngrams: bytes
    spellings: dict[str, str]  # a trusted entry as it is heard -> as it is written
    wanted: frozenset[str]  # what may change the model's own words; empty when texts may change any
    prompt: tuple[str, ...]  # trusted entries in order, for a recogniser that takes no graph
    steers: bool = True  # whether it has a trusted entry or a text
    spotter: "Compiled | None" = None  # the entries that are not trusted, which are searched for apart


def build(entries: Sequence[Entry], texts: Iterable[Text] = ()) -> Compiled:
    """Entries that are not trusted have a graph of their own, so that they cannot sway the transcript at all."""
    trusted = _compile([entry for entry in entries if entry.trusted], ngrams.estimate(texts))
    others = [Entry(entry.text) for entry in entries if not entry.trusted]
    others = [entry for entry in others if key(phrase(entry.text)) not in trusted.spellings]
    return replace(trusted, spotter=_compile(others, ngrams.estimate(())) if others else None)


def _compile(entries: Sequence[Entry], model: Ngrams) -> Compiled:
    crowding = math.log(max(len(entries) / USUAL_ENTRIES, 1))
    bonuses: dict[Phrase, float] = {
        (word,): TEXT_WORD_SHARE * min(count, 1) * _bonus((word,)) for word, count in model.counts.items()
    }
    spellings: dict[str, str] = {}
    for entry in entries:
        for words in filter(fits, map(phrase, (entry.text, *entry.sounds_like))):
            spellings.setdefault(key(words), entry.text)
            bonuses[words] = max(bonuses.get(words, 0), _bonus(words) - crowding)

    word_hopes: dict[str, float] = {}
    phrase_hopes: dict[Phrase, float] = {}
    for words, bonus in bonuses.items():
        rate, earned = bonus / sum(map(len, words)), 0.0
        for count, word in enumerate(words, 1):
            earned += rate * len(word)
            word_hopes[word] = max(word_hopes.get(word, NGRAM_WEIGHT * bool(model.counts)), rate * len(word))
            if count < len(words):
                phrase_hopes[words[:count]] = max(phrase_hopes.get(words[:count], 0), earned)
    lexicon = sorted(word_hopes)
    return Compiled(
        _lexicon(lexicon, word_hopes),
        _ngrams({word: id for id, word in enumerate(lexicon, 1)}, bonuses, phrase_hopes, model),
        spellings,
        frozenset() if model.counts else frozenset(map(key, bonuses)),
        tuple(entry.text for entry in entries[:100]),
        steers=bool(bonuses),
    )


def _bonus(words: Phrase) -> float:
    return min(BONUS_A_LETTER * max(sum(map(len, words)) - FREE_LETTERS, 0), MOST_BONUS)


def _lexicon(words: list[str], hopes: dict[str, float]) -> bytes:
    """A trie of sorted words. Each shares the states of the word before it, for as long as their letters agree."""
    lines = io.BytesIO()  # millions of strings would take several times the memory
    promises = array("d", [0])  # by state
    before, path = "", [0]
    for id, word in enumerate(words, 1):
        shared = len(commonprefix([before, word]))  # noqa: RUF071 - of letters, not of folders
        del path[shared + 1 :]
        for letter in word[shared:]:
            lines.write(b"%d %d %d 0\n" % (path[-1], len(promises), ord(letter)))
            path.append(len(promises))
            promises.append(0)
        lines.write(b"%d 0 %d %d\n" % (path[-1], ord(" "), id))
        hope, length = hopes[word], len(word)
        for count, state in enumerate(path):
            if (promise := hope * count / length) > promises[state]:
                promises[state] = promise
        before = word
    lines.writelines(b"%d %.2f\n" % (state, -promise) for state, promise in enumerate(promises))
    return compile_fst(lines.getvalue().decode())


def _ngrams(ids: dict[str, int], bonuses: dict[Phrase, float], hopes: dict[Phrase, float], model: Ngrams) -> bytes:
    states = {history: id for id, history in enumerate([(), *sorted(hopes | model.backoffs, key=len)])}

    def longest_history(words: Phrase) -> int:
        while words not in states:
            words = words[1:]
        return states[words]

    lines = io.BytesIO()
    lines.writelines(b"%d %.2f\n" % (id, -hopes.get(history, 0)) for history, id in states.items())
    for history, id in states.items():
        if history:
            backoff = NGRAM_WEIGHT * model.backoffs.get(history, 0)
            lines.write(b"%d %d 0 0 %.2f\n" % (id, longest_history(history[1:]), -backoff))
    for words in bonuses | hopes | model.ratios:
        bonus = max(bonuses.get(words[first:], 0) for first in range(len(words))) + NGRAM_WEIGHT * model.ratio(words)
        word = ids[words[-1]]
        lines.write(b"%d %d %d %d %.2f\n" % (states[words[:-1]], longest_history(words), word, word, -bonus))
    return compile_fst(lines.getvalue().decode())
