"""The comments of a YAML text, by the key that each stands above or beside, so that they outlast a rewriting."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import yaml

from appliance.config.document import Key, YamlDocument
from appliance.redaction import redact

END: Key = ()


class Comment(NamedTuple):
    key: Key
    text: str
    is_beside: bool


def read(text: str) -> list[Comment]:
    """Of valid YAML. They are shown to every operator, so addresses in them lose their secrets."""
    if "#" not in text:
        return []
    keys = YamlDocument(text, "settings").keys_by_line()
    return [Comment(keys.get(line, END), redact(comment), is_beside) for line, comment, is_beside in _scan(text)]


def put(comments: list[Comment], text: str) -> str:
    """Into a text that has a key to a line. One whose key has gone moves to what held it; a channel's go with it."""
    if not comments:
        return text
    lines = [*text.splitlines(), ""]
    places = {key: line for line, key in YamlDocument(text, "settings").keys_by_line().items()} | {END: len(lines)}
    above = defaultdict(list)
    beside: dict[int, str] = {}
    for key, comment, is_beside in comments:
        holders = [key[:depth] for depth in range(len(key), min(len(key), 2) - 1, -1)]
        if line := next((places[holder] for holder in holders if holder in places), None):
            # A channel's own line stays bare, since its last settings are looked up by it.
            if is_beside and key in places and line not in beside and not lines[line - 1].endswith(":"):
                beside[line] = f"  {comment}"
            else:
                above[line].append(comment)
    written = []
    for number, line_text in enumerate(lines, 1):
        indent = line_text[: len(line_text) - len(line_text.lstrip())]
        written += [*(indent + comment for comment in above[number]), line_text + beside.get(number, "")]
    return "\n".join(written)


def _scan(text: str) -> Iterator[tuple[int, str, bool]]:
    """Whatever lies between two tokens is space or a comment. Each comes with the line that it belongs to."""
    text = text.replace("\xa0", " ")
    tokens: list[Any] = list(yaml.scan(text, yaml.SafeLoader))
    tokens[1:-1] = [token for token in tokens[1:-1] if token.end_mark.index > token.start_mark.index]
    for before, after in pairwise(tokens):
        for number, line in enumerate(text[before.end_mark.index : after.start_mark.index].splitlines()):
            if (comment := line.strip()).startswith("#"):
                is_beside = number == 0 and before.end_mark.column > 0
                yield (before.end_mark if is_beside else after.start_mark).line + 1, comment, is_beside
