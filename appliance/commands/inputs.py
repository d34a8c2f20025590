"""Which files a command's arguments stand for."""

from collections.abc import Iterable
from pathlib import Path

from appliance.formats import TRANSCRIPTS, packing
from appliance.media.inputs import SUFFIXES


def expand(paths: Iterable[Path]) -> list[Path]:
    """The inputs once each, with every folder replaced by the recordings and transcripts in and below it."""
    files: dict[Path, Path] = {}
    for path in paths:
        inside = (path.is_dir() and _contents(path)) or [path]  # an empty folder is refused in its turn
        files |= {file.resolve(): file for file in inside}
    return list(files.values())


def _is_input(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or packing.suffixes(path)[0] in TRANSCRIPTS


def _contents(folder: Path) -> list[Path]:
    files = (path for path in folder.rglob("*") if _is_input(path) and path.is_file())
    return sorted(path for path in files if not any(part.startswith(".") for part in path.relative_to(folder).parts))
