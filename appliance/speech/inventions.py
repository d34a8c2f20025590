"""Words that nobody said. Given a breath, a noise or an abrupt end, a recogniser may write a likely phrase for it.

Doubt alone does not tell them, since rare names are doubtful too. They also have no sound to stand on.
"""

from collections.abc import Sequence
from statistics import fmean

from appliance import intervals
from appliance.intervals import Span
from appliance.phrases import ends_sentence
from appliance.speech.spelling import sentences
from appliance.timeline import Word

DOUBTFUL = 0.8  # a confidence
RUN_WORDS, FASTEST_WORD_MS = 3, 90  # nobody keeps up such a pace for so many words
SHORT_WORD_MS = 250
LEAST_SPEECH_MS = 100  # the detector goes on for about this long after a voice has stopped
SHORTEST_SENTENCE_MS = 300
EARLIEST_MS = 600  # by which a word may be placed before its sound


def removed(words: Sequence[Word], speech: Sequence[Span]) -> list[Word]:
    """The words, less the doubtful ones that are crammed into no time, mumbled, or late for the speech."""
    suspects = _crammed(words) | _afterthought(words, speech) | _mumbled(words)
    return [
        word
        for n, word in enumerate(words)
        if word.confidence >= DOUBTFUL or not (n in suspects or _is_unspoken(word, speech))
    ]


def _crammed(words: Sequence[Word]) -> set[int]:
    found: set[int] = set()
    for first in range(len(words) - RUN_WORDS + 1):
        run = words[first : first + RUN_WORDS]
        hurried = run[-1].end - run[0].start < RUN_WORDS * FASTEST_WORD_MS
        if hurried and fmean(word.confidence for word in run) < DOUBTFUL:
            found.update(range(first, first + RUN_WORDS))
    return found


def _mumbled(words: Sequence[Word]) -> set[int]:
    """Sentences of short words that are likelier wrong than right, such as "Yeah, so that's it". Names take longer."""
    found: set[int] = set()
    first = 0
    for sentence in sentences(words):
        is_quick = sentence[-1].end - sentence[0].start < len(sentence) * SHORT_WORD_MS
        if is_quick and fmean(word.confidence for word in sentence) < 0.5:
            found.update(range(first, first + len(sentence)))
        first += len(sentence)
    return found


def _afterthought(words: Sequence[Word], speech: Sequence[Span]) -> set[int]:
    """A sentence that opens as the sound dies away."""
    late = (n for n in range(len(words)) if speech[-1][1] - words[n].start < SHORTEST_SENTENCE_MS)
    first = next((n for n in late if n == 0 or ends_sentence(words[n - 1].text)), len(words))
    return set(range(first, len(words)))


def _is_unspoken(word: Word, speech: Sequence[Span]) -> bool:
    """Whether it starts when the speech is over."""
    return intervals.length(intervals.within(speech, word.start, word.start + EARLIEST_MS)) < LEAST_SPEECH_MS
