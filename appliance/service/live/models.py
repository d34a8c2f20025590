"""How far each tape and file has been processed. What is not recorded here as done is done again."""

import logging
from typing import TYPE_CHECKING

from django.db import models
from django.utils.translation import gettext_lazy as _
from msgspec import convert

from appliance.capture.tape import END_OF_TIME
from appliance.formats.captions import Cue
from appliance.service.archive.models import Channel, Interval, MediaFile, Programme
from appliance.service.archive.scope import Scoped
from appliance.service.channels.models import Airing
from appliance.service.clock import HOUR
from appliance.timeline import Span

if TYPE_CHECKING:
    from appliance.driver import readers

log = logging.getLogger(__name__)

SLIVER_MS = 1000  # too little of a fault to list


class Cursor(models.Model):
    """A place in a tape or a file. A channel's live one has no end; the others are backlog, and go when done."""

    channel = models.ForeignKey(Channel, models.CASCADE)
    start = models.BigIntegerField()
    end = models.BigIntegerField(null=True)
    path = models.CharField(max_length=300, blank=True)  # of a file, within the data folder; empty for the tape
    language = models.CharField(max_length=64, blank=True)  # in place of the channel's
    heard = models.BigIntegerField()  # words are stored up to here,
    settled = models.BigIntegerField()  # and stories are final up to here
    alerts = models.BooleanField(default=True)
    unalerted = models.BigIntegerField(null=True)  # what is stored from here on has yet to be matched with profiles
    state = models.BinaryField(default=b"")  # the last checkpoint, written with the output before it
    commits = models.BigIntegerField(default=0)
    deaths = models.IntegerField(default=0)  # starts on a file that neither stored anything nor stopped cleanly

    objects = Scoped["Cursor"]()
    channel_id: int

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["channel"], condition=models.Q(end=None), name="one_live_cursor")
        ]

    @classmethod
    def of_file(cls, file: MediaFile) -> "Cursor | None":
        return cls.objects.filter(channel=file.channel_id, start=file.start).exclude(path="").first()

    @classmethod
    def outstanding(cls, channel: Channel, mark: str = "settled") -> list[Span]:
        """What of the tape is still to be `settled`, or `heard`."""
        spans = list(cls.objects.filter(channel=channel, path="").values_list(mark, "end"))
        if not any(end is None for _, end in spans):
            return [(0, END_OF_TIME)]
        return [(start, end or END_OF_TIME) for start, end in spans]


class Sidecar(models.Model):
    """The subtitles that came beside a file. They are kept, since it may be processed again."""

    file = models.OneToOneField(MediaFile, models.CASCADE, primary_key=True)
    cues = models.JSONField()  # on the file's own clock

    @classmethod
    def of(cls, file: MediaFile | None) -> list[Cue]:
        row = cls.objects.filter(file=file).first()
        return convert(row.cues, list[Cue]) if row else []

    @classmethod
    def keep(cls, file: MediaFile, cues: list[Cue]) -> bool:
        """Whether they are news."""
        if is_new := cues != cls.of(file):
            cls(file=file, cues=cues).save()
        return is_new


class Fault(Interval):
    """Recorded, but it could not be processed."""

    reason = models.CharField(max_length=300)
    detail = models.TextField(blank=True)

    @classmethod
    def note(cls, channel: Channel, fault: "readers.Fault") -> None:
        """One that goes on is a row an hour, and not one a piece."""
        log.error("%s: %s, from %d to %d. %s", channel.name, fault.reason, fault.start, fault.end, fault.detail)
        same = cls.during(channel, fault.start - 1, fault.end).filter(reason=fault.reason)
        if not same.filter(start__range=(fault.end - HOUR, fault.start), end__lte=fault.end).update(end=fault.end):
            cls.objects.create(
                channel=channel, start=fault.start, end=fault.end, reason=fault.reason, detail=fault.detail
            )

    @classmethod
    def clear(cls, channel: Channel, start: int, end: int) -> None:
        """What lies outside the interval stays listed."""
        for fault in cls.during(channel, start, end):
            fault.delete()
            for since, until in ((fault.start, start), (end, fault.end)):
                if until - since >= SLIVER_MS:
                    fault.pk, fault.start, fault.end = None, since, until
                    fault.save()


class Provenance(models.Model):
    """The build and the site's data, by hash, that made a channel's results from `start` on."""

    channel = models.ForeignKey(Channel, models.CASCADE)
    start = models.BigIntegerField()
    made_with = models.JSONField()

    objects = Scoped["Provenance"]()

    @classmethod
    def note(cls, channel: Channel, start: int, end: int | None, made_with: dict[str, str]) -> None:
        """Adds a row if that is news. Past the `end` of a backlog, what held before holds again."""
        rows = cls.objects.filter(channel=channel).order_by("start", "pk")
        before = rows.filter(start__lte=start).last()
        if before and before.made_with == made_with:
            return
        if end and (after := rows.filter(start__lte=end).last()) and after.start < end:
            cls.objects.create(channel=channel, start=end, made_with=after.made_with)
        cls.objects.create(channel=channel, start=start, made_with=made_with)


class WatchedFile(models.Model):
    """A file that was found in a watched folder, and what became of it."""

    State = Airing.State

    class Reason(models.TextChoices):
        UNREADABLE = "unreadable", _("The file could not be processed")
        WORDLESS = "wordless", _("No words were found")
        FAULTS = "faults", _("Recorded but not processed")

    channel = models.ForeignKey(Channel, models.CASCADE)
    name = models.CharField(max_length=300, db_index=True)
    signature = models.TextField()  # its size, time and name
    seen = models.BigIntegerField()
    file = models.ForeignKey(MediaFile, models.SET_NULL, null=True, related_name="+")
    length = models.BigIntegerField(default=0)  # the bytes that were taken in, and a digest of the last of them,
    ending = models.CharField(max_length=64, blank=True)  # by which it is known if it grows
    state = models.CharField(max_length=8, choices=State, default=State.DUE, db_index=True)
    reason = models.CharField(max_length=16, choices=Reason, blank=True)
    detail = models.TextField(blank=True)
    attempts = models.IntegerField(default=0)

    objects = Scoped["WatchedFile"]()

    class Meta:
        ordering = ["seen", "id"]

    @property
    def programme(self) -> Programme | None:
        return Programme.during(self.channel, self.file.start, self.file.end).first() if self.file else None
