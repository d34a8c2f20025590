"""Other airings of the same report: known by their sound on one channel, and by their words on any."""

import math
from collections.abc import Sequence
from itertools import compress

from appliance.service.archive import transcripts
from appliance.service.archive.models import Channel, Correction, Interval, Story, id_range
from appliance.service.clock import DAY
from appliance.service.publishing import changes
from appliance.service.search import index, indexer, query
from appliance.timeline import Timeline

WINDOW_MS = 7 * DAY
SHINGLE_TERMS = 4  # in a row, which two reports on one subject seldom share by chance
LEAST_SHARE = 0.6  # of a story's shingles: recognition errors and a fresh introduction take the rest
LEAST_SHINGLES = 6  # a sign-off that two stories share has fewer
PASSAGE_SHINGLES = 10  # an unfinished story repeats a passage of a report if it shares the least number among so many
MOST_PROBES, PROBE_TERMS = 12, 10
MOST_CANDIDATES = 1000

Shingle = tuple[str, ...]


def candidates(story: Story, terms: Sequence[str]) -> list[int]:
    """The ids of the stories within a week that have the longest words of some stretch of this one."""
    if len(terms) < SHINGLE_TERMS:
        return []
    stretches = _shingles(terms, PROBE_TERMS) or [tuple(terms)]
    probes = query.any_of(
        query.all_of(query.Phrase((query.Slot((term,)),)) for term in sorted(stretch, key=len)[-PROBE_TERMS // 2 :])
        for stretch in stretches[:: math.ceil(len(stretches) / MOST_PROBES)]
    )
    found = index.newest(probes, id_range(story.start - WINDOW_MS, story.end + WINDOW_MS), MOST_CANDIDATES)
    return [id for id in found if id != story.pk]


def saying(terms: Sequence[str], others: Sequence[Interval]) -> list[bool]:
    """For each of the others, whether it says most of these terms, in their order."""
    shingles = set(_shingles(terms, SHINGLE_TERMS))
    return [bool(shingles) and len(shingles & theirs) >= LEAST_SHARE * len(shingles) for theirs in _shingles_of(others)]


def alike(terms: Sequence[str], others: Sequence[Interval]) -> list[bool]:
    """The same either way round, so that a cut-down report and a lengthened one both count."""

    def enough(ours: set[Shingle], theirs: set[Shingle]) -> bool:
        fewer, more = sorted((len(ours), len(theirs)))
        return fewer > 0 and len(ours & theirs) >= max(LEAST_SHARE * fewer, min(LEAST_SHINGLES, LEAST_SHARE * more))

    shingles = set(_shingles(terms, SHINGLE_TERMS))
    return [enough(shingles, theirs) for theirs in _shingles_of(others)]


def terms_of(said: Timeline) -> list[str]:
    return [placed.token.text for placed in indexer.tokens_of(indexer.spoken(said))]


def withdrawal_for(story: Story, said: Timeline) -> Correction | None:
    """The withdrawal of another airing, unless an editor has restored this one since or it is a correction."""
    others = _withdrawals_around(story)
    if not others:
        return None
    replayed = [
        other
        for other in others
        if other.channel_id == story.channel_id and story.repeat_of is not None and other.covers(story.repeat_of)
    ]
    firsts = list({other.origin: other for other in others}.values())  # one airing of each report is enough to read
    if story.kind == Story.Kind.OPEN:
        return next(iter(replayed or compress(firsts, _begun(terms_of(said), firsts))), None)
    same = [*replayed, *compress(firsts, alike(terms_of(said), firsts))]
    retold = (changes.is_retold_without_a_name(said, original) for original in transcripts.read_many(same))
    return next((other for other, is_retold in zip(same, retold, strict=True) if not is_retold), None)


def _withdrawals_around(story: Story) -> list[Correction]:
    withdrawals = Correction.objects.filter(
        channel__in=Channel.objects.all(),  # so that the index on channel and time serves
        start__range=(story.start - WINDOW_MS, story.end + WINDOW_MS),
        kind=Correction.Kind.WITHDRAWAL,
    ).order_by("-id")
    here = [one for one in withdrawals if one.channel_id == story.channel_id and one.concerns(story)]
    restored = max((one.undone for one in here if one.undone), default=None)
    return [one for one in withdrawals if not one.undone and not (restored and one.made <= restored)]


def _begun(terms: Sequence[str], others: Sequence[Interval]) -> list[bool]:
    """For each of the others, whether an unfinished story holds a passage of it, or has just started on one."""

    def holds(theirs: set[Shingle]) -> bool:
        shared = [shingle in theirs for shingle in ours]
        densest = max((sum(shared[at : at + PASSAGE_SHINGLES]) for at in range(len(shared))), default=0)
        return densest > 0 and (shared[-1] or densest >= min(LEAST_SHINGLES, LEAST_SHARE * len(theirs)))

    ours = _shingles(terms, SHINGLE_TERMS)
    return [holds(theirs) for theirs in _shingles_of(others)]


def _shingles_of(intervals: Sequence[Interval]) -> list[set[Shingle]]:
    return [set(_shingles(terms_of(said), SHINGLE_TERMS)) for said in transcripts.read_many(intervals)]


def _shingles(terms: Sequence[str], length: int) -> list[Shingle]:
    return [tuple(terms[at : at + length]) for at in range(len(terms) - length + 1)]
