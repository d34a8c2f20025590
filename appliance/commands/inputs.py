"""What the commands that take files have in common."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from appliance.errors import NewswatchError
from appliance.formats import TRANSCRIPTS
from appliance.pipeline import Heard

# In a folder, files of any other kind are taken for what lies beside recordings: pictures, notes, results.
MEDIA = """3gp aac ac3 aif aiff amr asf au avi bwf caf dts dv eac3 flac flv gxf lxf m2t m2ts m3u8 m4a m4b m4v mka mkv
    mov mp2 mp3 mp4 mpa mpeg mpg mts mxf nut oga ogg ogv opus rf64 trp ts vob w64 wav webm wma wmv wtv"""
SUFFIXES = {f".{suffix}" for suffix in MEDIA.split()} | set(TRANSCRIPTS)


def expand(paths: Iterable[Path]) -> list[Path]:
    """The inputs once each, with every folder replaced by the recordings and transcripts in and below it."""
    files: dict[Path, Path] = {}
    for path in paths:
        inside = _contents(path) if path.is_dir() else [path]
        if not inside:
            raise NewswatchError(f"{path}: this folder holds no recordings or transcripts")
        files |= {file.resolve(): file for file in inside}
    return list(files.values())


def language_list(text: str) -> tuple[str, ...]:
    """`pt`, `pt-PT`, `gl,es` or `auto`."""
    codes = tuple(
        code if code in ("en-us", "pt-br") else code.partition("-")[0]  # these two keep their own spelling
        for code in text.lower().replace("_", "-").replace(",", " ").split()
    )
    if not codes:
        raise argparse.ArgumentTypeError("name a language, such as pt")
    return codes


def positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 to 1024")
    return int(text)


class Progress:
    """A bar for the recording in hand. It shows only on a terminal."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def __call__(self, path: Path, heard: Heard, duration: int | None) -> None:
        if self._bar is None:
            total = duration and round(duration / 1000)
            self._bar = tqdm(desc=path.name, total=total, unit="s", leave=False, disable=not sys.stderr.isatty())
        self._bar.update(heard.end // 1000 - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def _contents(folder: Path) -> list[Path]:
    files = (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
    return sorted(path for path in files if not any(part.startswith(".") for part in path.relative_to(folder).parts))
