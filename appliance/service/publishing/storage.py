"""Putting what the pipeline heard into the archive, and taking it out again."""

from copy import copy

from django.db import transaction
from django.db.models import Exists, OuterRef
from msgspec import to_builtins

from appliance import intervals
from appliance.capture.tape import Tape
from appliance.service.archive import screen, transcripts
from appliance.service.archive.models import (
    Channel,
    Finding,
    Interval,
    Programme,
    Repeat,
    ScreenText,
    Sound,
    Speaker,
    Story,
    Turn,
    pack_vector,
    pack_voiceprint,
)
from appliance.service.channels import versions
from appliance.service.clock import HOUR
from appliance.service.publishing import publisher
from appliance.service.setup import host
from appliance.timeline import Timeline, Word, respelt


def channel(name: str, title: str | None = None) -> Channel:
    """The archive's row, made on first use. Only here does it take its title and language from the settings."""
    labels = {} if title is None else {"title": title}
    if settings := versions.in_force().channels.get(name):
        labels = {"title": settings.title or "", "language": settings.language}
    return Channel.objects.update_or_create(name=name, defaults=labels)[0]


@transaction.atomic
def store(channel: Channel, part: Timeline, run: str) -> list[Story]:
    """Add a timeline, or a part of one, that is on channel time. Storing it twice changes nothing.

    `run` names the stretch of processing within which speaker ids hold. Returns the stories that changed.
    """
    channel.lock()
    turns = [row for turn in part.turns for row in transcripts.rows(channel, turn, run)]
    findings = [
        Finding(channel=channel, vector=pack_vector(story.vector), **_fields(story))
        for story in part.stories
        if story.end > story.start
    ]
    sounds = [
        Sound(channel=channel, start=sound.start, end=sound.end, kind=sound.kind, jingle=sound.jingle or "")
        for sound in part.segments
    ]
    repeats = [Repeat(channel=channel, **to_builtins(repeat)) for repeat in part.repeats]
    if findings:  # they may be second thoughts
        Finding.during(channel, min(row.start for row in findings), max(row.end for row in findings)).delete()
    for rows in (turns, findings, sounds, repeats):
        _replace(channel, rows)
    changed = [(row.start, row.end) for row in (*turns, *findings, *repeats)] + _store_speakers(channel, part, run)
    changed += _store_screen(channel, part)
    _respell(channel, [word for story in part.stories for word in story.respellings])
    if findings:
        Channel.lock_across()  # two channels may be adding to one event
    return publisher.publish(channel, min(changed)[0], max(end for _, end in changed)) if changed else []


@transaction.atomic
def clear(channel: Channel, start: int, end: int) -> None:
    """Drop the machine's work on an interval, before doing it again. Corrections and alerts stay."""
    channel.lock()
    _split(channel, start)
    _split(channel, end)
    runs = set(Turn.during(channel, start, end).values_list("run", flat=True))
    for model in (Turn, Finding, Sound, Repeat, ScreenText):
        model.objects.filter(channel=channel, start__gte=start, start__lt=end).delete()
    Speaker.objects.filter(channel=channel, run__in=runs).exclude(
        Exists(Turn.objects.filter(channel=channel, run=OuterRef("run"), speaker=OuterRef("label")))
    ).delete()
    publisher.publish(channel, start, end)


def clear_recorded(channel: Channel, start: int, end: int) -> None:
    """Takes out what can be heard again. Text whose recording has gone stays as it is."""
    holes = Tape(host().data, channel.name).holes(start, end)
    for since, until in intervals.gaps(intervals.spans_of(holes), start, end):
        clear(channel, since, until)


def programme(channel: Channel, title: str, start: int, end: int) -> Programme:
    """The programme that starts then. To move its edges, change them and save it."""
    return Programme.objects.update_or_create(
        channel=channel, start=start, defaults={"title": title[:300], "end": end}
    )[0]


def trim_programme(channel: Channel, start: int, end: int) -> None:
    """A file's runs from the opening jingle to the closing one; where there is none, without the silence there."""
    sounds = Sound.during(channel, start, end).exclude(kind="silence")
    first = sounds.filter(jingle="opening").first() or sounds.first()
    last = sounds.filter(jingle="closing").last() or sounds.last()
    if first and last and first.start < last.end:
        Programme.during(channel, start, end).update(start=first.start, end=last.end)


def _split(channel: Channel, instant: int) -> None:
    """Cuts in two whatever runs across an instant. A word goes with its middle."""
    for model in (Turn, Sound, Repeat):
        for head in model.during(channel, instant, instant):
            tail = copy(head)
            tail.pk, tail.start, head.end = None, instant, instant
            if isinstance(head, Turn) and isinstance(tail, Turn):
                words = transcripts.unpack(head.words, head.start)
                count = sum(word.start + word.end < 2 * instant for word in words)
                head.words, tail.words = (
                    transcripts.pack(words[:count], head.start),
                    transcripts.pack(words[count:], instant),
                )
            elif isinstance(tail, Repeat):
                tail.first += instant - head.start
            head.save()
            tail.save()


def _fields(story: object) -> dict[str, object]:
    return {name: value for name, value in to_builtins(story).items() if name not in ("vector", "respellings")}


def _replace(channel: Channel, rows: "list[Turn] | list[Finding] | list[Sound] | list[Repeat]") -> None:
    if rows:
        model: type[Interval] = type(rows[0])
        starts = [row.start for row in rows]
        model.objects.filter(channel=channel, start__range=(min(starts), max(starts))).delete()
        model.objects.bulk_create(rows)


def _store_screen(channel: Channel, part: Timeline) -> list[tuple[int, int]]:
    """A text that is told again takes the place of its row. Returns what has changed, beyond lasting longer."""
    starts = {one.start for one in part.written}
    if not starts:
        return []
    told = {(one.start, one.text) for one in part.written}
    stored = ScreenText.objects.filter(channel=channel, start__range=(min(starts), max(starts)))
    before = {(row.start, row.text): row for row in stored if (row.start, row.text) in told}
    new, changed = [], []
    for row in screen.rows(channel, part):
        old = before.pop((row.start, row.text), None)
        if old:
            stored.filter(pk=old.pk).update(end=row.end, kind=row.kind)
        else:
            new.append(row)
        if not old or old.kind != row.kind:
            changed.append((row.start, row.end))
        elif row.end > old.end:
            changed.append((old.end, row.end))
    ScreenText.objects.bulk_create(new)
    stored.filter(pk__in=[row.pk for row in before.values()]).delete()  # they have turned out to be no news
    return changed + [(row.start, row.end) for row in before.values()]


def _respell(channel: Channel, respellings: list[Word]) -> None:
    for turn in Turn.during(channel, respellings[0].start, respellings[-1].end) if respellings else ():
        words = transcripts.unpack(turn.words, turn.start)
        if (spelt := respelt(words, respellings)) != words:
            turn.words = transcripts.pack(spelt, turn.start)
            turn.save(update_fields=["words"])


def _store_speakers(channel: Channel, part: Timeline, run: str) -> list[tuple[int, int]]:
    """Returns the recent turns whose speaker is now someone else, or has a new name."""
    speakers = Speaker.objects.filter(channel=channel, run=run)
    labels = {turn.speaker for turn in part.turns if turn.speaker} | {revision.speaker for revision in part.revisions}
    names = dict(speakers.filter(label__in=labels | {s.id for s in part.speakers}).values_list("label", "name"))
    Speaker.objects.bulk_create(
        Speaker(channel=channel, run=run, label=label)
        for label in (labels | {s.id for s in part.speakers}) - set(names)
    )
    changed: list[tuple[int, int]] = []
    recent = Turn.during(channel, part.end - HOUR, part.end).filter(run=run)
    for speaker in part.speakers:
        name = (speaker.name or "")[:200]
        gender = speaker.gender if host().gender else None
        speakers.filter(label=speaker.id).update(
            name=name,
            gender=gender or "",
            role=speaker.role,
            voiceprint=pack_voiceprint(speaker.voiceprint),
            on_screen=speaker.on_screen,
            description=(speaker.description or "")[:200],
        )
        if names.get(speaker.id, name) != name:
            changed += recent.filter(speaker=speaker.id).values_list("start", "end")
    speakers.filter(label__in=labels | {s.id for s in part.speakers}).update(last_heard=part.end)
    for revision in part.revisions:
        revised = Turn.objects.filter(channel=channel, run=run, start=revision.start)
        revised.update(speaker=revision.speaker)
        changed += revised.values_list("start", "end")
    return changed
