"""The topics that stories are filed under: IPTC Media Topics, or a site's own from a table or SKOS."""

import functools
import hashlib
from pathlib import Path

import msgspec

from appliance import hub
from appliance.errors import NewswatchError
from appliance.formats.text import decode
from appliance.stories.thesaurus import cache, table
from appliance.stories.thesaurus.tree import Concept, Thesaurus

__all__ = ["Concept", "Thesaurus", "load"]

IPTC = hub.SHIPPED / "topics" / "iptc.csv"
MOST_BYTES = 50_000_000
_TABLES = (".csv", ".tsv", ".txt")
_SKOS = {".rdf": "xml", ".xml": "xml", ".owl": "xml", ".skos": "xml", ".ttl": "turtle", ".nt": "nt"}


def load(path: Path | None = None) -> Thesaurus:
    """The file's thesaurus, read again only when the file has changed."""
    path = path or IPTC
    try:
        return _load(path, cache.stamp(path))
    except OSError as error:
        raise NewswatchError(f"{path}: {error.strerror}") from error
    except NewswatchError as error:
        raise NewswatchError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error


@functools.lru_cache(maxsize=4)
def _load(path: Path, _stamp: object) -> Thesaurus:
    suffix = path.suffix.lower()
    if suffix not in (*_TABLES, *_SKOS):
        raise NewswatchError(f"a thesaurus must be saved as one of {', '.join([*_TABLES, *_SKOS])}")
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise NewswatchError(f"larger than {MOST_BYTES // 1_000_000} MB")
    return Thesaurus(table.read(decode(data)) if suffix in _TABLES else _skos(data, _SKOS[suffix]))


def _skos(data: bytes, syntax: str) -> list[Concept]:
    """Parsing RDF takes seconds, so it is done once for each content."""

    def parse() -> bytes:
        from appliance.stories.thesaurus import skos

        return msgspec.msgpack.encode(skos.read(data if syntax == "xml" else decode(data).encode(), syntax))

    name = f"concepts-{syntax}-{hashlib.sha256(data).hexdigest()}"
    return msgspec.msgpack.decode(cache.kept(name, parse), type=list[Concept])
