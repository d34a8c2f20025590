"""The topics that stories are filed under: IPTC Media Topics, or a site's own from a table or SKOS."""

import functools
import hashlib
from pathlib import Path

import msgspec

from appliance import hub
from appliance.errors import NewswatchError, naming
from appliance.formats import packing
from appliance.stories.thesaurus import cache, table
from appliance.stories.thesaurus.tree import Concept, Thesaurus

__all__ = ["Concept", "Thesaurus", "load"]

IPTC = hub.SHIPPED / "topics" / "iptc.csv"
MAX_BYTES = 50 << 20
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
_SKOS = {".rdf": "xml", ".xml": "xml", ".owl": "xml", ".skos": "xml", ".ttl": "turtle", ".nt": "nt"}


def load(path: Path | None = None) -> Thesaurus:
    """The file's thesaurus, read again only when the file has changed."""
    path = path or IPTC
    with naming(path):
        return _load(path, cache.stamp(path))


@functools.lru_cache(maxsize=4)
def _load(path: Path, _stamp: object) -> Thesaurus:
    content = packing.read(path, MAX_BYTES)
    if content.suffix in _TABLES:
        loaded = table.read(content)
    elif content.suffix in _SKOS:
        loaded = Thesaurus(_skos(content.data, _SKOS[content.suffix]))
    else:
        raise NewswatchError("a thesaurus is a table (.csv, .tsv, .txt, .xlsx) or SKOS (.rdf, .xml, .ttl, .nt)")
    loaded.flaws.warn(path)
    return loaded


def _skos(data: bytes, syntax: str) -> list[Concept]:
    """Parsing RDF takes seconds, so it is done once for each content."""

    def parse() -> bytes:
        from appliance.stories.thesaurus import skos

        return msgspec.msgpack.encode(skos.read(data, syntax))

    name = f"concepts-{syntax}-{hashlib.sha256(data).hexdigest()}"
    return msgspec.msgpack.decode(cache.kept(name, parse), type=list[Concept])
