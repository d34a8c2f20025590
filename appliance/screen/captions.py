"""The broadcaster's subtitles as captions: each word once, and at the time when it was said."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from msgspec import Struct

from appliance.formats.captions import SENTENCE_END, Cue, without_repeats
from appliance.media.subtitles.display import Display
from appliance.screen import likeness
from appliance.stories.names import words as text_words
from appliance.timeline import Caption, Word

LONGEST_MS = 12_000  # that a subtitle is taken to stay, if nothing ends it
LONGEST_LAG_MS = 25_000
LONGEST_LEAD_MS = 3000
IN_STEP_MS = 800  # a subtitle so near its words keeps the broadcaster's times
FEWEST_MATCHES = 3  # words, to be sure of a lag
LINE_LETTERS = 32
MOST_DISPLAYS = 2000


class State(Struct, frozen=True):
    displays: tuple[Display, ...] = ()  # from the last that has been told
    told: int = -(2**62)  # the start of the last cue that has been told
    lag: int = 0


def step(
    state: State, displays: Iterable[Display], words: Sequence[Word], until: int, final: bool
) -> tuple[State, tuple[Caption, ...]]:
    """`words` are the recent ones, and are all known up to `until`."""
    shown = sorted({d.start: d for d in (*state.displays, *displays)}.values(), key=lambda display: display.start)
    told, lag, captions = state.told, state.lag, []
    for cue in _by_line(without_repeats(_cues(shown))):
        if cue.start <= told:
            continue
        # Its last word may still be growing.
        if not final and max(cue.end, cue.start + LONGEST_MS / 2) + LONGEST_LEAD_MS > until:
            break
        text = " ".join(cue.lines)
        start, end = _spoken(text, cue, words, lag) or (cue.start - lag, cue.end - lag)
        lag = cue.start - start
        if abs(lag) < IN_STEP_MS:
            start, end, lag = cue.start, cue.end, 0
        told, start = cue.start, max(start, 0)
        captions.append(Caption(start, max(min(end, until) if final else end, start + 1), text))
    # Enough is kept for the repeats of what is still to be told to be seen as such.
    kept = [display for display in shown if display.start > told - LONGEST_MS]
    return State(tuple(kept[-MOST_DISPLAYS:]), told, lag), tuple(captions)


def _cues(shown: Sequence[Display]) -> Iterable[Cue]:
    for number, display in enumerate(shown):
        following = [later.start for later in shown[number + 1 : number + 2]]
        end = min([display.end or display.start + LONGEST_MS, display.start + 5 * LONGEST_MS, *following])
        if display.lines:
            yield Cue(display.start, end, display.lines)


def _by_line(cues: Iterable[Cue]) -> list[Cue]:
    """Live subtitles come a word or two at a time. They are gathered up to a sentence's end, or a line's."""
    gathered: list[Cue] = []
    for cue in cues:
        before = " ".join(gathered[-1].lines) if gathered else ""
        is_scrap = len(_tokens(" ".join(cue.lines))) <= 2
        is_open = 0 < len(before) < LINE_LETTERS and not before.endswith(SENTENCE_END)
        if is_scrap and is_open and cue.start - gathered[-1].start < LONGEST_MS / 2:
            gathered[-1] = Cue(gathered[-1].start, cue.end, (*gathered[-1].lines, *cue.lines))
        else:
            gathered.append(cue)
    return gathered


def _spoken(text: str, cue: Cue, words: Sequence[Word], lag: int) -> tuple[int, int] | None:
    """When its words were said, if enough of them are found. Of two places, that nearer the lag so far wins."""
    near = [word for word in words if cue.start - LONGEST_LAG_MS < word.start < cue.end + LONGEST_LEAD_MS]
    heard = [(token, word) for word in near for token in _tokens(word.text)]
    written = _tokens(text)
    best: tuple[float, int, int] | None = None
    for first in sorted({max(at - n, 0) for at, (token, _) in enumerate(heard) for n in _places(written, token)}):
        window = heard[first : first + len(written) * 3 // 2 + 1]  # a subtitler leaves words out
        blocks = SequenceMatcher(None, written, [token for token, _ in window], False).get_matching_blocks()[:-1]
        matches = sum(block.size for block in blocks)
        if not blocks or 2 * matches < len(written):
            continue
        start = window[max(blocks[0].b - blocks[0].a, 0)][1].start
        end = window[min(blocks[-1].b + len(written) - blocks[-1].a, len(window)) - 1][1].end
        surprise_ms = abs(cue.start - lag - start)
        score = matches - surprise_ms / LONGEST_LAG_MS
        is_sure = matches >= FEWEST_MATCHES or matches == len(written) > 1 or surprise_ms < LONGEST_LEAD_MS
        if is_sure and (best is None or score > best[0]):
            best = score, start, end
    return best and best[1:]


def _places(written: list[str], token: str) -> list[int]:
    """Where a token is among the first few. One of those is found wherever the whole is."""
    return [number for number, other in enumerate(written[:6]) if other == token]


def _tokens(text: str) -> list[str]:
    return list(filter(None, (likeness.key(word.text) for word in text_words.split(text))))
