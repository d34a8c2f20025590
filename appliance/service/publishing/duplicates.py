"""Other airings of the same report: known by their sound on one channel, and by their words on any."""

from collections.abc import Sequence
from itertools import compress

from appliance.service.archive import transcripts
from appliance.service.archive.models import Channel, Correction, Interval, Story, id_range
from appliance.service.clock import DAY
from appliance.service.search import index, query
from appliance.service.search.document import spoken
from appliance.timeline import Timeline

WEEK = 7 * DAY
RUN = 4  # terms in a row, which two reports on one subject seldom share by chance
SHARED = 0.6  # of a story's runs: recognition errors and a fresh introduction take the rest
TELLING = 6  # runs: a sign-off that two stories share has fewer
PROBES, STRETCH = 12, 10
MOST_CANDIDATES = 1000

Shingle = tuple[str, ...]


def candidates(story: Story, terms: Sequence[str]) -> list[int]:
    """The ids of the stories within a week that have the longest words of some stretch of this one."""
    if len(terms) < RUN:
        return []
    stretches = _runs(terms, STRETCH) or [tuple(terms)]
    probes = query.any_of(
        query.all_of(query.Terms((term,)) for term in sorted(stretch, key=len)[-STRETCH // 2 :])
        for stretch in stretches[:: -(-len(stretches) // PROBES)]
    )
    found = index.newest(probes, id_range(story.start - WEEK, story.end + WEEK), MOST_CANDIDATES)
    return [id for id in found if id != story.pk]


def saying(terms: Sequence[str], others: Sequence[Interval]) -> list[bool]:
    """For each of the others, whether it says most of these terms, in their order."""
    runs = set(_runs(terms, RUN))
    return [bool(runs) and len(runs & theirs) >= SHARED * len(runs) for theirs in _runs_in(others)]


def alike(terms: Sequence[str], others: Sequence[Interval]) -> list[bool]:
    """The same either way round, so that a cut-down report and a lengthened one both count."""

    def enough(ours: set[Shingle], theirs: set[Shingle]) -> bool:
        fewer, more = sorted((len(ours), len(theirs)))
        return fewer > 0 and len(ours & theirs) >= max(SHARED * fewer, min(TELLING, SHARED * more))

    runs = set(_runs(terms, RUN))
    return [enough(runs, theirs) for theirs in _runs_in(others)]


def terms_of(said: Timeline) -> list[str]:
    return [term for _, term in spoken(said)]


def withdrawal_for(story: Story, said: Timeline) -> Correction | None:
    """The withdrawal of another airing, unless an editor has restored this one since."""
    withdrawals = Correction.objects.filter(
        channel__in=Channel.objects.all(),  # so that the index on channel and time serves
        start__range=(story.start - WEEK, story.end + WEEK),
        kind=Correction.Kind.WITHDRAWAL,
    ).order_by("-id")
    here = [one for one in withdrawals if one.channel_id == story.channel_id and one.concerns(story)]
    restored = max((one.undone for one in here if one.undone), default=None)
    others = [one for one in withdrawals if not one.undone and not (restored and one.made <= restored)]
    for other in others:
        if other.channel_id == story.channel_id and story.repeat_of is not None and other.covers(story.repeat_of):
            return other
    firsts = list({other.origin: other for other in others}.values())  # one airing of each report is enough to read
    return next(compress(firsts, alike(terms_of(said), firsts)), None) if firsts else None


def _runs_in(intervals: Sequence[Interval]) -> list[set[Shingle]]:
    return [set(_runs(terms_of(said), RUN)) for said in transcripts.read_many(intervals)]


def _runs(terms: Sequence[str], length: int) -> list[Shingle]:
    return [tuple(terms[at : at + length]) for at in range(len(terms) - length + 1)]
