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
    brisk = without_asides(nodes, words)
    slow = [
        child for child in opening if len(child.subtree) > SCENE_TOKENS or child.tag == "adverb" or child not in brisk
    ]
    found = [(some, sum(0.15 for child in slow if child in some)) for some in (nodes, brisk)]
    found.append((_without(brisk, opening), sum(0.05 if child in slow else 0.2 for child in opening if child in brisk)))
    if inserts := [node for node in brisk if _is_parenthesis(node, brisk, top, words)]:
        found += [(_without(some, inserts), risk + 0.1) for some, risk in found[1:]]
    for subject in _subjects(top):
        if inserts := [child for child in subject.children + top.having("nsubj") if _is_insert(child, subject, top)]:
            found += [(_without(some, inserts), risk + 0.05) for some, risk in found]
        shortest, risk = found[-1]
        firsts = [first for first in _name_starts(subject, people) if first in shortest and first.index < top.index]
        found += [(shortest[shortest.index(first) :], risk + 0.1) for first in firsts[:1]]
    distinct = {tuple(some): risk for some, risk in reversed(found)}
    return [(list(some), risk) for some, risk in distinct.items()]


def without_asides(nodes: list[Node], words: Lexicon) -> list[Node]:
    return _without(nodes, _asides(nodes, words))


def _asides(nodes: list[Node], words: Lexicon) -> list[Node]:
    """In "the holidays are here", the last word is no aside."""
    found = [node for node in nodes if node.head in nodes and cuts.is_aside(node, words)]
    return [node for node in found if not _is_predicate(node, words)]


def _is_predicate(node: Node, words: Lexicon) -> bool:
    verb = node.head or node
    complements = [other for other in verb.having("obj", "obl", "xcomp", "ccomp", "advmod") if other.index > verb.index]
    return verb.word in words.light and complements == [node]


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
    if not subject.index < node.index < top.index:
        return False
    if node.tag == "name":  # the last word of "who starred in Casablanca" may be taken for a second subject
        return node.relation == "nsubj" and any(clause.index < node.index for clause in subject.having("relcl"))
    if node.relation in ("appos", "nsubj"):
        return node.is_set_off or (subject.tag == "name" and bool(node.having("det")))
    return node.relation in ("relcl", "acl") and (node.is_set_off or subject.tag == "name")


def _is_parenthesis(node: Node, nodes: list[Node], top: Node, words: Lexicon) -> bool:
    """Whether it stands between commas after the verb, before what completes it: "disse, em Braga, que…"."""
    is_loose = node.relation in ("obl", "relcl", "appos") and node.index > top.index and node.is_set_off
    if not is_loose or node.words_around & (words.condition | words.negation | words.hedge):
        return False
    last = max(part.index for part in node.subtree if part.tag != "mark")
    following = next((other for other in nodes if other.index > last and other.tag != "mark"), None)
    verbs = [verb for verb in node.ancestors if verb.index >= top.index]
    rest = (part for verb in verbs for child in verb.having("obj", "ccomp", "xcomp") for part in child.subtree[:2])
    return bool(following and following.is_after_comma and (following in rest or following in verbs))


def _without(nodes: list[Node], tops: Sequence[Node]) -> list[Node]:
    dropped = {node for top in tops for node in top.subtree}
    return [node for node in nodes if node not in dropped]
