"""What a story is about. `load` gives the classifier for a thesaurus."""

import functools
import hashlib
from pathlib import Path

from appliance import hub
from appliance.stories import thesaurus as thesauri
from appliance.stories.thesaurus import Thesaurus, cache
from appliance.stories.topics.adaptation import adapt
from appliance.stories.topics.classifier import Classifier
from appliance.stories.topics.weights import Weights

__all__ = ["Classifier", "load"]

SHIPPED = hub.SHIPPED / "topics" / "weights.npz"


def load(thesaurus: Path | None = None, weights: Path | None = None) -> Classifier:
    """Read again only when a file has changed. Until a site has trained its weights, the shipped ones serve."""
    path = weights if weights and weights.exists() else SHIPPED
    return _load(thesauri.load(thesaurus), path, cache.stamp(path))


@functools.lru_cache(maxsize=4)
def _load(thesaurus: Thesaurus, path: Path, _stamp: object) -> Classifier:
    known = Weights.read(path)
    if known.thesaurus == thesaurus.digest:
        return Classifier(thesaurus, known)
    if path != SHIPPED and 2 * sum(id in thesaurus for id in known.ids) < len(known.ids):
        return _load(thesaurus, SHIPPED, cache.stamp(SHIPPED))  # they were trained for another thesaurus altogether
    name = hashlib.sha256(f"{thesaurus.digest} {hub.checksum(path)}".encode()).hexdigest()
    return Classifier(thesaurus, Weights.unpack(cache.kept(f"weights-{name}", lambda: adapt(known, thesaurus).pack())))
