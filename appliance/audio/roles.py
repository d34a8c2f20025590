"""Who anchors and who reports, from the order in which people speak.

A reporter comes back after a quote. An anchor hands over to a new voice, and comes back after its report.
A second presenter is heard beside the anchor all through the programme, and never inside a report.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from appliance.timeline import Role

BRIEFEST_MS = 1_500  # a shorter turn hands nothing over
FRESH_MS = 45_000  # a voice unheard for this long is introduced anew
REPORT_MS = 15_000  # the shortest report
MONOLOGUE_MS = 30_000  # and the shortest without a quote
QUOTE_MS = 60_000  # the longest quote
PROGRAMME_MS = 100_000  # anyone who spans less of it is part of one item
HEADLINES_MS = 60_000
SECTION_MS = 240_000  # what a second anchor spans, at least


class Visit(NamedTuple):
    """One speaker's time until the next speaks."""

    speaker: int
    start: int
    end: int


def visits(turns: Iterable[Visit]) -> list[Visit]:
    merged: list[Visit] = []
    for turn in turns:
        if merged and merged[-1].speaker == turn.speaker and turn.start - merged[-1].end < FRESH_MS:
            merged[-1] = Visit(turn.speaker, merged[-1].start, turn.end)
        else:
            merged.append(turn)
    return merged


def roles(turns: Iterable[Visit]) -> dict[int, Role]:
    """The anchors and the reporters among the speakers."""
    order = visits(visit for visit in visits(turns) if visit.end - visit.start >= BRIEFEST_MS)
    anchors = _anchors(order)
    spoken = Counter[int]()
    for visit in order:
        spoken[visit.speaker] += visit.end - visit.start
    reporters = {
        visit.speaker
        for n, visit in enumerate(order)
        if (_frames_a_quote(order[n : n + 5], anchors) and spoken[visit.speaker] > spoken[order[n + 1].speaker])
        or (n and order[n - 1].speaker in anchors and visit.end - visit.start >= REPORT_MS)
    }
    found: dict[int, Role] = dict.fromkeys(reporters, "reporter")
    found.update(dict.fromkeys(anchors, "anchor"))
    return found


def _anchors(order: list[Visit]) -> set[int]:
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    handovers, introduced = Counter[int](), []
    for n, visit in enumerate(order):
        first.setdefault(visit.speaker, visit.start)
        last[visit.speaker] = visit.end
        if n + 1 < len(order) and order[n + 1].start - last.get(order[n + 1].speaker, -FRESH_MS) >= FRESH_MS:
            handovers[visit.speaker] += 1
            framed = _frames_a_quote(order[n + 1 : n + 6], {visit.speaker})
            if framed or order[n + 1].end - order[n + 1].start >= MONOLOGUE_MS:
                introduced.append((visit.speaker, order[n + 1].speaker))
    reports = Counter(speaker for speaker, _ in introduced)
    spans = {speaker: last[speaker] - first[speaker] for speaker in first}
    # The chief anchor introduces the most reports; in a bulletin of short items, is there from first to last.
    candidates = [
        s for s in first if reports[s] or (spans[s] >= PROGRAMME_MS and (handovers[s] >= 2 or len(first) == 1))
    ]
    if not candidates:
        return set()
    chief = max(candidates, key=lambda s: (reports[s] + handovers[s] / 4 + spans[s] / SECTION_MS, -first[s]))
    equals = max(reports[chief] / 2, 2)
    # Handing back to an anchor introduces nothing, or a report that is aired every hour would make another.
    leads = {chief} | {s for s in first if reports[s] >= equals}
    reports = Counter(speaker for speaker, following in introduced if following not in leads)
    partners = {s for s in first if spans[s] >= SECTION_MS and (reports[s] >= 3 or _presents_with(order, s, chief))}
    return {chief} | {s for s in first if reports[s] >= equals} | partners


def _presents_with(order: list[Visit], speaker: int, chief: int) -> bool:
    """Unlike someone who is often quoted, a presenter also shares the headlines or takes over from reports."""
    who = [None, *(visit.speaker for visit in order), chief]  # whoever speaks last may be about to hand back
    own = [n for n, visit in enumerate(order) if visit.speaker == speaker]
    if any(chief not in (who[n], who[n + 2]) or _frames_a_quote(order[n : n + 5], {chief}) for n in own):
        return False
    returns = [n for last, n in pairwise(own) if order[n].start - order[last].end >= FRESH_MS and n - last > 2]
    opening = next(visit.start for visit in order if visit.speaker == chief)
    headlines = sum(abs(order[n].start - opening) < HEADLINES_MS for n in own)
    return len(returns) >= 2 and (headlines >= 2 or sum(who[n] != chief for n in returns) >= 2)


def _frames_a_quote(order: list[Visit], anchors: set[int]) -> bool:
    """Whether the first speaker soon comes back, with no anchor in between."""
    for visit in order[1:]:
        if visit.speaker in anchors or visit.start - order[0].end > QUOTE_MS:
            return False
        if visit.speaker == order[0].speaker:
            return True
    return False
