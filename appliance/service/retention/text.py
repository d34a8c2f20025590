"""Deleting text: words, stories, speakers, corrections, alerts and provenance."""

from itertools import pairwise

from django.db import transaction
from django.db.models import Exists, OuterRef

from appliance.intervals import IntervalSet
from appliance.service import clock
from appliance.service.archive.models import (
    Channel,
    Clip,
    Correction,
    Finding,
    Interval,
    MediaFile,
    Programme,
    Repeat,
    ScreenText,
    Sound,
    Speaker,
    Story,
    Turn,
)
from appliance.service.events.models import Event
from appliance.service.live.models import Provenance
from appliance.service.publishing import journal, media
from appliance.service.retention import holds

ROWS_A_TRANSACTION = 500  # so that live channels never wait long for the database


def expire(channel: Channel, before: int) -> None:
    """A story that straddles the instant stays whole."""
    held = IntervalSet([*holds.kept(channel), *holds.clipped(channel), *holds.ingested_since(channel, before)])
    expired = clock.local(before)
    _expire_provenance(channel, before, held)
    if straddling := Story.at(channel, before):
        before = straddling.start
    models: tuple[type[Interval], ...] = (
        Story,
        Finding,
        Turn,
        Sound,
        Repeat,
        ScreenText,
        Clip,
        Correction,
        Programme,
        MediaFile,
    )
    for model in models:
        old = model.objects.filter(channel=channel, start__lt=before, end__lte=before)
        old = old.filter(path="") if model is MediaFile else old
        old = old.exclude(pk__in=_hiding_media(channel, before)) if model is Correction else old
        ids = [id for id, start, end in old.values_list("id", "start", "end") if not held.overlaps(start, end)]
        for at in range(0, len(ids), ROWS_A_TRANSACTION):
            with transaction.atomic():
                channel.lock()
                rows = model.objects.filter(pk__in=ids[at : at + ROWS_A_TRANSACTION])
                journal.note(row for row in (rows if model is Story else ()) if isinstance(row, Story))
                rows.delete()
    silent = Speaker.objects.filter(channel=channel, last_heard__lte=before)
    silent.exclude(run__in=Turn.objects.filter(channel=channel, start__lt=before).values("run")).delete()
    Event.objects.filter(last__lt=before).exclude(Exists(Story.objects.filter(event=OuterRef("pk")))).delete()
    channel.alert_set.filter(instant__lt=before, created__lt=expired).delete()  # type: ignore[attr-defined]


def _expire_provenance(channel: Channel, before: int, held: IntervalSet) -> None:
    """Each row lasts as long as any of the text that it speaks of."""
    rows = Provenance.objects.filter(channel=channel, start__lte=before - Story.LONGEST_MS).order_by("start", "pk")
    for row, following in pairwise(rows):
        if not held.overlaps(row.start, following.start):
            row.delete()


def _hiding_media(channel: Channel, before: int) -> list[int]:
    """A withdrawal lasts as long as there is a recording to keep from readers, even past the text."""
    withdrawals = Correction.objects.filter(
        channel=channel, start__lt=before, kind=Correction.Kind.WITHDRAWAL, undone=None
    )
    return [withdrawal.pk for withdrawal in withdrawals.select_related("channel") if media.playable(withdrawal)]
