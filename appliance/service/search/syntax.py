"""What people type, as a query tree: words, "phrases", AND, OR, NOT, a leading minus, and brackets."""

import re
import unicodedata

from django.utils.translation import gettext as _

from appliance.service.search import analyser, query
from appliance.service.search.query import Query

LONGEST = 1000
MOST_WORDS = 100
DEEPEST = 8
AND, OR, NOT = ("AND", "E"), ("OR", "OU"), ("NOT", "NÃO", "NAO", "-")
OPERATORS = (*AND, *OR, *NOT, "(", ")")

_QUOTES = '"“”„«»「」'
QUOTED = re.compile(f"[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]?")
# A minus excludes only what it touches: in "Benfica - Porto" or "--", it is punctuation.
_TOKEN = re.compile(f"{QUOTED.pattern}|[()]|(?<!-)-(?=[^\\s-])|[^\\s(){_QUOTES}-][^\\s(){_QUOTES}]*")


class BadQuery(ValueError):
    """Its message is for the reader."""


def parse(text: str) -> Query:
    """Unclosed quotes and brackets, and operators with nothing to join, are taken as they were surely meant."""
    tokens = _tokens(text[:LONGEST])[::-1]
    words = sum(len(analyser.words(token)) for token in tokens if token not in OPERATORS)
    if len(text) > LONGEST or words > MOST_WORDS:
        raise BadQuery(_("That is too long: use at most 100 words and 1,000 characters."))
    parts = []
    while tokens:  # a stray closing bracket ends a part early
        parts.append(_alternatives(tokens, 0))
    found = [part for part in parts if part]
    return query.all_of(found) if found or not text.strip() else query.NOTHING


def is_plain(text: str) -> bool:
    """Whether it is only words."""
    return not any(token in OPERATORS or token[0] in _QUOTES for token in _tokens(text))


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text))


def _alternatives(tokens: list[str], depth: int) -> Query | None:
    if depth > DEEPEST:
        raise BadQuery(_("That has too many brackets inside each other."))
    groups: list[list[Query]] = [[]]
    negated = False
    while tokens and (token := tokens.pop()) != ")":
        if token in OR:
            groups.append([])
        elif token in NOT:
            negated = not negated
        elif token not in AND:
            part = _alternatives(tokens, depth + 1) if token == "(" else query.phrase(token)
            if part and part != query.NOTHING:
                groups[-1].append(query.Not(part) if negated else part)
            negated = False
    found = [query.all_of(group) for group in groups if group]
    return query.any_of(found) if found else None
