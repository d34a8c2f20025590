"""How well each of a story's sentences would serve in its title or its summary."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from appliance import phrases
from appliance.stories import styles, terms
from appliance.stories.names import truecasing
from appliance.stories.sentences import Sentence, size
from appliance.stories.summaries import lexicon, repairs, syntax
from appliance.timeline import Entity, Floats

PENALTIES = {"personal": 0.6, "question": 1, "teaser": 1}
LEAST_CONFIDENCE = 0.5
OPENING_BONUS = 0.8  # shared by the sentences: a brief opens with its news, and has too few for their centre to tell


class Candidate(NamedTuple):
    text: str  # without its preamble, and not in capitals
    language: str
    words: float
    position: float  # in full sentences before it
    stems: dict[str, float]
    merit: float  # in a summary
    flaws: float
    unsure: frozenset[str]  # the words that the recogniser doubted, in lower case
    leads: float  # how well it tells the news with nothing before it
    depends: bool  # on the sentence before it, as "He denied it" does
    ceremony: bool
    subject: Floats

    @property
    def opens(self) -> bool:
        return self.words > 3 and self.position < 1.5


def rate(sentences: Sequence[Sentence], vectors: Floats, entities: Sequence[Entity]) -> tuple[list[Candidate], Floats]:
    """Also gives each sentence's share in the story's meaning."""
    probes = styles.shipped()
    cased = truecasing.restore([sentence.text for sentence in sentences], entities, sentences[0].language)
    fluent = [repairs.without_restarts(text, s.language) for text, s in zip(cased, sentences, strict=True)]
    texts = [phrases.without_preamble(text, s.language) for text, s in zip(fluent, sentences, strict=True)]
    cues = [cues_in(text, sentence.language) for text, sentence in zip(texts, sentences, strict=True)]
    manners = [probes.scores(text, vector) for text, vector in zip(texts, vectors, strict=True)]
    subjects = np.array([probes.subject(vector) for vector in vectors])
    ceremony = np.array(list(map(phrases.is_ceremony, texts, cues)))
    said = np.array([min(size(text), 20) / 20 for text in texts]) * np.where(ceremony, 0.2, 1) + 1e-3
    position = np.cumsum(said) - said  # in full sentences, so that a greeting does not push the lead down
    talk = np.array([manner["talk"] for manner in manners])
    weights = (said * (1.2 - talk) * (1 + 2 / (1 + position))).astype(np.float32)
    # Each counts for little in its own favour: the stray end of the story before must not vouch for itself.
    others = weights @ subjects - 0.8 * weights[:, None] * subjects
    centrality = np.einsum("ij,ij->i", subjects, others) / np.linalg.norm(others, axis=1)
    uses = repairs.uses(texts)
    candidates = []
    for n, (sentence, text, manner) in enumerate(zip(sentences, texts, manners, strict=True)):
        words, stems = size(text), terms.weighted(text, sentence.language)
        doubt = 3 * (1 - float(np.mean([word.confidence for word in sentence.words])))
        flaws = doubt + faults(text, sentence.language, cues[n]) + 0.5 * repairs.doubts(text, sentence.language, uses)
        worth = float(2 * centrality[n] + 0.8 / (1 + position[n] / 4) - 0.5 * manner["talk"])
        worth -= 4 * max(0.2 - sum(stems.values()) / max(words, 1), 0)  # little but small words
        merit = worth - flaws - 0.1 * max(8 - words, 0) - 0.03 * max(words - 32, 0)
        merit += 0.4 * tells_event(text, sentence.language)
        depends = "sequel" in cues[n]
        leads = worth - 1.5 * doubt + manner["lead"] + 1.6 / (1 + position[n]) - 0.4 * depends
        leads -= 1.5 * max(manner["advert"], 0) + ("selling" in cues[n])  # the cut before a break may come late
        leads -= 0.5 * ceremony[n]
        leads += OPENING_BONUS / len(texts) * (position[n] < 0.2)
        unsure = frozenset(repairs.uses(word.text for word in sentence.words if word.confidence < LEAST_CONFIDENCE))
        candidates.append(
            Candidate(
                text, sentence.language, words, float(position[n]), stems, merit, flaws, unsure, float(leads),
                depends, ceremony[n], subjects[n],
            )
        )  # fmt: skip
    return candidates, weights


def tells_event(text: str, language: str) -> bool:
    words = re.findall(r"[\w-]+", text.lower())
    return language in syntax.LANGUAGES and not lexicon.of(language).event.isdisjoint(words)


def cues_in(text: str, language: str) -> frozenset[str]:
    """Set phrases are matched without accents, but "nos Açores" is not "nós"."""
    return phrases.cues(re.sub(r"\b[Nn]os\b", "em", text) if language in ("pt", "gl") else text, language)


def faults(text: str, language: str, cues: frozenset[str]) -> float:
    """The signs of words that were stumbled over or broken off, or that are talk and not news."""
    signs = phrases.count("stumble", text, language) + phrases.count("chatter", text, language)
    return 0.6 * min(signs + text.endswith("-"), 3) + sum(PENALTIES.get(cue, 0) for cue in sorted(cues))
