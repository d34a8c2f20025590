"""The topics of a story, and the topics that a subscriber means."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from appliance.formats.tables import plain
from appliance.stories.thesaurus import Thesaurus
from appliance.stories.topics import calibration, embeddings, terms
from appliance.stories.topics.features import TextFeatures
from appliance.stories.topics.model import TopicModel, softmax
from appliance.stories.topics.weights import Weights
from appliance.timeline import Floats, Topic, Word

_QUERY_CHARACTERS = 500
_LEAST_FOR_SUBJECT = 0.6
_LEAST_SUGGESTED, _LEAST_BESIDE_BEST = 0.1, 0.15


class Classifier:
    def __init__(self, thesaurus: Thesaurus, weights: Weights) -> None:
        self.thesaurus, self.weights = thesaurus, weights
        self._model = TopicModel(weights)
        self.tree = self._model.tree

    def assign(self, sentences: Sequence[Sequence[Word]], vectors: Floats, language: str) -> tuple[Topic, ...]:
        """A story's topics and their ancestors, best first, from its sentences and a vector for each."""
        return self.topics(TextFeatures.of(sentences, vectors), language)

    def topics(self, features: TextFeatures, language: str) -> tuple[Topic, ...]:
        if not features.weights.any():
            return ()
        scores = calibration.scores(self.tree, self._model.probabilities(features), self.weights.calibration)
        said = terms.together(features.terms)[0]

        def is_named(n: int) -> bool:
            labels = (terms.of_text(name)[0] for name in self.thesaurus[self.tree.ids[n]].names)
            return any(len(label) and np.isin(label, said).all() for label in labels)

        chosen = calibration.chosen(self.tree, scores, self.weights.thresholds, is_named)
        return self._labelled(chosen, scores, language)

    def subject(self, topics: Sequence[Topic], language: str) -> str:
        """A few words for what a story is about: its best topic, or that topic's best subtopic if it is sure."""
        if not topics:
            return ""
        beneath = self.thesaurus.children(topics[0].id)
        sure = (topic for topic in topics if topic.id in beneath and topic.score >= _LEAST_FOR_SUBJECT)
        return self.thesaurus.label(next(sure, topics[0]).id, language)

    def suggest(self, text: str, language: str, limit: int = 8) -> tuple[Topic, ...]:
        """Topics of any level for a few words, or for the beginning of a label, best first."""
        text = text[:_QUERY_CHARACTERS]
        if not (typed := plain(text)):
            return ()
        own = softmax(self._model.logits(embeddings.embed([text]), [terms.of_text(text)])[:, 0])
        meant = 0.6 * own + 0.3 * self.tree.upwards(own) * 0.9 ** np.maximum(2 - self.tree.depths, 0)
        spelt = np.zeros_like(meant)
        for n, name, in_language in self._spellings:
            at = name.find(f" {typed}")
            if at < 0 and not typed.isascii():  # Japanese has no space before a word
                at = name.find(typed)
            if at >= 0:
                fit = ((len(typed) + 1) / len(name)) ** 0.5 * (1 if at == 0 else 0.8)
                spelt[n] = max(spelt[n], fit * (1 if in_language == language[:2] else 0.85))
        scores = 1 - (1 - meant) * (1 - 0.95 * spelt)
        best = np.argsort(-scores[1:], kind="stable")[:limit] + 1
        floor = max(_LEAST_SUGGESTED, _LEAST_BESIDE_BEST * scores[1:].max())
        return self._labelled([n for n in best if scores[n] >= floor], scores, language)

    @cached_property
    def _spellings(self) -> list[tuple[int, str, str]]:
        return [
            (n, f" {plain(name)}", language)
            for n, concept in enumerate(map(self.thesaurus.__getitem__, self.thesaurus), 1)
            for language, name in (*concept.labels.items(), *(("", synonym) for synonym in concept.synonyms))
        ]

    def _labelled(self, classes: Sequence[int], scores: Floats, language: str) -> tuple[Topic, ...]:
        ids = self.tree.ids
        return tuple(Topic(ids[n], self.thesaurus.label(ids[n], language), round(float(scores[n]), 3)) for n in classes)
