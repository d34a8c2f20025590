"""Timelines as files: one module a format, reading and writing side by side. Each is imported on first use."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from appliance.formats.source import Broadcast, Source
from appliance.timeline import Timeline


def _write(module: str, timeline: Timeline, source_name: str, broadcast: Broadcast | None = None) -> str:
    name = source_name.encode(errors="replace").decode()  # a file's name need not be valid Unicode
    return import_module(f"{__name__}.{module}").write(timeline, Source(name, broadcast))


def _read(module: str, path: Path, language: str) -> Timeline:
    read = import_module(f"{__name__}.{module}").read
    if language == "auto":
        import py3langid

        text = " ".join(word.text for word in read(path, "pt").words)[:10_000]
        language = py3langid.classify(text.lower())[0]  # captions in capitals would mislead it
    return read(path, language)


_SUFFIXES = {
    "json": ".json",
    "xml": ".xml",
    "vtt": ".vtt",
    "srt": ".srt",
    "html": ".html",
    "txt": ".txt",
    "rttm": ".rttm",
    "trs": ".trs",
    "ebuttd": ".ttml",
    "ninjs": ".ninjs.json",
    "ebucore": ".ebucore.xml",
}

# name: (suffix, write(timeline, source_name, broadcast=None))
WRITERS: dict[str, tuple[str, Callable[..., str]]] = {
    name: (suffix, partial(_write, name)) for name, suffix in _SUFFIXES.items()
}

# suffix: read(path, language)
TRANSCRIPTS: dict[str, Callable[[Path, str], Timeline]] = {
    f".{name}": partial(_read, name) for name in ("vtt", "srt", "trs", "txt")
}
