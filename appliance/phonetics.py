"""How words sound, by each language's rules of spelling, and how far a name is from what was heard.

Sounds are written with five vowels and these consonants: p b t d k g f v s z m n l r h, and X and J for those of
"shoe" and "measure". That is coarse on purpose: a recogniser's guess at a name keeps little more.
"""

import functools
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from appliance.languages import UNSPACED

VOWELS = "aeiou"

# Each rule is `letters>sounds`, and the first that fits at a place is taken. V is any vowel, and C any consonant.
_COMMON = "ph>f th>t sch>X tch>X sh>X zh>J kh>k ck>k cq>k q>k c(?=[eiy])>s c>k ç>s ñ>ni y>i w>u x>ks j>J"
_IBERIAN = "qu(?=[ei])>k gu(?=[ei])>g ch>X h>"
_RULES = {
    "en": r"""^kn>n ^gn>n ^wr>r ^ps>s ^x>z wh>u mb$>m gn$>n chr>kr chl>kl ch>X [ts]i(?=on|a[ln])>X ci(?=a)>X dg>J
        eigh>ei igh>ai [ao]ugh>o ^gh>g gh> que$>k qu>ku gu(?=[ei])>g g(?=[eiy])>J (?<=V)h(?!V)> (?<=C)le$>el
        eau>o ee>i ea>i ie>i ey$>i oo>u ou>u e[uw]>iu a[uw]>o o[aw]>o oe$>o a[iy]>ei e[iy]>ei ue$>u
        a(?=Ce$)>ei [iy](?=Ce$)>ai e(?=Ce$)>i ^u(?=CV)>iu (?<=VC)e$> (?<=VCC)e$> (?<=VC)e(?=s$)>
        (?<=C)[iu]r(?!V|r)>er (?<=^C)[iy](?=a[mn]$)>ai (?<=^CC)[iy](?=a[mn]$)>ai""",
    "pt": rf"lh>li nh>ni g(?=[ei])>J ^x>X (?<=i)x>X ou>o (?<=V)m$>n z$>s {_IBERIAN}",
    "es": rf"ll>i j>h g(?=[ei])>h z>s v>b ^x>X {_IBERIAN}",
    "gl": rf"ll>li nh>n x>X z>s v>b {_IBERIAN}",
    # A foreign name is often said as in its own language. These are for names that are asked for.
    "it": "sci(?=V)>X sc(?=[ei])>X ch>k gh>g c?ci(?=V)>X c?c(?=[ei])>X g?gi(?=V)>J g?g(?=[ei])>J gli>li gn>ni h>",
    "de": "tsch>X [cs]z>X rz>J ch>k w>v j>i ie>i ei>ai oe>e ue>u ae>e dt>t (?<=V)h(?!V)>",
    "fr": "eaux?>o au>o ou>u oi>ua [ae]i>e ch>X gn>ni qu>k gu(?=[ei])>g g(?=[ei])>J ^jean>Jan "
    "(?<=C)es?$> (?<=V)[tdx]$> h>",
    "zh": "x>X q>X zh>J ch>X",
}
SPOKEN = ("en", "pt", "es", "gl")
_SIGNS = {
    "it": r"sci|cc[ehi]|gi[aou]|gli|gn[aeio]|ch[ei]\w*[aeio]\b|zz|[tl]{2}[aio]\b",
    "de": r"sch|[cs]z|rz|ei[nmt]|[aou]e[^\W]|w\w*(?:k[aiy]|cz|mann?)\b",
    "fr": r"eau|oi[sxrt]?\b|ou|ier\b|[eu]x\b|\bjean|ault|ette\b|ène|ève",
    "zh": r"\b(?:x[iu]|q[i]|zh)",
}

# Consonants that are taken for one another: by their voicing, or by a small step in the mouth.
_CLASSES = str.maketrans("bvfdgzXJm", "ppptksssn", "h" + VOWELS)
_NEAR = {frozenset(pair) for pair in "pb td kg fv sz XJ sX zJ mn bv gJ".split()}  # noqa: SIM905
_NEIGHBOURS = {frozenset(pair) for pair in ("ei", "ou", "ae", "ao")}
_VOWEL_CLASSES = str.maketrans("eo", "iu")
GLIDE_COST, NEAR_COST, NEIGHBOUR_COST, VOWEL_COST, CONSONANT_COST = 0.15, 0.3, 0.3, 0.45, 0.9
BUDGET_A_SOUND, MOST_BUDGET = 0.19, 1.6
FREE_SOUNDS = (5, 3)  # which earn no budget, in a name of one word and of several
BEST_LIKELIHOOD = 0.9
FEWEST_SOUNDS, LONG_WORD_SOUNDS, LONG_NAME_SOUNDS = 3, 9, 14
LONG_SKELETON = 5  # consonants: from here on, one may be wrong


class Trust(IntEnum):
    """How far a written word can be taken for what was said. The more so, the less a name may differ from it."""

    GUESSED = 0  # the recogniser doubted it, or was unsure of a word that the dictionary lacks
    UNKNOWN = 1  # the dictionary lacks it, or the recogniser was unsure
    KNOWN = 2


_WEIGHTS = {Trust.GUESSED: 1.0, Trust.UNKNOWN: 1.8, Trust.KNOWN: 2.5}
_FEWEST_ALONE = {Trust.GUESSED: 4, Trust.UNKNOWN: 5, Trust.KNOWN: 7}  # sounds, in a name of which no word was written


class Spoken(NamedTuple):
    """A word of a name, or one that was heard."""

    text: str
    sounds: str
    language: str
    trust: Trust = Trust.KNOWN


@functools.lru_cache(maxsize=1 << 16)
def sounds(word: str, language: str) -> str:
    """A number is its digits, and sounds like no other."""
    letters = "".join(map(_latin, word.lower()))
    pattern, results = _compiled(language)
    said = pattern.sub(lambda found: results[(found.lastindex or 1) - 1], letters)
    return joined([said])


def skeleton(said: str) -> str:
    return re.sub(r"(\D)\1+", r"\1", said.translate(_CLASSES))


def outline(said: str) -> str:
    """The skeleton, with the first vowel and a last one: what a name shares with a known word that it is taken for."""
    first = next((sound for sound in said if sound in VOWELS), "")
    return f"{skeleton(said)}-{first}{said[-1] if said[-1] in VOWELS else ''}".translate(_VOWEL_CLASSES)


def shortened(bones: str) -> set[str]:
    """A long skeleton without each of its consonants but the first. Two that differ in one share such a key."""
    places = range(1, len(bones)) if len(bones) >= LONG_SKELETON else ()
    return {bones[:at] + bones[at + 1 :] for at in places if not bones[at].isdigit()}


def has_consonants_of(term: Sequence[str], heard: Sequence[str], language: str) -> bool:
    """A recogniser leans towards words that it knows, so the sound of "Yutu" bears "YouTube". This tells them apart."""
    written = skeleton(joined(sounds(word, language) for word in heard))
    asked = {skeleton(joined(sounds(word, code) for word in term)) for code in languages_of(" ".join(term))}
    return any({bones, *shortened(bones)} & {written, *shortened(written)} for bones in asked)


def languages_of(name: str) -> list[str]:
    """Those by whose rules a name may be read: any that is spoken on air, and one that its spelling points to."""
    return [*SPOKEN, *(language for language, sign in _SIGNS.items() if re.search(sign, name.lower()))]


def likelihood(name: tuple[Spoken, ...], heard: tuple[Spoken, ...]) -> float:
    """That a name was written as the words that were heard: 0 beyond what its length allows, and always under 1.

    Words that are spelt alike at either end are set aside. They allow the rest a little more, and not their own length,
    or one first name would make any two surnames alike.
    """
    if name[0].language in UNSPACED:
        name, heard = _one_word(name), _one_word(heard)
    shared = 0
    for edge in (0, -1):
        while name and heard and name[edge].text == heard[edge].text:
            shared += 1
            name, heard = (name[:-1], heard[:-1]) if edge else (name[1:], heard[1:])
    if not (name and heard):
        return 0.0 if name or heard else BEST_LIKELIHOOD
    said, trust = joined(word.sounds for word in name), min(word.trust for word in heard)
    if shared and len(said) >= FEWEST_SOUNDS:
        budget = BUDGET_A_SOUND * len(said) if len(said) > FEWEST_SOUNDS else NEAR_COST
    elif len(said) >= _FEWEST_ALONE[trust]:
        budget = (
            BUDGET_A_SOUND * max(len(said) - FREE_SOUNDS[len(name) > 1], 0) * (trust != Trust.KNOWN or len(name) > 1)
        )
    else:
        return 0.0
    budget = min(budget, MOST_BUDGET)
    if len(name) != len(heard) and len(said) < LONG_NAME_SOUNDS:
        budget /= 2
    if name[0].language != heard[0].language:  # a reading by foreign rules is one more guess
        if trust == Trust.KNOWN or not (shared or len(said) >= _FEWEST_ALONE[Trust.UNKNOWN]):
            return 0.0
        budget /= 2
    cost = distance(said, heard, budget)
    return round(BEST_LIKELIHOOD - 0.5 * cost / max(budget, NEAR_COST), 2) if cost <= budget + 1e-6 else 0.0


def _one_word(characters: Sequence[Spoken]) -> tuple[Spoken]:
    text, said = "".join(one.text for one in characters), joined(one.sounds for one in characters)
    return (Spoken(text, said, characters[0].language, min(one.trust for one in characters)),)


def joined(words: Iterable[str]) -> str:
    return re.sub(r"(\D)\1+", r"\1", "".join(words))


@functools.lru_cache(maxsize=1 << 12)
def distance(said: str, heard: tuple[Spoken, ...], budget: float) -> float:
    """An edit distance across word breaks, in which each edit weighs as much as the word that it falls in.

    It gives up past the budget.
    """
    losses, row = _losses(said), [0.0]
    for loss in losses:
        row.append(row[-1] + _WEIGHTS[heard[0].trust] * loss)
    before = ""
    for _, word, _, trust in heard:
        weight = _WEIGHTS[trust]
        nucleus = re.search(f"[{VOWELS}]+", word)
        stressed = nucleus.end() - 1 if nucleus else -1
        for at, (sound, loss) in enumerate(zip(word, _losses(word), strict=True)):
            # The first vowel tells John from Jane, and the last Fernando from Fernanda.
            is_telling = trust != Trust.GUESSED and sound in VOWELS
            own = weight * (4 if is_telling and at == len(word) - 1 else 2 if is_telling and at == stressed else 1)
            dropping = 0.0 if sound == before and not sound.isdigit() else own * loss
            above, row = row, [row[0] + dropping]
            for place, wanted in enumerate(said):
                changed = above[place] + own * _change(wanted, sound)
                row.append(min(changed, above[place + 1] + dropping, row[place] + own * losses[place]))
            before = sound
            if min(row) > budget + 1e-6:
                return math.inf
    return row[-1]


def _losses(said: str) -> list[float]:
    """What it costs to leave out each sound. Late in a long word, a vowel beside another is only a glide."""
    runs = [*re.finditer(f"[{VOWELS}]+", said)][1:] if len(said) >= LONG_WORD_SOUNDS else []
    glides = {at for run in runs if len(run[0]) > 1 for at in range(*run.span())}
    return [GLIDE_COST if at in glides else _loss(sound) for at, sound in enumerate(said)]


def _loss(sound: str) -> float:
    return (
        math.inf
        if sound.isdigit()
        else GLIDE_COST
        if sound == "h"
        else VOWEL_COST
        if sound in VOWELS
        else CONSONANT_COST
    )


@functools.cache
def _change(one: str, other: str) -> float:
    if one == other:
        return 0.0
    if one.isdigit() or other.isdigit():
        return math.inf
    if one in VOWELS and other in VOWELS:
        return NEIGHBOUR_COST if {one, other} in _NEIGHBOURS else VOWEL_COST
    return NEAR_COST if {one, other} in _NEAR else CONSONANT_COST + 0.1


@functools.cache
def _compiled(language: str) -> tuple[re.Pattern[str], list[str]]:
    rules = [rule.split(">") for rule in f"{_RULES.get(language, '')} {_COMMON}".split()]
    patterns = (letters.replace("V", "[aeiouy]").replace("C", "[^aeiouy]") for letters, _ in rules)
    return re.compile("|".join(f"({pattern})" for pattern in patterns)), [said for _, said in rules]


@functools.cache
def _latin(letter: str) -> str:
    """Without its accent. Katakana, in which Japanese writes foreign names, are spelt as Unicode names them."""
    name = unicodedata.name(letter, "")
    if name.startswith("KATAKANA"):
        return name.rpartition(" ")[2].lower().replace("v", "b") if "LETTER" in name and "SMALL TU" not in name else ""
    if letter in "çñ":
        return letter
    bare = unicodedata.normalize("NFKD", letter.translate(str.maketrans("øłđıæœß", "oldiees")))[0]
    return bare if bare.isalnum() else ""
