"""Reading settings, with each fault reported at its line."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from appliance import languages
from appliance.config.channels import Channel, Lineup, port_clashes
from appliance.config.document import MAX_BYTES, YamlDocument
from appliance.config.settings import Settings
from appliance.config.values import NAME_RULE
from appliance.errors import NewswatchError
from appliance.redaction import redact

MAX_FAULTS = 10
PLAIN_CAUSES = {
    "missing": "this is required",
    "model_type": "expected settings of the form key: value",
    "dict_type": "expected settings of the form key: value",
    "tuple_type": "expected a list, such as [one, two]",
}

Part = TypeVar("Part", bound=Lineup)


def load(path: Path | None) -> Settings:
    """The host's settings file, or the defaults."""
    return parse(text_of(path), path) if path else Settings()


def text_of(path: Path) -> str:
    """An empty file does not stand for the defaults: a failed copy leaves one, and so does an editor that is saving."""
    from appliance.formats.text import read_text  # it brings NumPy, which a recorder can do without

    if not (text := read_text(path, max_bytes=MAX_BYTES)).strip():
        raise NewswatchError(f"{path}: the file is empty")
    return text


def parse(text: str, path: Path) -> Settings:
    document = YamlDocument(text, str(path))
    settings = _validate(Settings, document, path.parent)
    settings._file = path.absolute()
    _check_allowed(settings, settings.channels, document)
    for name, why in port_clashes(settings.channels):
        raise NewswatchError(document.fault(("channels", name, "source"), why))
    return settings


def read_channels(text: str, host: Settings, name: str = "settings") -> dict[str, Channel]:
    """A `channels:` block that comes from afar. It may use only what the host allows."""
    document = YamlDocument(text, name)
    channels = _validate(Lineup, document, host.file.parent if host.file else host.data).channels
    _check_allowed(host, channels, document)
    return channels


def read_stored(text: str) -> dict[str, Channel]:
    """What `write_channels` wrote. Whether the host still allows it is for `Settings.refusals` to say."""
    return _validate(Lineup, YamlDocument(text, "the stored channels"), Path()).channels


def read_source(source: str, host: Settings) -> Channel:
    """A source that the host's own user has typed."""
    try:
        channel = Channel.model_validate({"source": source})
    except ValidationError as error:
        raise NewswatchError(redact(f"{source}: {_cause(error.errors()[0], Lineup)}")) from None
    for _, _, why in () if channel.folder else host.refusals({"": channel}):
        raise NewswatchError(f"{source}: {why}")
    return channel


def write_channels(channels: Mapping[str, Channel]) -> str:
    """The `channels:` block, with no defaults spelled out. It holds passwords: `redact` it for display."""
    values = {name: channel.model_dump(mode="json", exclude_defaults=True) for name, channel in channels.items()}
    return yaml.safe_dump({"channels": values}, allow_unicode=True, sort_keys=False, width=4000)


def _validate(kind: type[Part], document: YamlDocument, folder: Path) -> Part:
    try:
        return kind.model_validate(document.values, context={"folder": folder})
    except ValidationError as error:
        faults = [
            document.fault(tuple(part for part in fault["loc"] if part != "[key]"), _cause(fault, kind))
            for fault in error.errors()[:MAX_FAULTS]
        ]
        raise NewswatchError(redact("\n".join(faults))) from None


def _cause(fault: Mapping[str, Any], kind: type[Lineup]) -> str:
    if fault["loc"][-1:] == ("[key]",):
        return NAME_RULE
    if fault["type"] != "extra_forbidden":
        return PLAIN_CAUSES.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    key = str(fault["loc"][-1])
    if kind is Lineup and len(fault["loc"]) == 1 and key in Settings.model_fields:
        return "only the host's own settings file can set this"
    schema = kind.model_json_schema()
    known = {name for part in (schema, *schema["$defs"].values()) for name in part.get("properties", ())}
    if key in known:
        return "this setting does not belong here; check its indentation"
    close = difflib.get_close_matches(key.lower(), known, n=1)
    return "unknown setting" + (f"; did you mean {close[0]}?" if close else "")


def _check_allowed(host: Settings, channels: Mapping[str, Channel], document: YamlDocument) -> None:
    faults = [document.fault(("channels", name, key), why) for name, key, why in host.refusals(channels)]
    for name, channel in channels.items():  # not in the model, which must go on reading what was stored
        if why := languages.refusal(languages.codes(channel.language)):
            faults.append(document.fault(("channels", name, "language"), why))
    if faults:
        raise NewswatchError("\n".join(faults[:MAX_FAULTS]))
