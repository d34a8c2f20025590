"""The archive. Everything belongs to a channel and an interval of its time.

Turns, speakers, sounds and findings are what the machine heard; corrections are what editors said.
A story is made from both by `publishing.publisher`, and is made again whenever either changes.
"""

import functools
import os
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
from django.conf import settings
from django.db import connection, models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from msgspec import convert

from appliance import timeline
from appliance.intervals import overlap
from appliance.service.accounts.models import Shared, User
from appliance.service.archive.overlap import ChannelSpan, Overlap
from appliance.service.archive.scope import Scoped
from appliance.service.clock import DAY, HOUR, MINUTE, SECOND, now
from appliance.service.setup import host

CHANNELS = 1 << 16  # a story's id is its start times this, plus its channel: ids run in the order of airing
SLIVER_MS = 3 * SECOND  # what is left over beside an edge that has moved, and is too short to count

IdRange = tuple[int, int]  # from one story id up to, but not including, another
ALL_IDS: IdRange = (-(1 << 62), 1 << 62)


def id_range(start: int | None = None, end: int | None = None) -> IdRange:
    """The ids of the stories that start in an interval."""
    return ALL_IDS[0] if start is None else start * CHANNELS, ALL_IDS[1] if end is None else end * CHANNELS


class Channel(models.Model):
    name = models.CharField(max_length=64, unique=True)
    title = models.CharField(max_length=200, blank=True)
    language = models.CharField(max_length=64, default="pt")  # as last known: the settings in force come first
    unheard = models.BigIntegerField(default=0)  # milliseconds of speech left without words, in all

    objects = Scoped["Channel"]()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.title or self.name

    def lock(self) -> None:
        """Wait until no other transaction is changing this channel's archive. SQLite has only one at a time."""
        if connection.vendor != "sqlite":
            Channel.objects.select_for_update(no_key=True).get(pk=self.pk)

    @staticmethod
    def lock_across() -> None:
        """Wait until no other transaction is acting on what other channels have aired. Lock no channel after this."""
        if connection.vendor != "sqlite":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(hashtext('newswatch: across channels'))")


class Interval(models.Model):
    LONGEST_MS: ClassVar[int] = 25 * HOUR  # lets an index on `start` answer "what overlaps this?"

    channel = models.ForeignKey(Channel, models.CASCADE, db_index=False)
    start = models.BigIntegerField()
    end = models.BigIntegerField()

    objects: ClassVar[models.Manager[Self]] = Scoped()
    channel_id: int

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["channel", "start", "end"], name="%(class)s_time")]

    @classmethod
    def during_any(cls, spans: Iterable[ChannelSpan]) -> models.QuerySet[Self]:
        return cls.objects.filter(Overlap(spans, cls.LONGEST_MS))

    @classmethod
    def during(cls, channel: Channel | int, start: int, end: int) -> models.QuerySet[Self]:
        return cls.during_any([(channel if isinstance(channel, int) else channel.pk, start, end)]).order_by("start")

    @classmethod
    def at(cls, channel: Channel | int, instant: int) -> Self | None:
        return cls.during(channel, instant, instant + 1).last()

    @property
    def duration(self) -> int:
        return self.end - self.start

    @property
    def middle(self) -> int:
        """The instant most likely to stay inside, should the edges move."""
        return (self.start + self.end) // 2

    def covers(self, instant: int) -> bool:
        return self.start <= instant < self.end


class Programme(Interval):
    """Its edges are the true ones, without the margins that were recorded around it."""

    title = models.CharField(max_length=300)

    def get_absolute_url(self) -> str:
        return reverse("programme", args=[self.channel.name, self.middle])


class MediaFile(Interval):
    """An ingested file. Live recordings are on the channel's tape."""

    checksum = models.CharField(max_length=64)
    path = models.CharField(max_length=300, blank=True)  # in the data folder: a copy or a link; empty for a transcript
    stored = models.BigIntegerField(default=now)  # 0 if version 0.1.0 stored it
    house_id = models.CharField(max_length=100, blank=True, db_default="")  # what the broadcaster's own systems call it
    origin = models.CharField(max_length=64, blank=True, db_default="", db_index=True)  # see `ingest.origin`
    imported = models.BooleanField(default=False, db_default=False)  # by a command or the API, and not by a folder

    class Meta(Interval.Meta):
        constraints = [models.UniqueConstraint(fields=["channel", "checksum"], name="one_file_once")]

    @property
    def location(self) -> Path:
        """Where its media lies, or last lay."""
        own = host().data / self.path
        return own.readlink() if own.is_symlink() else own

    @property
    def is_master(self) -> bool:
        """Whether it is indexed where it lies. We hold only a link to it."""
        return bool(self.path) and (host().data / self.path).is_symlink()

    @property
    def has_moved(self) -> bool:
        return self.is_master and not os.access(self.location, os.R_OK)

    @property
    def media(self) -> Literal["copy", "master", "missing", "none"]:
        if not (self.path and os.access(self.location, os.R_OK)):
            return "missing" if self.path else "none"
        return "master" if self.is_master else "copy"

    @classmethod
    def playing(cls, channel: Channel | int, start: int, end: int) -> list[Self]:
        """Those that give an interval its sound and picture."""
        return [file for file in cls.during(channel, start, end).exclude(path="") if not file.has_moved]

    @classmethod
    def house_id_of(cls, interval: Interval) -> str:
        """That of the recording which holds a story or a clip, or an empty string."""
        files = cls.during(interval.channel_id, interval.middle, interval.middle + 1)
        return files.values_list("house_id", flat=True).last() or ""


class Turn(Interval):
    LONGEST_MS = 5 * MINUTE

    run = models.CharField(max_length=64)
    speaker = models.CharField(max_length=100, blank=True)
    language = models.CharField(max_length=16)
    background = models.CharField(max_length=8, default="clean")
    words = models.BinaryField()  # see transcripts.pack


class Speaker(models.Model):
    """A voice within one run of the pipeline, outside which its label means nothing."""

    channel = models.ForeignKey(Channel, models.CASCADE, db_index=False)
    run = models.CharField(max_length=64)
    label = models.CharField(max_length=100)
    name = models.CharField(max_length=200, blank=True)
    gender = models.CharField(max_length=8, blank=True)
    role = models.CharField(max_length=16, default="other")
    voiceprint = models.BinaryField(default=b"")
    on_screen = models.BooleanField(default=False)  # the name was read from a strap
    description = models.CharField(max_length=200, blank=True)  # the role on that strap
    corrected = models.JSONField(default=dict)  # its name and gender by the latest correction, whose id is under "by"
    last_heard = models.BigIntegerField(default=0)

    objects = Scoped["Speaker"]()
    channel_id: int

    class Meta:
        constraints = [models.UniqueConstraint(fields=["channel", "run", "label"], name="one_label_a_run")]


class KnownVoice(models.Model):
    name = models.CharField(max_length=200)
    voiceprint = models.BinaryField()
    enrolled = models.DateTimeField(default=timezone.now)


class Sound(Interval):
    kind = models.CharField(max_length=8)
    jingle = models.CharField(max_length=8, blank=True)


class Repeat(Interval):
    first = models.BigIntegerField()


class ScreenText(Interval):
    """A strap, a lap of a ticker item, other text in the picture, or one of the broadcaster's subtitles."""

    LONGEST_MS = 35 * MINUTE

    class Kind(models.TextChoices):
        HEADLINE = "headline", _("Headline")
        NAME = "name", _("Name")
        TICKER = "ticker", _("Ticker")
        OTHER = "other", _("Other text")
        SUBTITLE = "subtitle", _("Subtitle")

    kind = models.CharField(max_length=8, choices=Kind)
    text = models.TextField()
    counted = models.BigIntegerField(null=True)  # for one lap of a ticker item: an instant of the story that has it


class Indexed(Interval):
    class Kind(models.TextChoices):
        STORY = "story", _("Story")
        FILLER = "filler", _("Filler")
        ADVERT = "advert", _("Advert")
        OPEN = "open", _("Unfinished")  # words that are not part of a finished story yet

    kind = models.CharField(max_length=8, choices=Kind, default=Kind.STORY)
    title = models.TextField(blank=True)
    summary = models.TextField(blank=True)
    topics = models.JSONField(default=list)
    entities = models.JSONField(default=list)

    class Meta(Interval.Meta):
        abstract = True

    @functools.cached_property
    def record(self) -> timeline.Story:
        fields: dict[str, Any] = {name: getattr(self, name) for name in ("start", "end", "title", "summary")}
        kind = "story" if self.kind == self.Kind.OPEN else self.kind
        return convert({**fields, "kind": kind, "topics": self.topics, "entities": self.entities}, timeline.Story)


class Finding(Indexed):
    """A story as the machine cut and indexed it."""

    vector = models.BinaryField(default=b"")


class Story(Indexed):
    """A story as readers see it. Nothing that must last points at one: it points at an instant."""

    id = models.BigIntegerField(primary_key=True)
    language = models.CharField(max_length=16)
    event = models.BigIntegerField(null=True, db_index=True)
    repeat_of = models.BigIntegerField(null=True)  # an instant of its first airing on this channel
    pinned = models.BooleanField(default=False)
    withdrawn = models.BooleanField(default=False)
    title_edited = models.BooleanField(default=False, db_default=False)
    summary_edited = models.BooleanField(default=False, db_default=False)

    def get_absolute_url(self) -> str:
        return reverse("story", args=[self.channel.name, self.middle])

    @property
    def automatic(self) -> str:
        """Tells readers which of its title and summary no editor has written."""
        if self.summary and not self.summary_edited:
            return gettext("Automatic summary") if self.title_edited else gettext("Automatic title and summary")
        return "" if self.title_edited else gettext("Automatic title")

    @property
    def is_news(self) -> bool:
        """As far as is known."""
        return self.kind in (self.Kind.STORY, self.Kind.OPEN)


class JournalEntry(models.Model):
    """That the story whose middle is this instant has been made, changed or deleted: see `publishing.journal`."""

    channel = models.ForeignKey(Channel, models.CASCADE, db_index=False)
    instant = models.BigIntegerField()
    number = models.BigIntegerField(null=True, db_index=True)  # none until a reader has seen it

    objects = Scoped["JournalEntry"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["channel", "instant"], name="one_entry_a_story")]

    @property
    def story(self) -> Story | None:
        story = Story.during(self.channel, self.instant, self.instant + 1).select_related("channel").last()
        return story if story and story.middle == self.instant and story.kind != Story.Kind.OPEN else None


class Journal(models.Model):
    """Its one row has the last number that an entry was given."""

    last = models.BigIntegerField(default=0)


class Correction(Interval):
    """One act of an editor. The table is also the log: a correction is undone, never deleted."""

    class Kind(models.TextChoices):
        WORDS = "words", _("Words")  # {"text": what was said}
        BOUNDARIES = "boundaries", _("Boundaries")  # {"edges", "act", "with": its details}: just the stories between
        DETAILS = "details", _("Details")  # any of a story's kind, title, summary, topics and entities
        VOICE = "voice", _("Voice")  # {"name", "gender", "enrolled": a known voice} of whoever speaks then
        TURN = "turn", _("Turn")  # {"name", "gender"}, or one of them, of this interval's speaker alone
        PIN = "pin", _("Pinned")
        WITHDRAWAL = "withdrawal", _("Withdrawn")  # {"of": the withdrawal of another airing}, if it follows one

    kind = models.CharField(max_length=16, choices=Kind)
    change = models.JSONField(default=dict)
    before = models.TextField(blank=True)
    editor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    made = models.DateTimeField(default=timezone.now)
    undone = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    @classmethod
    def in_force(cls, channel: Channel | int, start: int, end: int) -> models.QuerySet[Self]:
        return cls.during(channel, start, end).filter(undone=None).order_by("id")

    @property
    def origin(self) -> int:
        """The id of the correction that an editor made, which this one is or follows."""
        return self.change.get("of", self.pk)

    def concerns(self, story: Interval) -> bool:
        """Whether it holds for a story, whose edges may have moved since. A withdrawal follows all of its words."""
        if self.kind == self.Kind.WITHDRAWAL and overlap(self, story.start, story.end) >= SLIVER_MS:
            return True
        return self.covers(story.middle) or story.covers(self.middle)


class Hold(Interval):
    """Keeps an interval's recordings and text from retention. It is released, never deleted."""

    LONGEST_MS = 31 * DAY

    reason = models.CharField(max_length=300)
    editor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    made = models.DateTimeField(default=timezone.now)
    released = models.DateTimeField(null=True)
    released_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    @classmethod
    def in_force(cls) -> models.QuerySet[Self]:
        return cls.objects.filter(released=None).select_related("channel", "editor").order_by("-start")

    def release(self, editor: Any) -> None:
        Hold.objects.filter(pk=self.pk, released=None).update(released=timezone.now(), released_by=editor)


class Clip(Interval, Shared):
    """An interval that a user has chosen. It is theirs or their team's, unless they give someone its link."""

    OWNER = "owner"
    LONGEST_MS = 30 * MINUTE
    IN_USE_MS = 30 * DAY

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="clips")
    title = models.CharField(max_length=200, blank=True)
    used = models.BigIntegerField(default=now)  # when its owner last opened it
    key = models.CharField(max_length=64, blank=True, db_index=True)  # of its link
    expires = models.BigIntegerField(default=0)
    in_report = models.BooleanField(default=False, db_default=False)  # an item's own, which is reached by its report

    @classmethod
    def of(cls, user: User) -> models.QuerySet[Self]:
        return super().of(user).filter(in_report=False)

    class Meta(Interval.Meta):
        pass

    @classmethod
    def in_use(cls) -> models.QuerySet[Self]:
        return cls.objects.filter(models.Q(used__gt=now() - cls.IN_USE_MS) | models.Q(expires__gt=now()))

    @classmethod
    def opened_by(cls, key: str) -> Self | None:
        """Whatever the scope, but only while its team, or else its owner, may see the channel."""
        shared = cls._base_manager.filter(key=key, expires__gt=now())
        clip = shared.select_related("channel", "owner").first() if key else None
        return clip if clip and clip.is_kept and clip.may_see(clip.channel.name) else None

    def get_absolute_url(self) -> str:
        return reverse("own-clip", args=[self.pk])

    @property
    def link(self) -> str:
        return reverse("shared-clip", args=[self.key]) if self.expires > now() else ""

    def use(self) -> None:
        Clip.objects.filter(pk=self.pk).update(used=now())

    def share(self, days: int) -> None:
        """A link that still works keeps its address, and one that has ended never works again."""
        Clip.objects.filter(pk=self.pk, expires__lte=now()).update(key=secrets.token_urlsafe(24), expires=now() + DAY)
        Clip.objects.filter(pk=self.pk).update(expires=now() + days * DAY)
        self.refresh_from_db()

    def revoke(self) -> None:
        self.key, self.expires = "", 0
        self.save(update_fields=["key", "expires"])


def pack_vector(vector: "tuple[float, ...] | timeline.Floats") -> bytes:
    return np.asarray(vector, "<f2").tobytes()


def unpack_vector(data: bytes | memoryview) -> timeline.Floats:
    return np.frombuffer(data, "<f2").astype(np.float32)


def pack_voiceprint(voiceprint: tuple[float, ...]) -> bytes:
    """Exactly, since it names the model that made it."""
    return np.asarray(voiceprint, "<f8").tobytes()


def unpack_voiceprint(data: bytes | memoryview) -> tuple[float, ...]:
    return tuple(np.frombuffer(data, "<f8").tolist())
