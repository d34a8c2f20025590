"""Stories as readers see them: the machine's findings, with editors' corrections laid over them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from django.db import transaction
from msgspec import to_builtins
from msgspec.structs import replace

from appliance import intervals, timeline
from appliance.service.archive import scope, screen, thesaurus, transcripts
from appliance.service.archive.models import (
    CHANNELS,
    SLIVER_MS,
    Channel,
    Correction,
    Finding,
    Repeat,
    Speaker,
    Story,
    Turn,
    pack_vector,
    unpack_vector,
)
from appliance.service.clock import MINUTE
from appliance.service.directory import entities
from appliance.service.events import linker
from appliance.service.publishing import amendments, duplicates, journal
from appliance.service.search import index
from appliance.timeline import Span, Timeline, Word

OPEN_PAUSE_MS = MINUTE  # words with no finished story stay together across a pause up to this long,
LONGEST_OPEN_MS = 30 * MINUTE  # and for this long at most


@scope.unlimited()  # events and withdrawals cross channels, whoever is editing
@transaction.atomic
def publish(channel: Channel, start: int, end: int) -> list[Story]:
    """Make every story that touches the interval again, and index it."""
    channel.lock()
    start, end = _whole_stories(channel, start, end)
    corrections = list(Correction.in_force(channel, start, end))
    name_voices(channel, corrections)
    transcript = transcripts.read(channel, start, end)
    findings = list(Finding.during(channel, start, end))
    repeats = list(Repeat.during(channel, start, end))
    before = list(Story.during(channel, start, end))
    Story.objects.filter(pk__in=[story.pk for story in before]).delete()

    recut = [correction for correction in corrections if correction.kind == Correction.Kind.BOUNDARIES]
    finished = _finished(findings, recut)
    taken = intervals.spans_of([*findings, *recut])
    stories = []
    for first, last in sorted([*finished, *_open(transcript, taken)]):
        said = transcripts.between(transcript, first, last)
        if not said.turns and not any(intervals.overlap(finding, first, last) for finding in findings):
            continue  # an editor's boundaries, waiting for the interval to be processed again
        story = Story(id=first * CHANNELS + channel.pk, channel=channel, start=first, end=last)
        languages = Counter(turn.language for turn in said.turns for _ in turn.words)
        story.language = max(languages, key=languages.__getitem__, default=channel.language.split(",")[0])
        if (first, last) in finished:
            vector = _describe(story, said, findings, corrections)
        else:
            vector = _leave_open(story, said)
        _overrule(story, corrections)
        screen.count_ticker(story)
        said = transcripts.with_screen(said, story)
        story.repeat_of = _first_airing(story, repeats)
        if not story.withdrawn:
            _follow_withdrawal(story, said)
        if story.kind == Story.Kind.STORY and vector:
            story.event = _event(story, vector, before)
        story.save(force_insert=True)
        if not story.withdrawn:
            index.add(story, said, vector)
        stories.append(story)
    journal.note([*before, *stories])
    return stories


def _whole_stories(channel: Channel, start: int, end: int) -> Span:
    """The interval, widened until it cuts through no story and takes in the unfinished one before it."""
    unfinished = Story.during(channel, start - OPEN_PAUSE_MS, start).filter(kind=Story.Kind.OPEN)
    start = min([start, *unfinished.values_list("start", flat=True)])
    while True:
        edited = Correction.in_force(channel, start, end).filter(kind=Correction.Kind.BOUNDARIES)
        edges = [
            edge
            for rows in (Story.during(channel, start, end), Finding.during(channel, start, end), edited)
            for span in rows.values_list("start", "end")
            for edge in span
        ]
        wider = min([start, *edges]), max([end, *edges])
        if wider == (start, end):
            return wider
        start, end = wider


def name_voices(channel: Channel, corrections: Iterable[Correction]) -> None:
    """A correction of a voice goes to whoever speaks in its interval, whatever label they have this time."""
    for correction in corrections:
        if correction.kind == Correction.Kind.VOICE and (turn := Turn.at(channel, correction.middle)):
            speaker = Speaker.objects.filter(channel=channel, run=turn.run, label=turn.speaker).first()
            if speaker and speaker.corrected.get("by", 0) < correction.pk:
                speaker.corrected = {**correction.change, "by": correction.pk}
                speaker.save(update_fields=["corrected"])


def _finished(findings: Sequence[Finding], recut: Iterable[Correction]) -> list[Span]:
    """The machine's stories, which give way to the boundaries that editors have set."""
    spans = intervals.spans_of(findings)
    for edit in recut:
        kept = []
        for start, end in spans:
            if intervals.overlap(edit, start, end):
                rest = intervals.gaps([(edit.start, edit.end)], start, end)
                kept += [(since, until) for since, until in rest if until - since >= SLIVER_MS]
            else:
                kept.append((start, end))
        spans = kept + list(pairwise(edit.change["edges"]))
    return spans


def _open(transcript: Timeline, taken: Sequence[Span]) -> Iterator[Span]:
    """The runs of words that no finished story holds."""
    if not transcript.turns:
        return
    for start, end in intervals.gaps(taken, transcript.turns[0].start, transcript.end):
        runs = _runs(transcripts.between(transcript, start, end).words)
        limits = [*(run[0].start for run in runs[1:]), end]
        for run, limit in zip(runs, limits, strict=False):
            last = run[-1]
            if last.end > run[0].start:  # a recogniser may cram a few words into the last instant of a stream
                yield run[0].start, min(max(last.end, last.start + 1), limit)


def _runs(words: Iterable[Word]) -> list[list[Word]]:
    runs: list[list[Word]] = []
    for word in words:
        if (
            runs
            and word.start - runs[-1][-1].end <= OPEN_PAUSE_MS
            and word.start - runs[-1][0].start <= LONGEST_OPEN_MS
        ):
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _describe(story: Story, said: Timeline, findings: Sequence[Finding], corrections: Iterable[Correction]) -> bytes:
    """Take the machine's indexing, or index again what editors have changed. Returns the story's vector."""
    sources = [finding for finding in findings if intervals.overlap(finding, story.start, story.end)]
    reworded = [c for c in corrections if c.kind == Correction.Kind.WORDS and story.covers(c.middle)]
    is_as_cut = intervals.spans_of(sources) == [(story.start, story.end)]
    if is_as_cut and not reworded:
        record, vector = sources[0].record, bytes(sources[0].vector)
    else:
        kinds = {source.record.kind for source in sources}
        kind = kinds.pop() if len(kinds) == 1 else "story"
        indexer, written = thesaurus.indexer(story.language), transcripts.with_screen(said, story)
        record = indexer.index(said.turns, kind, written=written) if said.turns else timeline.Story(0, 0, "filler")
        vector = pack_vector(record.vector)
        if is_as_cut and 2 * sum(len(c.change["text"].split()) for c in reworded) < len(said.words):
            first, text = sources[0].record, transcripts.text(said)
            title, summary = (
                amendments.amend(old, reworded, text, story.language) for old in (first.title, first.summary)
            )
            record = replace(record, title=title, summary=summary, topics=first.topics)
    story.kind, story.title, story.summary = record.kind, record.title, record.summary
    story.topics, story.entities = to_builtins(record.topics), to_builtins(entities.listed(record.entities, said.words))
    return vector


def _leave_open(story: Story, said: Timeline) -> bytes:
    story.kind = Story.Kind.OPEN
    story.title = transcripts.text(said)[:90].rsplit(" ", 1)[0] + "…"
    return b""


def _overrule(story: Story, corrections: Iterable[Correction]) -> None:
    for correction in corrections:
        if correction.concerns(story):
            story.pinned |= correction.kind == Correction.Kind.PIN
            story.withdrawn |= correction.kind == Correction.Kind.WITHDRAWAL
        # After a split, the details that were written for the whole stay with the part that holds its middle.
        if correction.kind == Correction.Kind.DETAILS and story.covers(correction.middle):
            for field, value in correction.change.items():
                setattr(story, field, value)
            story.title_edited |= "title" in correction.change
            story.summary_edited |= "summary" in correction.change


def _follow_withdrawal(story: Story, said: Timeline) -> None:
    """Another airing of a withdrawn report gets a correction of its own, to be logged, kept and undone as any other.

    An unfinished one is only hidden until more is known: it may yet be cut in two, or turn out to say something else.
    """
    other = duplicates.withdrawal_for(story, said)
    story.withdrawn = other is not None
    if other and story.kind != Story.Kind.OPEN:
        Correction.objects.create(
            channel=story.channel,
            start=story.start,
            end=story.end,
            kind=other.kind,
            change={"of": other.origin},
            before=story.title,
            editor=other.editor,
            made=other.made,
        )


def _event(story: Story, vector: bytes, before: Iterable[Story]) -> int | None:
    """A story keeps its event, and so its followers. Of the parts of a split one, only that with its middle does."""
    known = next((old.event for old in before if old.event and story.covers(old.middle)), None)
    if known or story.withdrawn:
        return known
    return linker.link(replace(story.record, vector=tuple(unpack_vector(vector).tolist())), story.channel_id)


def _first_airing(story: Story, repeats: Iterable[Repeat]) -> int | None:
    """A story is a repeat when most of it is: the anchor's introduction is read afresh each time."""
    shared = [(intervals.overlap(repeat, story.start, story.end), repeat) for repeat in repeats]
    shared = [(length, repeat) for length, repeat in shared if length > 0]
    if 2 * sum(length for length, _ in shared) < story.duration:
        return None
    length, longest = max(shared, key=lambda pair: pair[0])
    return longest.first + max(story.start - longest.start, 0) + length // 2
