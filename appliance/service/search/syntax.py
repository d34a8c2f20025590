"""What people type, as a query tree: words, "phrases", prefix*, AND, OR, NOT, NEAR/n, a leading minus, brackets."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from django.utils.translation import gettext as _

from appliance import dictionary
from appliance.service.search import analyser, expansion, filters, query
from appliance.service.search.document import PREFIX_LETTERS
from appliance.service.search.query import All, Any, Near, Not, Query

LONGEST_CHARACTERS = 1000
MOST_WORDS = 100
DEEPEST = 8
USUAL_NEAR, MOST_NEAR = 10, 100  # words between
AND, OR, NOT = ("AND", "E"), ("OR", "OU"), ("NOT", "NÃO", "NAO", "-")

QUOTES = '"“”„«»「」'
QUOTED = re.compile(f"[{QUOTES}][^{QUOTES}]*[{QUOTES}]?")
# A minus excludes only what it touches: in "Benfica - Porto" or "--", it is punctuation.
_TOKEN = re.compile(f"{QUOTED.pattern}|[()]|(?<!-)-(?=[^\\s-])|[^\\s(){QUOTES}-][^\\s(){QUOTES}]*")
_WORD = re.compile(f"[{analyser.CHARACTERS}]|[^\\W_{analyser.CHARACTERS}]+")
_NEAR = re.compile(r"NEAR|(?i:near|perto)/([0-9]{1,9})|PERTO")


class BadQuery(ValueError):
    """Its message is for the reader."""


def parse(text: str) -> Query:
    """Unclosed quotes and brackets, and operators with nothing to join, are taken as they were surely meant."""
    tokens = _tokens(text[:LONGEST_CHARACTERS])[::-1]
    words = sum(count_words(token) for token in tokens if not _is_operator(token))
    if len(text) > LONGEST_CHARACTERS or words > MOST_WORDS:
        raise BadQuery(_("That is too long: use at most 100 words and 1,000 characters."))
    parts = []
    while tokens:  # a stray closing bracket ends a part early
        parts.append(_alternatives(tokens, 0))
    found = [part for part in parts if part]
    return query.all_of(found) if found or not text.strip() else query.NOTHING


def phrase(text: str) -> Query:
    """Plain words in a row, or whoever the directory lists under them."""
    if re.search(r"\w\*$", text) and len("".join(analyser.terms(text)[-1:])) < PREFIX_LETTERS:
        raise BadQuery(_("Give at least three letters before a *."))
    return query.any_of(
        [expansion.plain(text if re.search(r"\w\*$", text) else text.rstrip("*")), filters.listed(text)]
    )


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def is_plain(text: str) -> bool:
    """Whether it is only words."""
    return all(map(_is_word, _tokens(text)))


def wanted_words(text: str) -> str:
    """Its words, without operators and what they exclude."""
    kept, depth, negated = [], 0, False
    for token in _tokens(text):
        if depth or negated:
            depth += (token == "(") - (token == ")" and depth > 0)
        elif not _is_operator(token):
            kept.append(token.strip(QUOTES + "*"))
        negated = token in NOT and not depth
    return " ".join(kept)


def _tokens(text: str) -> list[str]:
    """The ordinal signs would become letters."""
    return _TOKEN.findall(
        "".join(part if part in "ºª" else unicodedata.normalize("NFKC", part) for part in re.split("([ºª])", text))
    )


def _is_operator(token: str) -> bool:
    return token in (*AND, *OR, *NOT, "(", ")") or bool(_NEAR.fullmatch(token))


def _is_word(token: str) -> bool:
    return not _is_operator(token) and token[0] not in QUOTES


def _alternatives(tokens: list[str], depth: int) -> Query | None:
    """`tokens` is in reverse, and is used up as far as the closing bracket."""
    if depth > DEEPEST:
        raise BadQuery(_("That has too many brackets inside each other."))
    groups: list[list[Query]] = [[]]
    negated, within = False, None
    while tokens and (token := tokens.pop()) != ")":
        if token in OR:
            groups.append([])
        elif token in NOT:
            negated = not negated
        elif near := _NEAR.fullmatch(token):
            within = int(near[1] or USUAL_NEAR)
        elif token not in AND:
            part = _operand(token, tokens, depth, alone=negated or within is not None)
            if part and part != query.NOTHING:
                part = query.without(part) if negated else part
                groups[-1].append(_near(groups[-1].pop(), part, within) if within is not None and groups[-1] else part)
            negated, within = False, None
    found = [query.all_of(group) for group in groups if group]
    return query.any_of(found) if found else None


def _operand(token: str, tokens: list[str], depth: int, alone: bool) -> Query | None:
    """Takes the plain words that follow a word too, unless an operator binds one of them."""
    if token == "(":
        return _alternatives(tokens, depth + 1)
    if token[0] in QUOTES:
        return expansion.exact(token.strip(QUOTES).replace("*", " "))
    run = [token]
    while tokens and _is_word(tokens[-1]):
        run.append(tokens.pop())
    units = list(_units(run))
    kept = 1 if alone else len(units) - bool(tokens and _NEAR.fullmatch(tokens[-1]) and len(units) > 1)
    tokens += reversed(units[kept:])
    parts = [part for unit in units[:kept] if (part := phrase(unit)) != query.NOTHING]
    if len(parts) < 2:
        return parts[0] if parts else None
    whole = " ".join(units[:kept])
    return query.any_of([query.all_of(parts), expansion.run_together(whole), filters.listed(whole)])


def _units(words: Sequence[str]) -> Iterator[str]:
    """The words of one number stay together: "vinte e cinco"."""
    tokens = (token for language in dictionary.LANGUAGES for token in analyser.analyse(words, language))
    inside = {at for token in tokens for at in range(token.first + 1, token.last + 1)}
    edges = [at for at in range(len(words) + 1) if at not in inside]
    return (" ".join(words[first:end]) for first, end in pairwise(edges))


def _near(left: Query, right: Query, within: int) -> Query:
    if within > MOST_NEAR:
        raise BadQuery(_("NEAR reaches at most 100 words."))
    if not (_has_place(left) and _has_place(right)):
        raise BadQuery(_("NEAR joins words, phrases in quotes, or brackets with OR in them."))
    return Near((left, right), within)


def _has_place(part: Query) -> bool:
    return all(map(_has_place, part.parts)) if isinstance(part, Any) else not isinstance(part, All | Not)
