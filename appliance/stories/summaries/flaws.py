"""What keeps some words of a sentence from standing alone: they are garbled, or lean on what is around them."""

import re
from collections.abc import Sequence
from itertools import pairwise

from appliance.stories.summaries import cuts
from appliance.stories.summaries.lexicon import Lexicon
from appliance.stories.summaries.syntax import FINITE, MOST_TOKENS, NOMINAL, Node

_CLITIC = re.compile("-(l?[oa]s?|lhes?)$")
# These make a clause. The parser's doubt about the rest says little: wherever they go, the same words are kept.
_CORE = ("nsubj", "csubj", "obj", "ccomp", "xcomp", "aux", "cop", "mark")


def of(top: Node, kept: Sequence[Node], words: Lexicon) -> float:
    """From 0 for none to 1 for a likely fault."""
    is_supposed = any(node.tag == "subjunctive" for node in [top, *top.having("aux", "cop")])
    is_cut_short = kept[-1].index >= MOST_TOKENS - 3  # the parser never saw how it goes on
    arcs = [(node, head) for head in kept for node in head.children if node in kept and node is not top]
    oddness = sum(_oddness(node, head, kept, words) for node, head in arcs)
    oddness += 0.7 * sum(_is_stranded(node, following, words) for node, following in pairwise(kept))
    return 0.6 * is_supposed + is_cut_short + oddness + _leaning(kept, words)


def _oddness(node: Node, head: Node, kept: Sequence[Node], words: Lexicon) -> float:
    """The parser gives a tree for any words. Where they are no sentence, it is unsure or the tree is odd."""
    first = next(other for other in head.having(node.relation) if other in kept)
    is_named = node.tag == "name" and node.subtree[0].index == first.index + 1  # "his wife Ann"
    is_far = node.index > head.index + 1 and head.relation != "nsubj" and not node.is_set_off
    is_compound = node.relation == "fixed" or bool(node.having("case") and node.having("obl"))  # "because of"
    signs = (
        (0.4 * (1 - node.confidence), node.relation in _CORE),
        (0.7, _runs_on(node, head, kept) and node.word not in words.report),
        (0.7, node.relation in ("nsubj", "obj", "cop") and node is not first and not is_named),
        (0.4, node.relation == "appos" and node.tag == "name" and is_far),
        (1.0, node.relation == "mark" and node.tag == "subordinator" and head.tag in NOMINAL and not head.is_clause),
        (0.5, node.tag in ("preposition", "determiner") and head.index < node.index and not is_compound),
        (0.5, node.relation == "case" and node.word in words.locative and node is not first),  # "for at"
        (0.1 * (1 + len(node.having("nsubj"))), node.relation == "conj" and node.is_clause),  # one news is enough
    )
    return sum(risk for risk, is_shown in signs if is_shown)


def _is_stranded(node: Node, following: Node, words: Lexicon) -> bool:
    """An article or a possessive before a verb shows a misheard word."""
    is_possessive = node.word in words.anaphor and node.relation in ("det", "mark")
    return (is_possessive or node.word in words.indefinite) and following.tag in ("infinitive", "coordinator")


def _runs_on(node: Node, head: Node, kept: Sequence[Node]) -> bool:
    """Whether it lacks the word or the comma that would join it to its head."""
    match node.relation:
        case "conj":
            return not any(
                other.relation == "cc" and other.index > head.index for other in head.subtree if other in kept
            )
        case "appos":
            return node.tag in ("noun", "number") and head.relation != "nmod" and not node.is_set_off
        case "advcl" | "acl":
            return node.tag in FINITE and not node.having("mark", "advmod")
        case "nmod":
            return node.index > head.index and bool(node.having("det")) and not node.having("case")
        case "nsubj":
            return bool(node.having("case"))
    return node.relation in ("parataxis", "dep", "discourse")


def _leaning(kept: Sequence[Node], words: Lexicon) -> float:
    risk, has_owner = 0.0, False
    for node in kept:
        head = node.head or node
        is_grammar = node.relation in ("mark", "expl") or (head.relation == "relcl" and node.tag == "pronoun")
        if (node.word in words.personal and node.text != "US") or node.tag == "personal":
            risk += 1
        elif node.word in words.pointer and not is_grammar and not cuts.is_aside(head, words):
            risk += 0.5 if has_owner and node.relation != "det" else 0.8
        elif node.word in words.anaphor or (node.tag in FINITE and _CLITIC.search(node.word)):
            risk += 0.1 if _has_antecedent(node, kept, words) else 1 if node.word in words.human else 0.9
        elif node.word in words.studio:
            risk += 0.55
        has_owner |= node.tag in ("noun", "name")
    return risk


def _has_antecedent(pronoun: Node, kept: Sequence[Node], words: Lexicon) -> bool:
    """In "Police say he fled" and "Fans cheered her" the noun before it is somebody else."""
    nouns = [node for node in kept if node.tag in ("noun", "name") and node.index < pronoun.index]
    if pronoun.relation in ("obj", "iobj", "obl") and pronoun.head:
        same = {node for subject in pronoun.head.having("nsubj") for node in subject.subtree}
        nouns = [noun for noun in nouns if noun not in same]
    if pronoun.word in words.human:
        nouns = [noun for noun in nouns if noun.tag == "name" or (noun.having("det") and not noun.word.endswith("s"))]
        nouns = [noun for noun in nouns if not noun.words_around & words.locative]
    return bool(nouns)
