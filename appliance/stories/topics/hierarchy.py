"""A thesaurus as arrays. Class 0 is talk about no topic at all; the concepts follow, depth first."""

import numpy as np
from numpy.typing import NDArray

from appliance.stories.thesaurus import Thesaurus
from appliance.timeline import Floats

NO_TOPIC = ""


class Hierarchy:
    """Its methods take and give arrays with a row a class."""

    def __init__(self, ids: list[str], parents: NDArray[np.int32]) -> None:
        self.ids, self.parents = ids, parents  # -1 at the top level
        self.index = {id: n for n, id in enumerate(ids)}
        depths: list[int] = []
        for parent in parents.tolist():
            depths.append(0 if parent < 0 else depths[parent] + 1)
        self.depths = np.array(depths)
        self._levels = [np.flatnonzero(self.depths == depth) for depth in range(1, self.depths.max() + 1)]
        sizes = self.upwards(np.ones(len(self), np.float32))
        self.ends = np.arange(len(self)) + sizes.astype(int)  # classes n to ends[n] are n and all beneath it

    @classmethod
    def of(cls, thesaurus: Thesaurus) -> "Hierarchy":
        index = {None: -1} | {id: n for n, id in enumerate(thesaurus, 1)}
        return cls([NO_TOPIC, *thesaurus], np.array([-1, *(index[thesaurus[id].parent] for id in thesaurus)], np.int32))

    def __len__(self) -> int:
        return len(self.ids)

    def path(self, n: int) -> list[int]:
        """The class and its ancestors."""
        return [] if n < 0 else [n, *self.path(int(self.parents[n]))]

    def downwards(self, values: Floats) -> Floats:
        """Each class's value plus those of its ancestors."""
        values = values.copy()
        for level in self._levels:
            values[level] += values[self.parents[level]]
        return values

    def upwards(self, values: Floats) -> Floats:
        """Each class's value plus those of everything beneath it."""
        values = values.copy()
        for level in reversed(self._levels):
            parents = self.parents[level]
            firsts = np.flatnonzero(np.diff(parents, prepend=-1))  # siblings are neighbours within a level
            values[parents[firsts]] += np.add.reduceat(values[level], firsts)
        return values
