"""Writing a file so that it is either whole or absent."""

import hashlib
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to, which becomes `path` only if the block ends without an error."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """The bytes that `make` gives, kept in the user's cache. A damaged or read-only cache costs only time."""
    path = platformdirs.user_cache_path("newswatch") / name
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
