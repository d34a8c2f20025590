"""Which clauses of a sentence it gives as facts, and with what subject."""

from collections.abc import Iterator

from appliance.stories.summaries.cuts import NEVER
from appliance.stories.summaries.lexicon import Lexicon
from appliance.stories.summaries.syntax import NOMINAL, Node

Version = tuple[list[Node], float]  # some words of a sentence, and the risk of giving only those


def of(top: Node, words: Lexicon) -> Iterator[Version]:
    """The clause that a word heads, without what links it to the rest."""
    is_only_source = top.word in words.report and not top.having("ccomp", "obj", "xcomp")  # "…, said the mayor"
    if is_only_source or (risk := _unasserted(top, words)) == NEVER:
        return
    links = top.having("cc", "mark", "discourse")
    links += [child for child in top.having("advmod", "obl") if _is_link(child, top, words)]
    own = [child for child in top.children if child not in links]
    subjects = top.having("nsubj")
    if not top.is_clause:
        yield from _clipped(top, own, words)
    elif top.head and top.relation == "relcl" and subjects and subjects[0].word in words.relative:
        rest = top.along_with([child for child in own if child is not subjects[0]])
        yield from ((noun + rest, risk + more) for noun, more in _antecedent(top.head, top, words))
    elif top.relation == "relcl" and any(
        node.word in words.relative for node in top.having("obj", "obl") if node in own
    ):
        return  # "the year | in which prices rose"
    elif subjects:
        whole = top.along_with(own)
        is_linked = whole[0].word in words.circumstance and whole[0].head is subjects[0]
        yield whole[is_linked:], risk + _vagueness(subjects[0], top, words)
    elif words.impersonal & top.words_around:
        yield top.along_with(own), risk + 0.1
    elif _is_inverted(top, words):
        yield top.along_with(own), risk + 0.25


def _is_inverted(top: Node, words: Lexicon) -> bool:
    """The parser takes a subject that follows its verb for an object: "Começou hoje o julgamento"."""
    verb = next(iter(top.having("xcomp")), top)
    is_definite = any(noun.having("det", "nummod") for noun in verb.having("obj"))
    return not top.head and verb.word in words.presenting and is_definite


def _is_link(node: Node, top: Node, words: Lexicon) -> bool:
    return node.word in words.relative | words.circumstance and node.index < top.index and not node.children


def _clipped(top: Node, own: list[Node], words: Lexicon) -> Iterator[Version]:
    """An anchor's lead may have no finite verb: "Police searching for two men", "A man under arrest"."""
    if top.head or top.having("case"):
        return
    has_verb = any(node.tag in ("gerund", "participle") for node in [top, *top.having("acl")])
    is_new = any(child.word in words.indefinite or child.tag == "name" for child in top.having("det"))
    if top.having("nsubj") and has_verb:
        yield top.along_with(own), 0.1
    elif top.tag in ("noun", "name") and (has_verb or is_new):
        yield top.along_with(own), 0.3 if has_verb else 0.6


def _antecedent(noun: Node, clause: Node, words: Lexicon) -> Iterator[Version]:
    """A day marked by "a strike that stopped the trains" is one when a strike stopped the trains."""
    is_new = any(article.word in words.indefinite for article in noun.having("det"))
    is_described = noun.tag == "noun" and noun.having("det") and noun.having("amod") and not noun.having("cop")
    if (is_new or is_described) and noun.index < clause.index and noun.relation != "conj" and not noun.having("conj"):
        modifiers = [child for child in noun.having("det", "amod", "compound", "nmod") if child.index < clause.index]
        yield noun.along_with(modifiers), 0 if is_new else 0.15


def _vagueness(subject: Node, top: Node, words: Lexicon) -> float:
    """The risk that a reader cannot tell who is meant, or that this only says where a reporter is."""
    if subject.tag == "pronoun" and not subject.having("nummod", "nmod"):
        return NEVER
    is_known = subject.tag == "noun" and [child.word in words.articles for child in subject.children] == [True]
    complements = [child.tag for child in top.children if child.index > top.index and child.tag != "mark"]
    is_placed = subject.tag == "name" and top.word in words.light and complements == ["name"]
    risk = is_known * (0.7 if subject.word in words.empty else 0.25) + 0.9 * is_placed
    return risk + 0.15 * (subject.index > top.index) + 0.6 * (subject.tag not in NOMINAL)


def _unasserted(node: Node, words: Lexicon) -> float:
    """The risk that a clause, taken out of its sentence, turns a claim or a supposition into a fact."""
    marks = {mark.word for mark in node.having("mark")}
    if marks & words.condition:
        return NEVER
    if not (head := node.head):
        return 0
    outer = _unasserted(head, words)
    # "If it rains" and "according to police" hold for all that follows them.
    if any(child.words_around & words.condition for child in head.having("advcl", "obl") if child.index < head.index):
        return NEVER
    if node.relation in ("conj", "parataxis"):
        # "X says that A and B" may well be parsed with B beside "says".
        is_claimed = bool(head.words_around & words.report) and node.word not in words.report
        is_unmarked = not node.is_set_off and not node.having("cc")  # where it starts is a guess
        return outer + 0.2 + 0.6 * is_claimed + 0.25 * is_unmarked
    if head.words_around & (words.negation | words.hedge | words.report):
        return NEVER
    if node.relation in ("ccomp", "acl", "csubj") and head.word in words.finding:
        return outer + 0.1
    if node.relation == "ccomp" and node.index < head.index:  # two sentences that were written as one
        return outer + 0.15
    if marks & words.relative:  # "a warning that…"
        return NEVER
    is_setting = marks & words.circumstance or any(_is_link(child, node, words) for child in node.children)
    if node.relation == "relcl" or (node.relation == "advcl" and is_setting):
        return outer + 0.25
    is_part = node.relation in ("obl", "obj", "nmod", "nsubj", "xcomp") and not node.is_clause
    return outer if is_part and (node.relation != "xcomp" or head.word in words.light) else NEVER
