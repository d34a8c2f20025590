"""What retention may take from the archive, and what pins hold back."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from appliance.capture.retention import Kept
from appliance.service.archive.models import (
    Channel,
    Correction,
    Finding,
    Interval,
    MediaFile,
    Programme,
    Repeat,
    Sound,
    Speaker,
    Story,
    Turn,
)
from appliance.service.events.models import Event
from appliance.service.publishing import media
from appliance.service.setup import host
from appliance.timeline import Span

AT_ONCE = 500  # rows in one transaction, so that live channels never wait long for the database


def pinned(channel: Channel) -> list[Span]:
    """The stories that now stand for what was pinned, or while there are none, the pin itself."""
    pins = Correction.objects.filter(channel=channel, kind=Correction.Kind.PIN, undone=None)
    spans = set()
    for pin in pins:
        stories = Story.during(channel, pin.start, pin.end).filter(pinned=True)
        spans |= {(story.start, story.end) for story in stories if pin.concerns(story)} or {(pin.start, pin.end)}
    return sorted(spans)


def forget_clips(channel: Channel, before: int) -> None:
    kept = Kept(pinned(channel))
    for path, start, end in media.cached(channel):
        if end <= before and not kept.touches(start, end):
            path.unlink(missing_ok=True)


def old_files(channel: Channel, before: int) -> list[tuple[int, MediaFile]]:
    """Unpinned ingested media, oldest first. An old programme's age counts from when it was ingested."""
    kept = Kept(pinned(channel))
    files = MediaFile.objects.filter(channel=channel, end__lte=before).exclude(path="")
    dated = [(max(file.end, _copied(file)), file) for file in files if not kept.touches(file.start, file.end)]
    return sorted(((since, file) for since, file in dated if since <= before), key=lambda pair: pair[0])


def forget_file(file: MediaFile) -> None:
    """The row stays with the text, so that the file is still known if it comes again."""
    (host().data / file.path).unlink(missing_ok=True)
    MediaFile.objects.filter(pk=file.pk).update(path="")


def forget_text(channel: Channel, before: int) -> None:
    """Words, stories, speakers, corrections and alerts. A story that straddles the instant stays whole."""
    kept = Kept(pinned(channel))
    if straddling := Story.at(channel, before):
        before = straddling.start
    models: tuple[type[Interval], ...] = (Story, Finding, Turn, Sound, Repeat, Correction, Programme, MediaFile)
    for model in models:
        old = model.objects.filter(channel=channel, start__lt=before, end__lte=before)
        old = old.filter(path="") if model is MediaFile else old
        old = old.exclude(pk__in=_hiding_media(channel, before)) if model is Correction else old
        ids = [id for id, start, end in old.values_list("id", "start", "end") if not kept.touches(start, end)]
        for at in range(0, len(ids), AT_ONCE):
            with transaction.atomic():
                channel.lock()
                model.objects.filter(pk__in=ids[at : at + AT_ONCE]).delete()
    silent = Speaker.objects.filter(channel=channel, last_heard__lte=before)
    silent.exclude(run__in=Turn.objects.filter(channel=channel, start__lt=before).values("run")).delete()
    Event.objects.filter(last__lt=before).exclude(Exists(Story.objects.filter(event=OuterRef("pk")))).delete()
    channel.alert_set.filter(instant__lt=before).delete()  # type: ignore[attr-defined]


def _hiding_media(channel: Channel, before: int) -> list[int]:
    """A withdrawal lasts as long as there is a recording to keep from readers, even past the text."""
    withdrawals = Correction.objects.filter(
        channel=channel, start__lt=before, kind=Correction.Kind.WITHDRAWAL, undone=None
    )
    return [withdrawal.pk for withdrawal in withdrawals.select_related("channel") if media.playable(withdrawal)]


def _copied(file: MediaFile) -> int:
    path = host().data / file.path
    return path.stat().st_mtime_ns // 1_000_000 if path.exists() else 0
