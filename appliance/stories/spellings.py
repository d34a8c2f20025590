"""Names as the screen and the subtitles spell them, in place of what the recogniser made of their sound."""

import functools
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from appliance import dictionary
from appliance.intervals import overlap
from appliance.phrases import fold
from appliance.stories import names
from appliance.stories.names.truecasing import capitalise
from appliance.stories.names.words import PARTICLES, is_common
from appliance.stories.sentences import Sentence
from appliance.timeline import Timeline, Word

ALIKE = 0.8  # of two spellings' sounds
ALIKE_IN_A_NAME = 0.6  # of one word of a name whose other words agree
SURE = 0.9  # a word heard so surely is changed only as part of a longer name
FEWEST_LETTERS = 5  # of a word that is looked for alone
MOST_NAMES = 100

# Spellings that sound the same in some of our languages.
_SOUNDS = [
    (re.compile(spelt), sound)
    for spelt, sound in (
        ("ph", "f"), ("[cs]h|x", "x"), ("h", ""), ("c(?=[ei])|z", "s"), ("qu(?=[ei])|ck|[cq]", "k"), ("g(?=[ei])", "j"),
        ("gu(?=[ei])", "g"), ("[vw]", "b"), ("[ye]", "i"), ("ou|o", "u"), ("m$", "n"), (r"(.)\1+", r"\1"),
    )
]  # fmt: skip
_WORD = re.compile(r"(\W*)(.*?)((?:['’]s)?\W*)", re.DOTALL)


def written_names(written: Timeline, start: int, end: int, language: str) -> list[str]:
    """The names in the straps and captions of an interval. Those of straps come first: a subtitler may mishear too."""
    screen = [text for text in written.screen if overlap(text, start, end)]
    captions = [caption for caption in written.captions if overlap(caption, start, end)]
    people = [text.name_and_role[0] for text in screen if text.kind == "name"]
    prose = [text.text for text in screen if text.kind == "headline"]
    prose += [text.name_and_role[1] for text in screen if text.kind == "name"]
    prose.append(" ".join(caption.text for caption in captions))
    found = names.find("\n".join(dict.fromkeys(prose)), language) if any(prose) else ()
    people = [capitalise(name, "person") if name.isupper() else name for name in people]
    return list(dict.fromkeys([*people, *(text for entity in found for text in (entity.text, *entity.variants))]))


def respellings(said: Sequence[Sentence], written: Sequence[str]) -> tuple[Word, ...]:
    """Each stands for the words within its interval."""
    spellings = [name.split() for name in written[:MOST_NAMES] if fold(name).isascii()]
    right = {part for parts in spellings for part in parts}
    spellings += [[parts[-1]] for parts in spellings if len(parts) > 1]
    found: list[Word] = []
    for sentence in said:
        taken: set[int] = set()
        for parts in sorted(spellings, key=len, reverse=True):
            for first, end in _twins(sentence, parts, right):
                if taken.isdisjoint(range(first, end)):
                    taken.update(range(first, end))
                    found += _respelt(sentence.words[first:end], parts)
    return tuple(sorted(found, key=lambda word: word.start))


def is_twin(heard: str, written: str, alike: float = ALIKE) -> bool:
    one, other = _sounds(heard), _sounds(written)
    shared = sum(letter in other for letter in one)  # most pairs fail this, which costs little
    return 2 * shared >= alike * (len(one) + len(other)) and SequenceMatcher(None, one, other).ratio() >= alike


def _twins(sentence: Sentence, parts: list[str], right: set[str]) -> Iterator[tuple[int, int]]:
    """The runs of words that sound like a name. It may have been heard as one word more."""
    words = sentence.words
    bare = [_parts(word)[1] for word in words]
    for count in (len(parts) + 1, len(parts)):
        for first in range(len(words) - count + 1):
            heard, run = bare[first : first + count], words[first : first + count]
            if not all(heard) or any(_parts(word)[2] for word in run[:-1]):
                continue
            if not _is_name(heard, parts, run, right):
                continue
            # Plain words are what they seem, unless their capitals say that they were heard as part of a name.
            plain = [_is_plain(text, sentence.language) for text in heard]
            if not all(plain) or (len(parts) > 1 and not any(text.islower() for text in (heard[0], heard[-1]))):
                yield first, first + count


def _is_plain(word: str, language: str) -> bool:
    if language in dictionary.LANGUAGES:
        return dictionary.is_ordinary(dictionary.fold(word), language)
    return is_common(word.lower())


def _is_name(heard: list[str], parts: list[str], run: Sequence[Word], right: set[str]) -> bool:
    if len(heard) > len(parts):
        has_spare = set(parts).issubset(heard) or not PARTICLES.isdisjoint((heard[0].lower(), heard[-1].lower()))
        is_same = _sounds("".join(heard)) == _sounds("".join(parts))
        return not has_spare and is_same and len("".join(parts)) > FEWEST_LETTERS
    if len(parts) == 1:
        (text,), (part,) = heard, parts
        if text in right or len(part) < FEWEST_LETTERS:
            return False
        is_derived = fold(text).lower().startswith(fold(part).lower()[:-1]) and len(text) > len(
            part
        )  # Angola, angolano
        is_sure = run[0].confidence >= SURE or text.islower()
        return not is_derived and is_twin(text, part, 1 if is_sure else ALIKE)
    pairs = [(text, part) for text, part in zip(heard, parts, strict=True) if text != part]
    is_another = any(text in right or _is_other_gender(text, part) for text, part in pairs)
    is_close = all(is_twin(text, part, ALIKE_IN_A_NAME) for text, part in pairs)
    return not is_another and is_close and is_twin("".join(heard), "".join(parts))


def _is_other_gender(heard: str, written: str) -> bool:
    """Paulo and Paula, Manuel and Manuela."""
    short, long = sorted((fold(heard), fold(written)), key=lambda text: (len(text), text[-1] == "a"))
    return long in (short + "a", short.removesuffix("o") + "a")


def _respelt(words: Sequence[Word], parts: list[str]) -> list[Word]:
    if len(words) > len(parts):
        text = _parts(words[0])[0] + " ".join(parts) + _parts(words[-1])[2]
        return [Word(text, words[0].start, words[-1].end)]
    spelt = []
    for word, part in zip(words, parts, strict=True):
        before, text, after = _parts(word)
        if part not in (text, fold(text)):  # capitals often go without their accents
            spelt.append(Word(before + part + after, word.start, word.end))
    return spelt


def _parts(word: Word) -> tuple[str, ...]:
    """The marks before a word, its letters, and the marks after it."""
    match = _WORD.fullmatch(word.text)
    assert match
    return match.groups()


@functools.lru_cache(4096)
def _sounds(text: str) -> str:
    text = re.sub(r"[\W_]", "", fold(text.lower().replace("ç", "s")))
    for spelt, sound in _SOUNDS:
        text = spelt.sub(sound, text)
    return text
