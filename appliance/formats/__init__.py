"""Timelines as files: one module a format, reading and writing side by side. Each is imported on first use."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from appliance.timeline import Timeline


def _lazy(module: str, function: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: getattr(import_module(f"{__name__}.{module}"), function)(*args, **kwargs)


_SUFFIXES = {
    "json": ".json",
    "xml": ".xml",
    "vtt": ".vtt",
    "srt": ".srt",
    "html": ".html",
    "rttm": ".rttm",
    "trs": ".trs",
    "ebuttd": ".ttml",
    "ninjs": ".ninjs.json",
}

# name: (suffix, write(timeline, source_name))
WRITERS: dict[str, tuple[str, Callable[[Timeline, str], str]]] = {
    name: (suffix, _lazy(name, "write")) for name, suffix in _SUFFIXES.items()
}

# suffix: read(path, language)
TRANSCRIPTS: dict[str, Callable[[Path, str], Timeline]] = {
    f".{name}": _lazy(name, "read") for name in ("vtt", "srt", "trs", "txt")
}
