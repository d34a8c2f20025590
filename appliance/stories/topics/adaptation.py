"""Weights for a new thesaurus, from its labels alone.

Each concept starts from the meaning and the words of its labels. It also borrows what was learnt for the
known topics that those labels are about: "Desporto" knows the clubs and competitions that "sport" knows.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from appliance.stories.thesaurus import Thesaurus
from appliance.stories.topics import embeddings, terms
from appliance.stories.topics.calibration import common_thresholds
from appliance.stories.topics.hierarchy import Hierarchy
from appliance.stories.topics.model import TopicModel, ranges, softmax
from appliance.stories.topics.weights import Weights
from appliance.timeline import Floats

_NAMES_EMBEDDED, _NAMES_A_PASS = 5, 1000
_PARENT_SHARE = 0.4  # a label is read with its parent's: "training" under sport is not "training" under labour
_LEAST_LOAN = 0.15
_LABEL_STRENGTH = 5.0
_MOST_BORROWED_TERMS = 1_000_000

Table = tuple[NDArray[np.uint32], NDArray[np.int32], Floats]


def adapt(known: Weights, thesaurus: Thesaurus) -> Weights:
    tree = Hierarchy.of(thesaurus)
    model = TopicModel(known)
    labels = [[], *(thesaurus[id].names for id in thesaurus)]
    names = _names(tree, labels, known)
    # A site may number its topics afresh, so an id counts as known only beside a like label.
    same = np.array([model.tree.index.get(id, -1) for id in tree.ids])
    likeness = np.einsum("kd,kd->k", names, known.names[same])
    same[(likeness < 0.4 * embeddings.VIEWS) & (same > 0)] = -1
    found = [terms.together(map(terms.of_text, own or [""])) for own in labels]
    loans = list(_loans(tree, model, same, names, found))
    shifts = np.stack([amounts @ known.shifts[lenders] for _, lenders, amounts in loans])
    biases = np.stack([amounts @ known.biases[lenders] for _, lenders, amounts in loans])
    borrowers, lenders, amounts = map(np.concatenate, zip(*loans, strict=True))
    tables = _borrowed_terms(known, borrowers, lenders, amounts), _label_terms(found, same < 0)
    hashes, classes, strengths = (np.concatenate(list(column)) for column in zip(*tables, strict=True))
    order = np.argsort(hashes, kind="stable")
    thresholds = np.where(same < 0, common_thresholds(tree), known.thresholds[same])
    table: Table = hashes[order], classes[order], strengths[order]
    return Weights(
        thesaurus.digest,
        tree.ids,
        tree.parents,
        known.centre,
        names,
        shifts,
        biases,
        *table,
        known.calibration,
        thresholds,
    )


def _names(tree: Hierarchy, labels: list[list[str]], known: Weights) -> Floats:
    named = [(n, label.lower()) for n, own in enumerate(labels) for label in own[:_NAMES_EMBEDDED]]
    names = np.zeros((len(tree), len(known.centre)), np.float32)
    for at in range(0, len(named), _NAMES_A_PASS):
        owners, texts = zip(*named[at : at + _NAMES_A_PASS], strict=True)
        np.add.at(names, list(owners), embeddings.unit(embeddings.embed(texts) - known.centre))
    names = embeddings.unit(names)
    for n in np.flatnonzero(tree.parents >= 0):
        names[n] = embeddings.unit(names[n] + _PARENT_SHARE * names[tree.parents[n]])
    return names


def _loans(
    tree: Hierarchy, model: TopicModel, same: NDArray[np.intp], names: Floats, found: list[terms.Terms]
) -> Iterator[tuple[NDArray[np.int32], NDArray[np.intp], Floats]]:
    """For each class: itself, the known classes that it borrows from, and how much beyond what its parent did."""
    held: list[Floats] = []  # by each class from the top level down to this one
    for n, depth in enumerate(tree.depths):
        del held[depth:]
        if same[n] >= 0:
            about = np.zeros(len(model.tree), np.float32)
            about[model.tree.path(same[n])] = 1
        else:
            logits = model.logits(names[n : n + 1] + model.weights.centre, [found[n]])[:, 0]
            logits[0] -= 100  # a label is never about nothing
            about = model.tree.upwards(softmax(logits))
            about[about < _LEAST_LOAN] = 0
        more = about - held[-1] if held else about
        lenders = np.flatnonzero(np.abs(more) > 1e-3)
        held.append(about)
        yield np.full(len(lenders), n, np.int32), lenders, more[lenders]


def _borrowed_terms(known: Weights, borrowers: NDArray[np.int32], lenders: NDArray[np.intp], amounts: Floats) -> Table:
    """The strongest of the lenders' terms, as many as there is room for."""
    order = np.argsort(lenders, kind="stable")
    loans = np.bincount(lenders, minlength=len(known.ids))
    entries = np.argsort(-np.abs(known.strengths), kind="stable")
    entries = entries[loans[known.classes[entries]].cumsum() <= _MOST_BORROWED_TERMS]
    counts = loans[known.classes[entries]]
    each = order[ranges((loans.cumsum() - loans)[known.classes[entries]], counts)]
    return known.terms[entries].repeat(counts), borrowers[each], known.strengths[entries].repeat(counts) * amounts[each]


def _label_terms(found: list[terms.Terms], new: NDArray[np.bool_]) -> Table:
    """A label's words are evidence for it, the less so the more labels share them."""
    hashes = np.concatenate([hashes for hashes, _ in found])
    classes = np.arange(len(found), dtype=np.int32).repeat([len(hashes) for hashes, _ in found])
    _, which, sharing = np.unique(hashes, return_inverse=True, return_counts=True)
    strengths = (_LABEL_STRENGTH / sharing[which]).astype(np.float32)
    return hashes[new[classes]], classes[new[classes]], strengths[new[classes]]
