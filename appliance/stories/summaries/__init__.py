"""A story's title and summary, made from its own words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from appliance.languages import UNSPACED
from appliance.stories.sentences import Sentence, size
from appliance.stories.summaries import titles
from appliance.stories.summaries.candidates import Candidate, rate
from appliance.stories.summaries.gist import Gist
from appliance.timeline import Entity, Floats

SUMMARY_WORDS, SUMMARY_SENTENCES = 65, 3
MOST_FLAWS = 0.6  # from here on a sentence is a last resort in a summary
LEAST_NEW_STEMS = 2  # for another sentence not to be the title again
LEAST_ADDED_WORDS = 5  # for the title's own sentence to be worth giving whole


class Summary(NamedTuple):
    title: str
    text: str
    vector: Floats


def summarise(
    sentences: Sequence[Sentence],
    vectors: Floats,
    entities: Sequence[Entity] = (),
    subject: str = "",
    strap: str | None = None,
) -> Summary:
    """The summary adds to the title, and is empty when there is nothing else to say."""
    candidates, weights = rate(sentences, vectors, entities)
    worded = [n for n, candidate in enumerate(candidates) if candidate.text]
    if not worded:  # a greeting is all preamble
        candidates[0], worded = candidates[0]._replace(text=sentences[0].text), [0]
    eligible = [n for n in worded if not candidates[n].ceremony and candidates[n].words >= 4] or worded
    lead = max(eligible, key=lambda n: candidates[n].leads - candidates[n].flaws)
    gist = Gist(candidates, weights, entities)
    title = titles.Title(strap, None) if strap else titles.choose(candidates, gist, subject)
    first, lead = lead, lead if title.source is None else title.source
    own = candidates[lead]
    is_sound = own.flaws < MOST_FLAWS and not own.ceremony
    adds = is_sound and own.words - size(title.text) >= max(LEAST_ADDED_WORDS, own.words / 3)
    chosen = _summary(
        candidates, eligible, min(first, lead), lead, repeat=adds or (title.source is None and not own.ceremony)
    )
    gap = "" if sentences[0].language in UNSPACED else " "
    vector = weights @ vectors
    text = gap.join(_finished(candidates[n].text) for n in chosen)
    return Summary(title.text, text, vector / np.linalg.norm(vector))


def _summary(candidates: list[Candidate], eligible: list[int], first: int, lead: int, repeat: bool) -> list[int]:
    """The best sentences that add something, in the order said. What comes before `first` is seldom news."""
    chosen, words = [lead], candidates[lead].words * repeat
    others = [n for n in eligible if len(candidates[n].stems.keys() - candidates[lead].stems) >= LEAST_NEW_STEMS]
    rest = [n for n in others if candidates[n].flaws < MOST_FLAWS]
    rest = rest or [n for n in others if not repeat and candidates[n].flaws < 2 * MOST_FLAWS]  # better than nothing

    def gain(n: int) -> float:
        own = candidates[n]
        likeness = max(float(own.subject @ candidates[other].subject) for other in chosen)
        redundancy = 4 * max(likeness - 0.65, 0)
        straying = 6 * max(0.3 - likeness, 0) * (n != lead + 1)  # as the tail of the story before does
        fit = -redundancy - straying - (n < first)
        # Far from the rest, a sentence has lost its context, and is likelier to be somebody's opinion.
        skipped = min(abs(n - other) for other in chosen) - 1
        flow = 0.3 if n - 1 in chosen or n == first else -own.depends - 0.3 * math.log1p(skipped)
        return own.merit + fit + flow

    while rest and len(chosen) - (not repeat) < SUMMARY_SENTENCES:
        best = max(rest, key=gain)
        least = 0.9 if len(chosen) > 1 else 0.4 if repeat else -0.5  # one sentence beyond the title's is most wanted
        if gain(best) < least or (words and words + candidates[best].words > SUMMARY_WORDS):
            break
        rest.remove(best)
        chosen.append(best)
        words += candidates[best].words
    return sorted(chosen if repeat else chosen[1:])


def _finished(text: str) -> str:
    last = text[-1:]
    needs_stop = last.isascii() and (last.isalnum() or last in ",;:")
    return text.rstrip(",;:") + "." if needs_stop else text
