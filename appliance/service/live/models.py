"""How far each channel's tape has been processed. What is not recorded here as done is done again."""

from django.db import models

from appliance.capture.tape import END_OF_TIME, Gap
from appliance.service.archive.models import Channel, Interval
from appliance.service.clock import HOUR
from appliance.timeline import Span

SLIVER = 1000  # too little of a fault to list


class Reading(models.Model):
    """One pass over a channel's tape. The live one has no end; the others are backlog, and go when they are done."""

    channel = models.ForeignKey(Channel, models.CASCADE)
    start = models.BigIntegerField()
    end = models.BigIntegerField(null=True)
    heard = models.BigIntegerField()  # words are stored up to here,
    settled = models.BigIntegerField()  # and stories up to here
    state = models.BinaryField(default=b"")  # the last Checkpoint, written with the output before it
    commits = models.BigIntegerField(default=0)
    alerts = models.BooleanField(default=True)
    unheard = models.BigIntegerField(default=0)  # milliseconds of speech left without words, in all

    channel_id: int

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["channel"], condition=models.Q(end=None), name="one_live_reading")
        ]

    @classmethod
    def outstanding(cls, channel: Channel, mark: str = "settled") -> list[Span]:
        """What is still to be `settled`, or `heard`."""
        spans = list(cls.objects.filter(channel=channel).values_list(mark, "end"))
        if not any(end is None for _, end in spans):
            return [(0, END_OF_TIME)]
        return [(start, end or END_OF_TIME) for start, end in spans]


class Fault(Interval):
    """Recorded, but it could not be processed."""

    reason = models.CharField(max_length=300)

    @classmethod
    def note(cls, channel: Channel, gap: Gap) -> None:
        """One that goes on is a row an hour, and not one a piece."""
        same = cls.during(channel, gap.start - 1, gap.end).filter(reason=gap.reason)
        if not same.filter(start__range=(gap.end - HOUR, gap.start), end__lte=gap.end).update(end=gap.end):
            cls.objects.create(channel=channel, start=gap.start, end=gap.end, reason=gap.reason)

    @classmethod
    def clear(cls, channel: Channel, start: int, end: int) -> None:
        """What lies outside the interval stays listed."""
        for fault in cls.during(channel, start, end):
            fault.delete()
            for since, until in ((fault.start, start), (end, fault.end)):
                if until - since >= SLIVER:
                    cls.objects.create(channel=channel, start=since, end=until, reason=fault.reason)


class Provenance(models.Model):
    """The build and the site's data, by hash, that made a channel's results from `start` on."""

    channel = models.ForeignKey(Channel, models.CASCADE)
    start = models.BigIntegerField()
    made_with = models.JSONField()
