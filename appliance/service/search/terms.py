"""What the database knows of a document, and what it can therefore tell of a query.

A document is filed under its tokens, each two neighbours, its marked tokens and its facets, with no positions. That
settles most queries. For the rest it gives bounds, and the matcher reads the stories that lie between them.

It is also filed under what it has for each sound. A name may sound a little like one that is in thousands of stories:
once the matcher has judged that in a few, the database can settle the others.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, permutations, product
from typing import NamedTuple

from msgspec.structs import replace

from appliance.service.search import matcher, query
from appliance.service.search.document import BREAK, Document
from appliance.service.search.query import NOTHING, All, Facet, Mark, Near, Not, Phrase, Query, Slot, Sound

MOST_PAIRS = 16
MOST_TERMS = 20_000  # PostgreSQL holds 1 MB of them for a story
UNFILED = query.facet("unfiled", "")  # a story with more is under this alone, and is read for every query


class Bounds(NamedTuple):
    """Trees in which each leaf is a Facet that holds a term, or a term's beginning and a *."""

    lower: Query  # whatever has this matches
    upper: Query  # whatever matches has this
    doubt: Query = NOTHING  # whatever lies between the two has this


def of(document: Document) -> set[str]:
    tokens = document.tokens
    found = {*tokens, *document.keys, *(_pair(*pair) for pair in pairwise(tokens) if BREAK not in pair)}
    found.update(_hearing(key, document) for key in document.keys if key.startswith(query.SOUND_PREFIX))
    for token, marks in zip(tokens, document.marks, strict=True):
        found.update(_marked(token, mark) for mark in (Mark(marks) if marks and token != BREAK else ()))
    return found - {BREAK} if len(found) <= MOST_TERMS else {UNFILED.key}


def bounds(tree: Query, sample: Sequence[Document] = ()) -> Bounds:
    """They hold whatever the sample is, and are tighter if it is of the stories that were in doubt."""
    match tree:
        case Facet(key):
            return Bounds(Facet(key), Facet(key))
        case Phrase():
            return _phrase(tree)
        case Sound():
            return _sound(tree, sample)
        case Near(parts):
            upper = query.all_of(bounds(part, sample).upper for part in parts)
            return Bounds(_side_by_side(*parts), upper, upper)
        case Not(part):
            lower, upper, doubt = bounds(part, sample)
            return Bounds(query.negation(upper), query.negation(lower), doubt)
    lowers, uppers, doubts = zip(*(bounds(part, sample) for part in tree.parts), strict=True)
    if not isinstance(tree, All):
        return Bounds(query.any_of(lowers), query.any_of(uppers), query.any_of(doubts))
    # A part's doubt says more than its upper bound does, so a lone one need not be asked for twice.
    is_lone = sum(doubt != NOTHING for doubt in doubts) == 1
    others = [upper for upper, doubt in zip(uppers, doubts, strict=True) if not is_lone or doubt == NOTHING]
    return Bounds(query.all_of(lowers), query.all_of(uppers), query.all_of([*others, query.any_of(doubts)]))


def _sound(sound: Sound, sample: Sequence[Document]) -> Bounds:
    right: list[Query] = []
    unjudged: list[Query] = []
    for key in sound.keys:
        filed = [(_hearing(key, document), document) for document in sample if key in document.facets]
        counts = Counter(term for term, _ in filed)
        usual = {Facet(term): document for term, document in filed if counts[term] > 1}
        right += [term for term, document in usual.items() if matcher.matches(replace(sound, keys=(key,)), document)]
        unjudged.append(query.all_of([Facet(key), query.negation(query.any_of(usual))]))
    return Bounds(query.any_of(right), query.any_of([*right, *unjudged]), query.any_of(unjudged))


def _hearing(key: str, document: Document) -> str:
    """One term for all that the matcher reads under a sound's key."""
    return query.key(key, repr(sorted({document.heard(first, end) for first, end, _ in document.spans(key)})))


def _side_by_side(left: Query, right: Query) -> Query:
    """Words that are neighbours are near, which settles most of the stories that have two common ones."""
    ones, others = (
        [leaf for leaf in query.wanted(side) if isinstance(leaf, Phrase) and _is_plain_word(leaf)][:1]
        for side in (left, right)
    )
    return query.any_of(
        _pairs(*order) or NOTHING
        for one, other in product(ones, others)
        for order in permutations((*one.slots, *other.slots))
    )


def _is_plain_word(phrase: Phrase) -> bool:
    return len(phrase.slots) == 1 and not (phrase.language or phrase.only_sure or phrase.slots[0].mark)


def _phrase(phrase: Phrase) -> Bounds:
    slots = phrase.slots
    needs: list[Query] = [query.facet("language", phrase.language)] if phrase.language else []
    paired = [_pairs(*neighbours) for neighbours in pairwise(slots)]
    needs += filter(None, paired)
    for at, slot in enumerate(slots):
        if slot.mark or not any(paired[max(at - 1, 0) : at + 1]):
            needs.append(_any_form(slot, slot.mark))
    upper = query.all_of(needs)
    if len(slots) > 2 or (len(slots) == 2 and (not paired[0] or any(slot.mark for slot in slots))):
        return _at_most(upper)
    if not phrase.only_sure:
        return Bounds(upper, upper)
    doubtful = _any_form(slots[0], Mark.DOUBTFUL)
    return Bounds(query.all_of([upper, Not(doubtful)]), upper, query.all_of([upper, doubtful]))


def _pairs(one: Slot, other: Slot) -> Query | None:
    if one.is_prefix or math.prod((len(one.forms), len(other.forms))) > MOST_PAIRS:
        return None
    return query.any_of(Facet(_pair(*pair) + "*" * other.is_prefix) for pair in product(one.forms, other.forms))


def _any_form(slot: Slot, mark: int) -> Query:
    return query.any_of(Facet(_marked(form, mark) + "*" * slot.is_prefix) for form in slot.forms)


def _at_most(upper: Query) -> Bounds:
    return Bounds(NOTHING, upper, upper)


def _pair(one: str, other: str) -> str:
    return f"_{one}_{other}"


def _marked(token: str, mark: int) -> str:
    return f"__{mark:d}{token}" if mark else token
