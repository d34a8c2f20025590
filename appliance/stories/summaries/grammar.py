"""Parts of speech, as far as is needed to see where a clause begins and ends.

Small words are listed in models/headlines, verbs come from the dictionary, and neighbours settle the rest.
"""

import functools
import itertools
import re
import tomllib
from collections.abc import Sequence
from typing import NamedTuple

from appliance import dictionary, hub, numerals

FOLDER = hub.SHIPPED / "headlines"

# A tag is one letter, so that a sentence's tags are a string that patterns can be matched against.
LISTED = {
    "determiner": "d",
    "adjunct": "p",  # a preposition whose phrase can be done without: "in Paris"
    "bound": "o",  # one that completes the word before it: "of Paris"
    "coordinator": "c",
    "subordinator": "s",
    "conditional": "i",
    "relative": "r",
    "auxiliary": "x",
    "verb": "v",
    "report": "t",  # "says": what follows is somebody's claim
    "finding": "k",  # "reveals": what follows is given as a fact
    "source": "a",  # "according to"
    "modifier": "m",
    "negation": "z",
    "pronoun": "h",
}
NOUN, NAME, NUMBER, UNKNOWN, NONFINITE, COMMA = "n", "N", "0", "u", "g", ","
NOUNS, FINITE = "nN0u", "xvtk"

_TOKEN = re.compile(r"--|[–—]|[^\s,;:–—]+(?:[,:–]\d[^\s,;:]*)*|[,;:]")
_EDGES = "\"'“”‘’«»()[].!?…¿¡"
_CLITIC = re.compile(r"-(se|lhes?|me|nos|[ln]?[oa]s?)$")
_SUBJUNCTIVE = re.compile("(r|re[mn]|ss?e[mn]?)$")
_STRETCH = re.compile(r"[^csirh,]+")  # holds one finite verb


class Token(NamedTuple):
    text: str
    word: str  # in lower case, without the marks around it
    tag: str


class Grammar(NamedTuple):
    tags: dict[str, str]  # of words, and of pairs joined by "_"
    incomplete: frozenset[str]
    inseparable: frozenset[str]  # prepositions before which no cut is made
    genitives: frozenset[str]  # but for these, after another such phrase
    purposes: frozenset[str]  # and these, before an infinitive
    superlatives: frozenset[str]  # "the first team" is true only with what follows
    backward: frozenset[str]  # "also" leans on what was said before
    pairs: frozenset[str]  # "between" needs both sides of the "and"
    asides: re.Pattern[str]
    endings: dict[str, re.Pattern[str]]


@functools.cache
def of(language: str) -> Grammar | None:
    if language not in dictionary.LANGUAGES:
        return None
    table = tomllib.loads((FOLDER / f"{language}.toml").read_text("utf-8"))
    return Grammar(
        {word: tag for part, tag in LISTED.items() for word in table[part].split()},
        frozenset(table["incomplete"].split()),
        frozenset(table["inseparable"].split()),
        frozenset(table["genitive"].split()),
        frozenset(table["purpose"].split()),
        frozenset(table["superlative"].split()),
        frozenset(table["backward"].split()),
        frozenset(table["pair"].split()),
        re.compile("|".join(table["asides"])),
        {form: re.compile(table[form]) for form in ("finite", "past", "nonfinite") if form in table},
    )


def tag(text: str, language: str, grammar: Grammar) -> list[Token]:
    texts = _TOKEN.findall(text)
    words = [text.strip(_EDGES).lower().replace("’", "'") for text in texts]
    tags = _listed(texts, words, grammar)
    for numeral in numerals.find(words, language):
        if numeral.kind != "ordinal" and (numeral.value > 1 or numeral.end - numeral.start > 1):
            tags[numeral.start : numeral.end] = NUMBER * (numeral.end - numeral.start)
    doubts = {}  # a word that may be a finite verb, and how likely that is
    for n, word in enumerate(words):
        before = next((tag for tag in reversed(tags[:n]) if tag not in "mz"), "")
        if tags[n] == NOUN:
            reading = _english if language == "en" else _romance
            tags[n], doubts[n] = reading(word, before, words[n - 1] if n else "", language, grammar)
        tags[n] = _in_context(tags[n], before, words[n : n + 2], language)
        if n and language != "en" and words[n - 1] == "a" and tags[n] == NONFINITE:
            tags[n - 1] = "o"
        is_supposed = n > 1 and (tags[n - 2] == COMMA or (tags[n - 2] in NOUNS and _SUBJUNCTIVE.search(word)))
        if n > 1 and words[n - 1] == "se" and tags[n] in FINITE + NONFINITE and not is_supposed:
            tags[n - 1] = "m"  # not "if"
    for stretch in _STRETCH.finditer("".join(tags)):
        _choose_verb(tags, words, range(*stretch.span()), doubts)
    return list(itertools.starmap(Token, zip(texts, words, tags, strict=True)))


def _listed(texts: Sequence[str], words: Sequence[str], grammar: Grammar) -> list[str]:
    tags: list[str] = []
    for n, (text, word) in enumerate(zip(texts, words, strict=True)):
        if len(tags) > n:
            continue
        capital = text.lstrip(_EDGES)[:1].isupper()
        phrases = (words[n : n + length] for length in (3, 2))
        if not any(map(str.isalnum, word)):
            tags.append(NOUN if text in "%&$€" else COMMA)
        elif any(map(str.isdigit, word)):
            tags.append(NUMBER)
        elif capital and (n or word not in grammar.tags) and not re.match(r"i\b", word) and (n or _is_name(text)):
            tags.append(NAME)
        elif phrase := next((some for some in phrases if len(some) > 1 and "_".join(some) in grammar.tags), None):
            tags += [grammar.tags["_".join(phrase)], *"m" * (len(phrase) - 1)]
        else:
            tags.append(grammar.tags.get(word) or grammar.tags.get(_CLITIC.sub("", word), NOUN))
    return tags


def _is_name(first: str) -> bool:
    """A sentence's first word has a capital whatever it is."""
    folded = dictionary.fold(_CLITIC.sub("", first.strip(_EDGES)))
    return first.isupper() or not any(dictionary.is_ordinary(folded, code) for code in dictionary.LANGUAGES[:2])


def _in_context(tag: str, before: str, words: Sequence[str], language: str) -> str:
    """Listed words that are something else after certain others: "a espera", "will have", "in that city"."""
    if tag in FINITE and before in ("d", "o", "p") and language != "en":
        return tag if tag == "x" and words[0] not in ("era", "vão", "son") else NOUN
    if tag in FINITE and language == "en" and (before in ("d", "o") or (before == "x" and tag != "v")):
        return NOUN if before == "d" and tag != "x" else NONFINITE if before != "d" else tag
    if words[0] == "that" and before in ("", "o", "p", "c"):
        return "h"
    if tag == "i" and words[0] == "se" and before in ("r", "s", "i"):
        return "m"
    if tag in "ai" and before in ("d", "o", "p", "x") and words[0] != "se":  # "o segundo", "no caso"
        return NOUN
    return tag


def _romance(word: str, before: str, previous: str, language: str, grammar: Grammar) -> tuple[str, float]:
    bare = _CLITIC.sub("", word)
    headwords = _headwords(bare, language)
    is_verb = any(headword.endswith(dictionary.VERB_ENDINGS) and bare != f"{headword}es" for headword in headwords)
    if grammar.endings["nonfinite"].search(bare) and before != "d":
        if participle := re.fullmatch(r"(\w{3,}[aií])d[oa]s?", bare):
            is_verb = before not in "op" and bool(_headwords(participle[1] + "ndo", language))
        elif bare.endswith("r") and before == NOUN:  # "área escolar"
            is_verb = False
        return (NONFINITE if is_verb or before == "x" else NOUN), 0
    if grammar.endings["past"].search(bare) and (is_verb or not headwords) and before != "d":
        return "v", 0
    if bare != word:
        return ("v" if grammar.endings["finite"].search(bare) else NONFINITE), 0
    if is_verb and word.endswith("mos"):
        return "h", 0  # "we", as good as said
    if word.endswith("mente"):
        return "m", 0
    if _is_unknown(word, language):
        return UNKNOWN, 0
    if previous == "se" and grammar.endings["finite"].search(word):
        return "v", 0
    if before in ("d", "o", "p") or not grammar.endings["finite"].search(word):
        return NOUN, 0
    if is_verb:
        return ("v", 0) if word.endswith(("m", "n", "u", "ó")) else (NOUN, 2)
    # The dictionary gives a form one headword, so "visita" is only a noun there.
    return NOUN, 0.5 * (word.endswith("a") and f"{word}r" in _headwords(f"{word}ndo", language))


def _english(word: str, before: str, previous: str, language: str, grammar: Grammar) -> tuple[str, float]:
    headwords = _headwords(word, language)
    if word.endswith("ly") and not any(dictionary.forms_of(word, language)[1:]) and before != "d":
        return "m", 0
    if _is_unknown(word, language):
        return UNKNOWN, 0
    if before in ("d", "p") or (before == "o" and previous != "to"):
        return NOUN, 0
    follows_subject = before != "" and before in NOUNS + "hrc,"
    if (grammar.endings["past"].search(word) and not word.endswith("eed")) or word in ("agreed", "freed"):
        return NONFINITE, 3 * follows_subject
    if grammar.endings["nonfinite"].search(word):
        return (NONFINITE, {NOUN: 0.1, NAME: 0.9}.get(before, 0)) if headwords != [word] or word == "be" else (NOUN, 0)
    if not any(form.endswith("ing") for headword in headwords for form in dictionary.forms_of(headword, language)):
        return NOUN, 0
    if word in headwords and (previous == "to" or (before == "x" and not re.match("is|are|was|were|ha", previous))):
        return NONFINITE, 0
    plural = re.search("[^'su]s$", previous) is not None or previous in (
        "police",
        "people",
        "children",
        "men",
        "women",
        "we",
        "they",
        "you",
    )
    agrees = plural == (word in headwords) or (before == NAME and word not in headwords) or before == "r"
    return NOUN, 1.0 * (follows_subject and agrees and before != ",")


def _choose_verb(tags: list[str], words: Sequence[str], stretch: range, doubts: dict[int, float]) -> None:
    """Where no word is surely the verb, the likeliest is. One that an object follows is likelier."""
    before = "".join(tags[: stretch.start])
    # After "Ana Lobo, who" come that clause's verb and then hers.
    wanted = 1 + bool(re.fullmatch(f"[^{FINITE}]*N,?r", before))

    def likelihood(n: int) -> float:
        following, word = (tags[n + 1], words[n + 1]) if n + 1 < len(tags) else ("", "")
        if word == "by" or (word in ("of", "de", "do", "da", "del") and doubts[n] < 2):
            return 0
        if doubts[n] == 0.5 and following not in ("d", "N", "0", "r") and tags[n - 1] != NAME:
            return 0
        if doubts[n] == 1 and n + 1 == stretch.stop and following != "r":
            return 0
        if words[n].endswith("ing") and any(tag in FINITE for tag in tags):
            return 0  # "-ing" stands for a verb only in the clipped style of an anchor's lead
        return doubts[n] * (2 if following in ("d", "N", "0", "r") else 0.8 if following == NOUN else 1) - n / 1000

    likeliest = sorted((n for n in stretch if doubts.get(n)), key=likelihood, reverse=True)
    for rank, n in enumerate(likeliest, 1 + sum(tags[n] in FINITE for n in stretch)):
        if rank <= wanted and likelihood(n) > (0 if rank == 1 else 1.9):
            tags[n] = "v"


def _headwords(word: str, language: str) -> list[str]:
    return [form.headword for form in dictionary.lookup(dictionary.fold(word), language) if form.text.lower() == word]


def _is_unknown(word: str, language: str) -> bool:
    """Probably misheard. The Portuguese dictionary has some words only with their old silent letter: "interacção"."""
    spellings = [word, *(f"{word[:n]}c{word[n:]}" for n, letter in enumerate(word) if letter in "çt")]
    return word.isalpha() and not any(dictionary.lookup(dictionary.fold(one), language) for one in spellings)
