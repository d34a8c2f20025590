"""The ways to cut a sentence down to a clause or a noun phrase that stands alone, each with the risk that it runs."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from appliance.stories.summaries import cuts, flaws, lexicon, punctuation, statements, syntax, trims
from appliance.stories.summaries.lexicon import Lexicon
from appliance.stories.summaries.punctuation import bare
from appliance.stories.summaries.syntax import Node

MOST_RISK = 1.0

_JAPANESE_SUBJECT = re.compile("[はが]、?")


class Clause(NamedTuple):
    text: str  # with a capital only if it starts with a name
    risk: float  # of being broken, or of saying what the sentence did not: 0 for none, and 1 for a likely fault


def of(sentence: str, language: str, people: Collection[str] = ()) -> list[Clause]:
    """What the sentence states. A question states nothing."""
    if re.search(r"[?？]\W*$", sentence):
        return []
    if language not in syntax.LANGUAGES:
        return _safest(_japanese(sentence) if language == "ja" else _between_commas(sentence))
    words, nodes = lexicon.of(language), syntax.parse(sentence)
    found = list(_stated(nodes, words, people))
    for part in _resplit(nodes):
        found += [Clause(text, risk + 0.2) for text, risk in _stated(syntax.parse(part), words, people)]
    return _safest(found)


def noun_phrases(sentence: str, language: str) -> list[Clause]:
    """What the sentence speaks of, with no article: "search for the wreckage"."""
    if language not in syntax.LANGUAGES:
        return []
    words, found = lexicon.of(language), []
    for top in syntax.parse(sentence):
        is_head = top.tag == "noun" and top.relation not in ("compound", "flat", "fixed", "amod")
        is_denied = any(node.words_around & words.negation for node in [top, *top.ancestors])
        if not is_head or is_denied or top.word in words.empty:
            continue
        whole = top.along_with([child for child in top.children if _describes(child, top)])
        for kept, cutting in cuts.endings(top, trims.without_asides(whole, words), words):
            is_unbroken = kept[-1].index - kept[0].index < len(kept)
            if is_unbroken and not any(node.tag in syntax.FINITE or node.text in syntax.COMMAS for node in kept):
                found.append(Clause(punctuation.tidied(kept), cutting / 2 + flaws.of(top, kept, words)))
    return _safest(found)


def _describes(node: Node, noun: Node) -> bool:
    if node.index > noun.index:
        return node.relation != "appos"
    is_owner = node.relation == "det" and node.tag in ("name", "noun")
    return is_owner or (node.relation in ("amod", "compound", "nmod") and not node.having("cc"))


def _stated(nodes: Sequence[Node], words: Lexicon, people: Collection[str]) -> Iterator[Clause]:
    for top in nodes:
        for whole, stating in statements.of(top, words):
            for trimmed, trimming in trims.versions(top, whole, words, people):
                for kept, cutting in cuts.endings(top, trimmed, words):
                    if (risk := stating + trimming + cutting) < MOST_RISK:
                        yield Clause(punctuation.tidied(kept), risk + flaws.of(top, kept, words))


def _resplit(nodes: Sequence[Node]) -> Iterator[str]:
    """Where a recogniser lost a full stop, the noun before the second verb may belong to either sentence."""
    later = [node for root in nodes if not root.head for node in root.having("parataxis", "conj")]
    for second in [node for node in later if node.is_clause and not node.is_set_off and not node.having("cc")]:
        verb = min(node.index for node in [second, *second.having("aux", "cop", "expl", "advmod")])
        name = list(takewhile(lambda node: node.tag == "name", reversed(nodes[:verb])))
        if second.having("nsubj") and not name:
            yield punctuation.as_said(nodes[:verb]) + "."
        elif name and name[-1].relation == "appos":
            yield punctuation.as_said(nodes[name[-1].index :])


def _japanese(sentence: str) -> Iterator[Clause]:
    """The verb comes last, so phrases go from the front or the middle, and the subject stays."""
    phrases = re.findall("[^、]+、?", sentence)
    for first in range(len(phrases)):
        rest = "".join(phrases[first:])
        subjects = [phrase for phrase in phrases[:first] if phrase.endswith(("は、", "が、"))]
        is_orphan = first > 0 and not subjects and not _JAPANESE_SUBJECT.search(rest)
        yield Clause(bare("".join(subjects[:1]) + rest), min(0.15 * first, 0.4) + 0.1 * bool(subjects) + is_orphan)


def _between_commas(sentence: str) -> Iterator[Clause]:
    """In a language whose grammar we lack."""
    yield Clause(bare(sentence), 0)
    yield from (Clause(bare(sentence[: comma.start()]), 0.6) for comma in re.finditer("[,;] ", sentence))


def _safest(found: Iterable[Clause]) -> list[Clause]:
    """Each text once, at its least risk."""
    risks = dict(sorted(found, key=lambda clause: -clause.risk))
    sound = [Clause(text, risk) for text, risk in risks.items() if text and risk < MOST_RISK]
    return [clause for clause in sound if punctuation.is_balanced(clause.text)]
