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

One YAML file, given with `--config`. Every setting has a default, but for those marked required. An unknown key is
an error, and `newswatch config check FILE` reports each fault at its line. A relative path starts at the file's own
folder. A period is a number and a unit, such as `90s`, `20m`, `1h30m`, `14d` or `2y`, or `forever`.

`channels` can also be [changed from afar](operations.md#changing-channels). The rest belongs to the host's own file.
For completion in an editor, give it [settings.schema.json](settings.schema.json).
"""
KINDS = {"number": "number", "integer": "whole number", "boolean": "true or false", "object": "names and values"}
FORMATS = {"path": "path", "zoneinfo": "time zone", "ipv4network": "network", "ipv6network": "network"}
BOUNDS = {"minimum": "from {}", "exclusiveMinimum": "above {}", "maximum": "up to {}"}
BOUNDS |= {"maxLength": "up to {} characters", "maxItems": "up to {}", "maxProperties": "up to {}"}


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
        lines += ["| Setting | Value | Default | Meaning |", "|---|---|---|---|"]
        for name, setting in section["properties"].items():
            default = "required" if name in section.get("required", ()) else _default(setting)
            lines.append(f"| `{name}` | {_kind(setting)} | {default} | {_sentence(setting)} |")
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


def _kind(setting: Schema) -> str:
    if "anyOf" in setting:
        return ", or ".join(dict.fromkeys(_kind(one) for one in setting["anyOf"] if one.get("type") != "null"))
    if "$ref" in setting:
        return "section"
    if "enum" in setting:
        return ", ".join(f"`{choice}`" for choice in setting["enum"])
    if "items" in setting:
        kind = f"list ({_kind(setting['items'])})"
    else:
        kind = FORMATS.get(setting.get("format", "")) or KINDS.get(str(setting["type"]), "text")
    return ", ".join([kind, *(text.format(setting[bound]) for bound, text in BOUNDS.items() if bound in setting)])


def _default(setting: Schema) -> str:
    value = setting.get("default")
    if value is None or value in ("", []) or isinstance(value, dict):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value).replace(chr(34), '')}`"


def _sentence(node: Schema) -> str:
    return re.sub(r"\s+", " ", node.get("description", "")).replace("|", r"\|")
