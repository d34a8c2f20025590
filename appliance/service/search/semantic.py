"""Search by meaning: every story's vector is held in memory as int8, and all are tried."""

import threading
from collections.abc import Callable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from appliance.native import mlp
from appliance.service.archive import scope
from appliance.service.archive.models import ALL_IDS, CHANNELS, IdRange, unpack_vector
from appliance.service.search.models import Meaning
from appliance.timeline import Floats

Ids = NDArray[np.int64]
Mask = Callable[[Ids], NDArray[np.bool_]]
Block = tuple[Ids, Callable[[Floats], Floats]]
BLOCK = 2048
OVERLAP = 100  # rows looked at again, since PostgreSQL may commit them out of order


class VectorIndex:
    """Stories that have gone stay here until the next `reload`; the database has the last word on each result."""

    def __init__(self, stories: IdRange = ALL_IDS) -> None:
        self._stories = stories
        self._lock = threading.Lock()
        self._blocks: list[Block] = []
        self._tail: tuple[Ids, Floats] | None = None  # too few yet to pack
        self._latest: set[int] = set()

    def nearest(self, vector: Floats, limit: int, allowed: Mask | None = None) -> list[tuple[int, Floats]]:
        """Story ids with their vectors, nearest first."""
        best = self.shortlist(vector, 2 * limit + 50, allowed)
        rows = Meaning.objects.filter(story__in=best).values_list("story", "vector")
        found = [(id, unpack_vector(data)) for id, data in rows]
        return sorted(found, key=lambda row: -float(row[1] @ vector))[:limit]

    def shortlist(self, vector: Floats, count: int, allowed: Mask | None = None) -> list[int]:
        """The ids of about the nearest, in no order."""
        blocks = self._current()
        if not blocks:
            return []
        ids = np.concatenate([ids for ids, _ in blocks])
        scores = np.concatenate([score(vector[None])[0] for _, score in blocks])
        if (channels := scope.channels()) is not None:
            seen = np.isin(ids % CHANNELS, list(channels))
            ids, scores = ids[seen], scores[seen]
        if allowed:
            kept = allowed(ids)
            ids, scores = ids[kept], scores[kept]
        return (ids[np.argpartition(-scores, count)[:count]] if len(ids) > count else ids).tolist()

    def reload(self) -> None:
        fresh = VectorIndex(self._stories)
        fresh._current()
        with self._lock:
            self._blocks, self._tail, self._latest = fresh._blocks, fresh._tail, fresh._latest

    def _current(self) -> list[Block]:
        with self._lock:
            rows = Meaning.objects.filter(id__gt=max(self._latest, default=0) - OVERLAP).exclude(id__in=self._latest)
            if not self._latest:
                rows = rows.filter(story__gte=self._stories[0], story__lt=self._stories[1])
            new = rows.order_by("id").values_list("id", "story", "vector").iterator(BLOCK)
            while block := list(islice(new, BLOCK)):
                keys, stories, vectors = zip(*block, strict=True)
                self._add(np.array(stories), unpack_vector(b"".join(vectors)).reshape(len(block), -1))
                last = max(keys[-1], *self._latest, 0)
                self._latest = {key for key in (*self._latest, *keys) if key > last - OVERLAP}
            tail = self._tail
            return [*self._blocks, (tail[0], lambda x: x @ tail[1].T)] if tail else list(self._blocks)

    def _add(self, ids: Ids, matrix: Floats) -> None:
        if self._tail:
            ids, matrix = np.concatenate([self._tail[0], ids]), np.concatenate([self._tail[1], matrix])
        self._tail = (ids, matrix) if len(ids) < BLOCK else None
        if not self._tail:
            self._blocks.append((ids, mlp.Linear(mlp.pack(matrix))))


vectors = VectorIndex()
