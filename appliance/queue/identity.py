"""Names for what decides a result: the build, and the site's own files."""

import functools
import hashlib
from importlib.metadata import version
from pathlib import Path

from appliance import hub


@functools.cache
def build() -> dict[str, str]:
    """Whatever, apart from the input and the site's data, decides a result."""
    shipped = hashlib.sha256()
    for path in sorted(hub.SHIPPED.rglob("*")):
        if path.is_file() and path.suffix not in (".py", ".pyc", ".md"):
            shipped.update(path.read_bytes())
    models = {f"the model {name}": hub.location(name).name.rpartition("-")[2] for name in hub.manifest()}
    return {"the version": version("newswatch"), "the shipped data": shipped.hexdigest()[:12], **models}


def build_name() -> str:
    return hashlib.sha256(repr(sorted(build().items())).encode()).hexdigest()[:12]


def site_name(path: Path) -> str:
    """A file of site data is known to workers, and in results, by its content."""
    status = path.stat()
    return _digest(path, status.st_mtime_ns, status.st_size) + path.suffix.lower()


@functools.lru_cache(256)
def _digest(path: Path, *_: int) -> str:
    return hub.checksum(path)
