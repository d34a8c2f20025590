"""Timelines from a few lines of text."""

from appliance.formats.words import split, spread
from appliance.timeline import Timeline, Turn


def turns(*lines, language="en", start=0, pause=400):
    """A line is its text, or (speaker, text)."""
    made = []
    for line in lines:
        speaker, text = (None, line) if isinstance(line, str) else line
        words = split(text, language)
        end = start + 350 * len(words)
        made.append(Turn(start, end, speaker, language, spread(words, start, end)))
        start = end + pause
    return tuple(made)


def timeline(*lines, **options):
    made = turns(*lines, **options)
    return Timeline(made[-1].end, turns=made)
