"""The settings' JSON Schema and reference page, made from the classes that read them."""

import json
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import StringSchema

from appliance.config import Settings
from appliance.config.values import Period

Schema = dict[str, Any]

INTRODUCTION = """\
# Settings

<!-- Made by `newswatch config reference`. To change it, edit the docstrings under appliance/config. -->

One YAML file, given with `--config`. `newswatch config check FILE` reports each fault or unknown key at its line. A
relative path starts at the file's own folder. A period is written as `90s`, `20m`, `1h30m`, `14d`, `2y` or `forever`.

`channels` can also be [changed from afar](operations.md#changing-channels).
[settings.schema.json](settings.schema.json) has each setting's type and bounds, and gives completion in an editor.
"""


class _AsPeopleWrite(GenerateJsonSchema):
    def encode_default(self, dft: Any) -> Any:
        if isinstance(dft, timedelta):
            return TypeAdapter(Period).dump_python(dft, mode="json")
        return {} if isinstance(dft, BaseModel) else super().encode_default(dft)

    def str_schema(self, schema: StringSchema) -> Schema:
        """To an editor's YAML, `service: 1101` is a number."""
        return {**super().str_schema(schema), **({} if "pattern" in schema else {"type": ["string", "number"]})}


def schema() -> Schema:
    made = Settings.model_json_schema(schema_generator=_AsPeopleWrite)
    return {"$schema": _AsPeopleWrite.schema_dialect, **made, "title": "Newswatch settings"}


def page() -> str:
    root = schema()
    lines = [INTRODUCTION]
    for key, section in _sections(root, root, ""):
        lines += [f"## `{key}`" if key else "## The top level", ""]
        lines += [_sentence(section), ""] if key and _sentence(section) else []
        lines += ["| Setting | Default | Meaning |", "|---|---|---|"]
        for name, setting in section["properties"].items():
            if "$ref" not in setting:  # a section has a table of its own
                default = "required" if name in section.get("required", ()) else _default(setting)
                lines.append(f"| `{name}` | {default} | {_sentence(setting)}{_choices(setting)} |")
        lines.append("")
    return "\n".join(lines)


def _sections(root: Schema, node: Schema, key: str) -> Iterator[tuple[str, Schema]]:
    """Every group of settings under a node, with its dotted key."""
    if "$ref" in node:
        node = root["$defs"][node["$ref"].rpartition("/")[2]]
    if "properties" in node:
        yield key, node
    inner = [(f"{key}.{name}".lstrip("."), setting) for name, setting in node.get("properties", {}).items()]
    inner += [(f"{key}.NAME", value) for value in node.get("patternProperties", {}).values()]
    inner += [(f"{key}[]", node["items"])] if "items" in node else []
    for name, setting in [*inner, *((key, choice) for choice in node.get("anyOf", ()))]:
        yield from _sections(root, setting, name)


def _choices(setting: Schema) -> str:
    choices = ", ".join(f"`{choice}`" for choice in setting.get("enum", ()))
    return f" One of {choices}." if choices else ""


def _default(setting: Schema) -> str:
    value = setting.get("default")
    if value in (None, ""):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value).replace(chr(34), '')}`"


def _sentence(node: Schema) -> str:
    return re.sub(r"\s+", " ", node.get("description", "")).replace("|", r"\|")
