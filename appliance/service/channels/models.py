from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from appliance.capture.schedule import Slot
from appliance.service.archive.models import Channel, Programme
from appliance.service.archive.scope import Scoped
from appliance.timeline import Span


class Version(models.Model):
    """All the channels at one time. The latest is in force, and none is ever changed."""

    class Origin(models.TextChoices):
        FILE = "file", _("Settings file")
        PAGE = "page", _("Web page")
        API = "api", _("API")

    text = models.TextField()  # YAML, passwords included
    filed = models.TextField(blank=True)  # the channels of the settings file alone, if that is the origin
    origin = models.CharField(max_length=8, choices=Origin)
    author = models.CharField(max_length=300)
    note = models.CharField(max_length=300, blank=True)
    made = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]


class Airing(models.Model):
    """A programme that is expected, and what became of it."""

    class State(models.TextChoices):
        DUE = "due", _("Due")
        RUNNING = "running", _("Under way")
        STOPPED = "stopped", _("Stopped")  # its channel is paused or removed, and may yet come back
        DONE = "done", _("Done")
        LATE = "late", _("Late")
        PARTIAL = "partial", _("Partial")
        FAILED = "failed", _("Failed")

    class Reason(models.TextChoices):
        UNRECORDED = "unrecorded", _("Nothing was recorded")
        GAPS = "gaps", _("Missing from the recording")
        FAULTS = "faults", _("Recorded but not processed")
        WORDLESS = "wordless", _("No words were found")
        UNCLOSED = "unclosed", _("The closing jingle was not heard")
        BEHIND = "behind", _("Processing was behind air")
        OVERDUE = "overdue", _("It began after its time")

    OPEN = (State.DUE, State.RUNNING, State.STOPPED)

    channel = models.ForeignKey(Channel, models.CASCADE)
    title = models.CharField(max_length=300)
    start = models.BigIntegerField(db_index=True)  # as planned
    end = models.BigIntegerField()
    opens = models.BigIntegerField()  # as recorded, with the margins
    closes = models.BigIntegerField()
    began = models.BigIntegerField(null=True)  # as the jingles say
    ended = models.BigIntegerField(null=True)
    programme = models.ForeignKey(Programme, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=8, choices=State, default=State.DUE, db_index=True)
    reason = models.CharField(max_length=16, choices=Reason, blank=True)
    amount = models.BigIntegerField(default=0)  # milliseconds missing, or late
    detail = models.TextField(blank=True)
    behind = models.BigIntegerField(default=0)  # the most that processing was behind air

    objects = Scoped["Airing"]()
    channel_id: int

    class Meta:
        ordering = ["start", "id"]

    @property
    def slot(self) -> Slot:
        return Slot(self.start, self.end, self.title)

    @property
    def how_much(self) -> str:
        """With its unit, as 22:00 would read as a time of day."""
        return f"{round(self.amount / 60_000)} min" if self.amount >= 120_000 else f"{round(self.amount / 1000)} s"

    @property
    def span(self) -> Span:
        """The true edges, as far as they are known. One that began late is taken to end as late."""
        start = self.start if self.began is None else self.began
        return start, self.ended or max(min(start + self.end - self.start, self.closes), start + 1)
