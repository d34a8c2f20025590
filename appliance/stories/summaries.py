"""A story's title and summary, chosen from its own sentences."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from appliance import phrases
from appliance.languages import UNSPACED
from appliance.stories import styles, terms
from appliance.stories.sentences import Sentence, size
from appliance.timeline import Floats

TITLE_WORDS, TITLE_CHARACTERS = 24, 220
SUMMARY_WORDS, SUMMARY_SENTENCES = 65, 3
PENALTIES = {"personal": 0.6, "question": 1, "teaser": 1}
OPENING_BONUS = 0.8  # shared by the sentences: a brief opens with its news, and has too few for their centre to tell
MOST_FLAWS = 0.6  # from here on a sentence is worse than none in a summary


class Candidate(NamedTuple):
    text: str  # without its preamble
    words: float
    merit: float
    flaws: float
    leads: float  # how well it stands with nothing before it
    depends: bool  # on the sentence before it, as "He denied it" does
    ceremony: bool
    subject: Floats


class Summary(NamedTuple):
    title: str
    text: str
    vector: Floats


def summarise(sentences: Sequence[Sentence], vectors: Floats) -> Summary:
    """The summary goes on from the title, and repeats it only when there is nothing else to say."""
    candidates, weights = _candidates(sentences, vectors)
    eligible = [n for n, c in enumerate(candidates) if not c.ceremony and c.words >= 4]
    eligible = eligible or [n for n, c in enumerate(candidates) if c.text] or [0]
    opening = OPENING_BONUS / len(eligible)
    lead = max(eligible, key=lambda n: candidates[n].merit + candidates[n].leads + opening * (n == eligible[0]))
    whole = candidates[lead].text or sentences[lead].text
    title = _shortened(whole)
    chosen = _summary(candidates, eligible, lead, repeat=title.endswith("…"))
    gap = "" if sentences[0].language in UNSPACED else " "
    vector = weights @ vectors
    text = gap.join(_finished(candidates[n].text or whole) for n in chosen)
    return Summary(title, text, vector / np.linalg.norm(vector))


def _candidates(sentences: Sequence[Sentence], vectors: Floats) -> tuple[list[Candidate], Floats]:
    """Also gives each sentence's share in the story's meaning."""
    probes = styles.shipped()
    texts = [phrases.without_preamble(sentence.text, sentence.language) for sentence in sentences]
    cues = [phrases.cues(text, sentence.language) for text, sentence in zip(texts, sentences, strict=True)]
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
    stems = [terms.weighted(text, sentence.language) for text, sentence in zip(texts, sentences, strict=True)]
    uses = Counter(stem for own in stems for stem in own)
    candidates = []
    for n, (sentence, text, manner) in enumerate(zip(sentences, texts, manners, strict=True)):
        words = size(text)
        flaws = _flaws(sentence, text, cues[n])
        merit = 2 * centrality[n] + 0.8 / (1 + position[n] / 4) - 0.5 * manner["talk"] - flaws
        merit -= 0.1 * max(8 - words, 0) + 0.03 * max(words - 32, 0)
        merit -= 4 * max(0.2 - sum(stems[n].values()) / max(words, 1), 0)  # little but small words
        keywords = sum(weight * min(uses[stem] - 1, 3) for stem, weight in stems[n].items())
        depends = "sequel" in cues[n]
        leads = 0.8 * min(keywords / 6, 1) + 1.2 * manner["lead"] + 0.4 / (1 + 2 * position[n]) - 0.7 * depends
        leads -= 0.01 * max(words - TITLE_WORDS, 0) + 0.15 * max(7 - words, 0)
        candidates.append(
            Candidate(text, words, float(merit), flaws, float(leads), depends, bool(ceremony[n]), subjects[n])
        )
    return candidates, weights


def _flaws(sentence: Sentence, text: str, cues: frozenset[str]) -> float:
    """The signs of a sentence that was misheard, stumbled over or broken off, or that is talk and not news."""
    doubt = 1 - float(np.mean([word.confidence for word in sentence.words]))
    signs = phrases.count("stumble", text, sentence.language) + phrases.count("chatter", text, sentence.language)
    return 3 * doubt + 0.6 * min(signs, 3) + sum(PENALTIES.get(cue, 0) for cue in sorted(cues))


def _summary(candidates: list[Candidate], eligible: list[int], lead: int, repeat: bool) -> list[int]:
    """The best sentences that add something, in the order said."""
    chosen, words = [lead], candidates[lead].words * repeat
    rest = [n for n in eligible if n != lead and candidates[n].flaws < MOST_FLAWS]

    def gain(n: int) -> float:
        own = candidates[n]
        likeness = max(float(own.subject @ candidates[other].subject) for other in chosen)
        redundancy = 4 * max(likeness - 0.65, 0)
        straying = 6 * max(0.3 - likeness, 0) * (n != lead + 1)  # as the tail of the story before does
        fit = -redundancy - straying - (n < lead)
        # Far from the rest, a sentence has lost its context, and is likelier to be somebody's opinion.
        skipped = min(abs(n - other) for other in chosen) - 1
        flow = 0.3 if n - 1 in chosen else -own.depends - 0.3 * math.log1p(skipped)
        return own.merit + fit + flow

    while rest and len(chosen) - (not repeat) < SUMMARY_SENTENCES:
        best = max(rest, key=gain)
        if gain(best) < (0.9 if words else 0.2) or (words and words + candidates[best].words > SUMMARY_WORDS):
            break
        rest.remove(best)
        chosen.append(best)
        words += candidates[best].words
    return sorted(chosen if repeat or len(chosen) == 1 else chosen[1:])


def _shortened(text: str) -> str:
    if len(text) > TITLE_CHARACTERS:
        head = text[: TITLE_CHARACTERS - 1]
        at_comma = head.rpartition(", ")[0]
        at_space = head.rpartition(" ")[0] or head
        return max(at_comma, at_space, key=lambda cut: min(len(cut), 150)) + "…"
    return re.sub(r"(?<!\.\w)[.。,;:]+$", "", text) or text


def _finished(text: str) -> str:
    last = text[-1:]
    needs_stop = last.isascii() and (last.isalnum() or last in ",;:")
    return text.rstrip(",;:") + "." if needs_stop else text
