"""What a clause can do without, apart from its end: asides, its opening, and what describes its subject."""

from collections.abc import Collection, Iterator, Sequence

from appliance.stories.summaries import cuts, punctuation
from appliance.stories.summaries.lexicon import Lexicon
from appliance.stories.summaries.statements import Version
from appliance.stories.summaries.syntax import Node

SCENE_TOKENS = 4  # a longer opening delays the news, or is the end of the sentence before

_CORE = ("nsubj", "csubj", "aux", "cop", "expl", "amod", "det", "nummod", "compound", "flat", "fixed", "obj")


def versions(top: Node, nodes: list[Node], words: Lexicon, people: Collection[str]) -> list[Version]:
    """The clause, and then less and less of it."""
    opening = _opening(top, nodes, words)
    slow = [child for child in opening if len(child.subtree) > SCENE_TOKENS or child.tag == "adverb"]
    brisk = without_asides(nodes, words)
    found = [(some, sum(0.15 for child in slow if child in some)) for some in (nodes, brisk)]
    found.append((_without(brisk, opening), sum(0.05 if child in slow else 0.2 for child in opening if child in brisk)))
    for subject in _subjects(top):
        if inserts := [child for child in subject.children + top.having("nsubj") if _is_insert(child, subject, top)]:
            found += [(_without(some, inserts), risk + 0.05) for some, risk in found]
        shortest, risk = found[-1]
        firsts = [first for first in _name_starts(subject, people) if first in shortest and first.index < top.index]
        found += [(shortest[shortest.index(first) :], risk + 0.1) for first in firsts[:1]]
    distinct = {tuple(some): risk for some, risk in reversed(found)}
    return [(list(some), risk) for some, risk in distinct.items()]


def without_asides(nodes: list[Node], words: Lexicon) -> list[Node]:
    return _without(nodes, [node for node in nodes if node.head in nodes and cuts.is_aside(node, words)])


def _opening(top: Node, nodes: list[Node], words: Lexicon) -> list[Node]:
    """The phrases before the subject, but for those without which the rest is not what was said."""
    start = top.along_with([child for child in top.having(*_CORE) if child in nodes])[0].index
    needed = words.condition | words.negation | words.hedge | words.report
    fronted = [child for child in top.children if child.index < start and child.tag != "mark" and child in nodes]
    reported = top.having("ccomp") if top.word in words.report else []
    return [child for child in fronted if child not in reported and not needed & child.words_around]


def _subjects(top: Node) -> Iterator[Node]:
    for subject in [child for child in top.having("nsubj") if child.index < top.index]:
        yield subject
        if subject.tag == "noun" and len(subject.children) == 1:  # "Actor and investor Tom Reed" is one person
            yield from (other for other in subject.having("conj") if other.having("compound"))


def _name_starts(subject: Node, people: Collection[str]) -> Iterator[Node]:
    """Where the name begins in "The mayor of Leeds, Ann Price"."""
    for person in [node for node in [subject, *subject.having("appos")] if node.tag == "name"]:
        name = person.along_with(person.having("flat", "compound"))
        yield from (node for n, node in enumerate(name[:-1]) if punctuation.as_said(name[n:]) in people)


def _is_insert(node: Node, subject: Node, top: Node) -> bool:
    """Whether it only describes the subject: "Ann Price, the mayor, said", "Ann Price who won said"."""
    if not subject.index < node.index < top.index or node.tag == "name":
        return False
    if node.relation in ("appos", "nsubj"):
        return node.is_set_off or (subject.tag == "name" and bool(node.having("det")))
    return node.relation in ("relcl", "acl") and (node.is_set_off or subject.tag == "name")


def _without(nodes: list[Node], tops: Sequence[Node]) -> list[Node]:
    dropped = {node for top in tops for node in top.subtree}
    return [node for node in nodes if node not in dropped]
