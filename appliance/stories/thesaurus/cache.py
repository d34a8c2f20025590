"""What is slow to derive from a site's thesaurus is kept on disk, under a name made from its content."""

from collections.abc import Callable
from pathlib import Path

from appliance.files import cached


def kept(name: str, make: Callable[[], bytes]) -> bytes:
    return cached(f"thesauri/{name}", make)


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
