"""What is slow to derive from a site's thesaurus is kept on disk, under a name made from its content."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

from appliance.files import replacing


def kept(name: str, make: Callable[[], bytes]) -> bytes:
    """The bytes that `make` gives. A damaged or read-only cache costs only time."""
    path = platformdirs.user_cache_path("newswatch") / "thesauri" / name
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    data = make()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(hashlib.sha256(data).digest() + data)
    return data


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
