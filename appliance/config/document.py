"""YAML as plain values that remember their lines.

Every scalar stays text until its setting's type reads it. YAML's own guesses would make 20:00 a
number and the language `no` a boolean.
"""

from typing import Any

import yaml

from appliance.errors import NewswatchError

MAX_BYTES = 1 << 20
MAX_VALUES = 100_000
MAX_DEPTH = 12

Key = tuple[str | int, ...]


class YamlDocument:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self._lines: dict[Key, int] = {}
        self._count = 0
        if len(text) > MAX_BYTES:
            raise NewswatchError(f"{name}: settings are limited to {MAX_BYTES >> 20} MB")
        try:
            root = yaml.compose(text.replace("\xa0", " "), yaml.SafeLoader)  # as pasted from a web page
        except yaml.MarkedYAMLError as error:
            # The library's own message quotes the line, which may hold a password.
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
            raise NewswatchError(f"{name}, line {line}: not valid YAML: {error.problem}{hint}") from None
        except (yaml.YAMLError, RecursionError):
            raise NewswatchError(f"{name}: not valid YAML: it has control characters, or is nested too deep") from None
        self.values = (self._read(root, ()) if root else None) or {}

    def fault(self, key: Key, cause: str) -> str:
        """A line for the user about the value at `key`, or about what should have held it."""
        line = next((self._lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self._lines), 1)
        dotted = ".".join(str(part + 1 if isinstance(part, int) else part) for part in key)
        return f"{self.name}, line {line}: {dotted}: {cause}" if key else f"{self.name}: {cause}"

    def keys_by_line(self) -> dict[int, Key]:
        """The outermost key that starts on each line."""
        return {line: key for key, line in sorted(self._lines.items(), key=lambda item: -len(item[0])) if key}

    def _read(self, node: yaml.Node, key: Key) -> Any:
        self._lines.setdefault(key, node.start_mark.line + 1)
        self._count += 1
        if self._count > MAX_VALUES or len(key) > MAX_DEPTH:
            raise NewswatchError(self.fault(key[:2], f"more than {MAX_VALUES:,} values or {MAX_DEPTH} levels"))
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, key)
        if isinstance(node, yaml.SequenceNode):
            return [self._read(item, (*key, number)) for number, item in enumerate(node.value)]
        return None if node.tag.endswith(":null") else node.value.strip()

    def _read_mapping(self, node: yaml.MappingNode, key: Key) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for label, value in node.value:
            name = label.value if isinstance(label, yaml.ScalarNode) else "?"
            inner = (*key, name)
            self._lines[inner] = label.start_mark.line + 1
            if name in own:
                raise NewswatchError(self.fault(inner, "this is given twice"))
            read = self._read(value, inner)
            if name == "<<" and isinstance(read, dict):
                merged |= read
            else:
                own[name] = read
        return {name: value for name, value in (merged | own).items() if value is not None}
