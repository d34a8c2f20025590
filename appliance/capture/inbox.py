"""The files of a watched folder."""

from pathlib import Path

UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart")


def files(folder: Path) -> dict[str, Path]:
    """Each by its size, time and name, so that one that changes is another file."""
    return {
        f"{status.st_size} {status.st_mtime_ns} {path.name!a}": path
        for path in sorted(folder.iterdir())
        if path.is_file() and not path.is_symlink() and path.name[0] != "." and path.suffix not in UNFINISHED
        for status in [path.stat()]
    }
