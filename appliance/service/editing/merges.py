"""Two editors' changes of one paragraph, put together word by word."""

import difflib
from itertools import pairwise

Edit = tuple[int, int, tuple[str, ...]]  # these words take the place of those from one index up to another


def merge(base: str, mine: str, theirs: str) -> str | None:
    """None if they change the same words, or neighbouring ones, in different ways."""
    words = base.split()
    edits = sorted(_edits(words, mine.split()) | _edits(words, theirs.split()))
    if any(later[0] <= earlier[1] for earlier, later in pairwise(edits)):
        return None
    for start, end, new in reversed(edits):
        words[start:end] = new
    return " ".join(words)


def _edits(old: list[str], new: list[str]) -> set[Edit]:
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return {(start, end, tuple(new[since:until])) for kind, start, end, since, until in changes if kind != "equal"}
