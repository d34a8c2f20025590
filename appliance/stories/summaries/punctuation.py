"""Some words of a sentence, written out."""

import re
from collections.abc import Sequence
from itertools import pairwise

from appliance.stories.names.words import usual_case
from appliance.stories.summaries.syntax import COMMAS, Node

_INSERTED = ("appos", "relcl", "acl", "parataxis")


def as_said(nodes: Sequence[Node]) -> str:
    return "".join(" " * node.spaced + node.text for node in nodes).strip()


def tidied(nodes: Sequence[Node]) -> str:
    """Without the commas of what was dropped, or those that a recogniser puts at a breath, or a sentence's capital."""
    commas = {node.index: node for node in nodes if node.text in COMMAS}
    said = [node for node in nodes if node.index not in commas]
    text = "".join(first.word if _is_ordinary(first) else first.text for first in said[:1])
    for before, node in pairwise(said):
        comma = commas.get(before.index + 1)
        if comma and node.index == comma.index + 1 and _needs_comma(before, node):
            text += " " * comma.spaced + comma.text
        text += " " * (node.spaced or node.index > before.index + 1) + node.text
    return bare(text)


def bare(text: str) -> str:
    """With no full stop but that of an abbreviation."""
    return re.sub(r"(?<!\.\w)[.。,;:]+(?=[\"”»]?$)", "", text)


def is_balanced(text: str) -> bool:
    return text.count('"') % 2 == 0 and all(text.count(a) == text.count(b) for a, b in ("()", "«»", "“”", "「」"))


def _is_ordinary(node: Node) -> bool:
    """Whether it has a capital only for coming first, as "Russian" has not."""
    is_proper = node.tag == "name" or (node.tag == "adjective" and usual_case(node.word)[1] >= 0)
    return node.index == 0 and node.text.istitle() and not is_proper


def _needs_comma(before: Node, after: Node) -> bool:
    ended = [node for node in [before, *before.ancestors] if after not in node.subtree]
    begun = [node for node in [after, *after.ancestors] if before not in node.subtree]
    if before.tag == after.tag == "name" or any(node.relation in _INSERTED and node.is_set_off for node in ended):
        return True
    is_opening = ended and ended[-1].head and ended[-1].index < ended[-1].head.index
    if is_opening and ended[-1].relation in ("obl", "advcl", "advmod", "ccomp"):
        return True
    relation = begun[-1].relation if begun else ""
    return relation in (*_INSERTED, "advcl", "amod") or (relation == "conj" and after.tag != "coordinator")
