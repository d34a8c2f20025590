"""Where a clause or a noun phrase can end early, and the risk that the cut breaks it or changes what it says."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from appliance.stories.summaries.lexicon import Lexicon
from appliance.stories.summaries.syntax import COMMAS, FINITE, NOMINAL, Node

NEVER = math.inf
MOST_KEPT = 28  # tokens: more would not fit in a title

_ACTION = re.compile("(ção|ções|ción|ciones|tions?|mi?entos?|ments?)$")
_CLOSING = (*NOMINAL, "adjective", "adverb", "participle", "infinitive", "gerund", "finite")
_OPENING = ("preposition", "coordinator", "subordinator", "participle", "gerund", "mark")


def endings(top: Node, nodes: Sequence[Node], words: Lexicon) -> Iterator[tuple[list[Node], float]]:
    """These nodes of the phrase that `top` heads: whole, and up to each place where they may stop."""
    prepositions = words.adjunct | words.genitive | words.purpose
    for count, last in enumerate(nodes[:MOST_KEPT], 1):
        kept, rest = list(nodes[:count]), nodes[count:]
        is_particle = last.relation == "fixed" and last.word not in prepositions  # "stepped down"
        if last.index < top.index or not (last.tag in _CLOSING or is_particle or last.text in '%"”»)'):
            continue
        if _splits_a_word(rest) or any(node.head in rest for node in kept if node is not top and node.tag != "mark"):
            continue
        lost = [node for node in rest if node.head in kept and node.tag != "mark"]
        # What is cut off first decides. The rest matters less, unless the clause cannot do without it.
        risk = max((_loss(node, words) * (0.6 if n else 1) for n, node in enumerate(lost)), default=0)
        if lost:
            risk += 0.4 * (rest[0].tag not in _OPENING and lost[0].relation in ("obl", "nmod", "acl"))
            risk += 0.6 * (last.word in words.superlative)
            risk += 0.4 * (last.tag == "noun" and rest[0].tag == "name")  # "the rock group | Chicago"
            risk += 0.6 * (last.word in words.empty and rest[0].tag != "mark" and _is_definite(last, words))
            said = next(node for node in reversed(kept) if node is top or not _is_in_aside(node, words))
            risk += said.tag not in NOMINAL and said.word in words.light | words.hedge | words.report | words.negation
        if risk < NEVER:
            yield kept, risk


def is_aside(node: Node, words: Lexicon) -> bool:
    said = " ".join(part.word for part in node.subtree if part.tag != "mark")
    return node.relation in ("advmod", "advcl", "obl", "obj", "nmod", "discourse") and bool(
        words.asides.fullmatch(said)
    )


def _splits_a_word(rest: Sequence[Node]) -> bool:
    """Whether more than punctuation hangs on to what was kept, as in "27.ª" and "US$"."""
    attached = takewhile(lambda node: not node.spaced and node.text not in COMMAS, rest)
    return any(re.search(r"[\w$€£%]", node.text) for node in attached)


def _is_in_aside(node: Node, words: Lexicon) -> bool:
    return any(is_aside(part, words) for part in [node, *node.ancestors[:2]])


def _loss(node: Node, words: Lexicon) -> float:
    """The risk of doing without a word and all that depends on it: 0 for none, and 1 for a likely fault."""
    head = node.head
    assert head
    openers = {opener.word for opener in _openers(node)}
    if openers & words.condition or (node.word in words.report and not node.having("ccomp", "obj", "xcomp", "obl")):
        return NEVER
    if is_aside(node, words):
        return 0
    if node.relation == "obl" and openers & words.completing and not node.is_set_off:
        return NEVER
    if openers & words.relative and node.relation != "relcl" and head.tag in NOMINAL and not node.is_set_off:
        return 0.7  # "a continent | where…"
    is_verbal = node.is_clause or node.tag in ("gerund", "infinitive")
    is_second = node.relation in ("ccomp", "obj") and any(  # a stop was lost
        head.index < other.index < node.index for other in head.having(node.relation)
    )
    if is_second or node.relation in ("parataxis", "discourse") or (node.relation == "conj" and is_verbal):
        shares_object = node.relation == "conj" and _is_bare(head, node, words) and not node.having("nsubj")
        return 0.05 + 0.5 * (shares_object and head.tag in FINITE)
    if node.relation == "conj":
        is_pair = bool(words.pair & head.words_around)
        is_listed = len(head.having("conj")) > 1 or node.tag in ("name", "number", "adjective")
        return NEVER if is_pair else 0.35 + 0.4 * is_listed
    if node.relation == "appos":
        return 0.1 if node.is_set_off or head.tag == "name" else 0.2 + 0.6 * _is_bare(head, node, words)
    if node.relation not in ("relcl", "acl", "advcl", "obl", "nmod"):
        return NEVER
    # "Did not resign over the scandal" and "the first to land" are not true in part.
    modifiers = {other.word for other in [head, *head.children] if other.index < node.index}
    risk = 0.5 * bool(modifiers & words.negation) + 0.5 * bool(modifiers & words.superlative)
    if node.is_set_off and not openers & words.genitive:
        return 0.1 + 0.5 * (_is_bare(head, node, words) and head.word in words.light | words.empty)
    if head.tag in NOMINAL and not openers & words.circumstance:
        return risk + _after_noun(node, head, openers, words)
    return risk + _after_verb(node, head, openers, words)


def _after_noun(node: Node, noun: Node, openers: set[str], words: Lexicon) -> float:
    is_first = _is_bare(noun, node, words)
    is_bare = is_first and noun.tag != "name" and not noun.having("amod", "compound", "nummod")
    if noun.tag in ("pronoun", "number") or (noun.word in words.empty and is_first):
        return 0.3 if openers & words.adjunct and noun.having("nummod") else NEVER
    if noun.tag == "name" and openers & words.genitive:  # "Universidade | de Coimbra"
        return 0.8
    # The last of a chain is missed least: "a origem dos financiamentos | da campanha".
    wanting = is_bare * {"nmod": 0.15, "obj": 0.3}.get(noun.relation, 0.5)
    if openers & words.adjunct or (node.tag == "gerund" and not noun.having("det")):
        return 0.15 + 0.5 * wanting
    if openers and not node.is_clause and node.relation != "relcl":
        is_term = openers <= words.genitive and len(node.subtree) == 2 and node.tag == "noun"  # "dor | de cabeça"
        # "Para o fornecimento | de dois reactores" needs its end, unless it closes such a chain itself.
        is_action = is_first and bool(_ACTION.search(noun.word)) and not noun.words_around & words.genitive
        return 0.4 + wanting + 0.3 * (is_term or is_action or node.tag == "infinitive")
    if noun.tag == "name":
        return 0.1
    # After "the", the clause says which one. In "they are the men | who…" it says everything.
    if node.relation == "relcl" and is_bare and not noun.having("det"):  # "in patients | who…"
        return 0.7
    defining = 0.6 if noun.having("cop") else 0.1 if noun.relation == "nmod" else 0.2
    return 0.25 + wanting + _is_definite(noun, words) * defining


def _is_definite(noun: Node, words: Lexicon) -> bool:
    return any(article.word in words.articles for article in noun.having("det", "case"))


def _after_verb(node: Node, verb: Node, openers: set[str], words: Lexicon) -> float:
    is_bare = _is_bare(verb, node, words)
    is_passive = verb.tag == "participle" and bool(verb.having("aux", "cop"))
    if is_bare and (verb.word in words.light or verb.relation in ("acl", "amod")):
        return NEVER
    if verb.word in words.asking and not openers & (words.adjunct | words.circumstance):
        return NEVER
    if openers & words.circumstance:
        return 0.1 + 0.3 * (is_bare and not is_passive)
    if openers & words.adjunct:
        return 0.15 + 0.4 * (verb.word in words.light) + (0.25 if is_passive else 0.7) * is_bare
    if node.tag == "infinitive" and not openers & words.purpose:  # "incentivou os fiéis | a investir"
        return NEVER if is_bare or verb.word in words.light else 0.7
    if is_bare or (verb.word in words.light and not openers & words.purpose):
        return NEVER
    return 0.3 if not openers or (node.tag not in NOMINAL and openers & words.purpose) else 0.45


def _openers(node: Node) -> list[Node]:
    """The prepositions and conjunctions before a phrase."""
    marks = node.having("case", "mark")
    if node.relation == "parataxis" and node.is_set_off and node.having("advcl"):
        return marks  # an "if" that opens the next sentence belongs to that one
    first = [other for other in node.subtree[:3] if other.tag not in ("mark", "coordinator")][:1]
    return [*marks, *(other for other in first if other.tag in ("adverb", "subordinator", "preposition", "pronoun"))]


def _is_bare(head: Node, before: Node, words: Lexicon) -> bool:
    """Whether nothing completes a word up to this dependent of it."""
    between = (other for other in head.children if head.index < other.index < before.index)
    return all(other.relation in ("punct", "advmod", "expl", "fixed") or is_aside(other, words) for other in between)
