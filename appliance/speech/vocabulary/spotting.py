"""Keyword spotting: the terms that a steered search finds are kept beside the words, which stay as they were."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from appliance.speech.vocabulary.biasing import Vocabulary, matches
from appliance.speech.vocabulary.entries import phrase
from appliance.timeline import Spot, Word

# In natural log units. The model doubts each piece of a spelling that it has never seen, however well the sound fits.
LOSS_A_LETTER, MOST_LOSS = 0.85, 8.0
BEST_LIKELIHOOD = 0.9


class Hypothesis(NamedTuple):
    words: Sequence[Word]
    log_probabilities: Sequence[float]  # of each word, by the model alone


def spotted(words: Sequence[Word], plain: Hypothesis, steered: Hypothesis, spotter: Vocabulary) -> list[Word]:
    """`words`, with a spot for each term that the steered search has in place of the plain one's, at little loss."""
    before, after = ([phrase(word.text) for word in side.words] for side in (plain, steered))
    opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    changes = [(slice(a, b), slice(c, d)) for kind, a, b, c, d in opcodes if kind != "equal"]
    marked = list(words)
    for first, last, heard in matches(steered.words, spotter.compiled.spellings) if words else ():
        own = [(old, new) for old, new in changes if new.start < last and first < new.stop]
        loss = sum(sum(plain.log_probabilities[old]) - sum(steered.log_probabilities[new]) for old, new in own)
        letters = sum(len(part) for _, new in own for parts in after[new] for part in parts)
        allowed = min(LOSS_A_LETTER * letters, MOST_LOSS)
        if own and loss < allowed:
            start, end = steered.words[first].start, steered.words[last - 1].end
            at = min(range(len(marked)), key=lambda n: abs(marked[n].start - start))
            likelihood = round(BEST_LIKELIHOOD - 0.5 * max(loss, 0) / allowed, 2)
            spot = Spot(spotter.compiled.spellings[heard], max(end - marked[at].start, 1), likelihood)
            marked[at] = replace(marked[at], spots=(*marked[at].spots, spot))
    return marked
