"""A report, its items, and the mail that carries it.

Each item has a clip of its own. So retention keeps it, a link plays it and a withdrawal hides it as they do any clip.
"""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse

from appliance.service.accounts.models import Shared, Team, User
from appliance.service.archive import scope
from appliance.service.archive.models import Clip
from appliance.service.archive.permissions import channels_of
from appliance.service.clock import DAY, HOUR, now
from appliance.service.outbox import Outgoing
from appliance.service.search.mentions import Mention


class Report(Shared):
    OWNER = "owner"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="reports")
    name = models.CharField(max_length=200)
    note = models.TextField(blank=True)
    changed = models.BigIntegerField(default=now)

    class Meta:
        ordering = ["-changed", "-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.pk])

    @transaction.atomic
    @scope.unlimited()
    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        self._clips().delete()
        return super().delete(*args, **options)

    def items(self) -> models.QuerySet["Item"]:
        """In order. Those of a channel that its owner or team may no longer see are left out."""
        rows = Item.objects.filter(report=self).select_related("clip__channel", "clip__owner")
        channels = channels_of(self)
        return rows if channels is None else rows.filter(clip__channel__in=channels)

    def lock(self) -> None:
        """Wait until no other transaction is changing it, and read it again."""
        get_object_or_404(Report.objects.select_for_update(), pk=self.pk)  # it may have been deleted meanwhile
        self.refresh_from_db()

    def mark_changed(self) -> None:
        self.changed = now()
        self.save()

    def arrange(self, items: Sequence["Item"]) -> None:
        for position, item in enumerate(items):
            item.position = position
        Item.objects.bulk_update(items, ["position"])

    @scope.unlimited()
    def hand_to(self, team: Team | None, by: User) -> None:
        """Its clips go at once, so save it in the same transaction."""
        super().hand_to(team, by)
        self._clips().update(owner=self.owner, team=self.team)

    def use(self) -> None:
        self._clips().filter(used__lt=now() - HOUR).update(used=now())

    def share(self, days: int) -> None:
        """Gives each item a link. One that was promised for longer stays as it is."""
        for item in self.items().filter(clip__expires__lt=now() + days * DAY):
            item.clip.share(days)

    @transaction.atomic
    @scope.unlimited()
    def revoke(self) -> None:
        """Ends every link, and the mail that has not gone yet."""
        self._clips().update(key="", expires=0)
        Mailing.objects.filter(report=self).exclude(due=None).delete()
        Report.objects.filter(pk=self.pk).update(changed=now())

    def _clips(self) -> models.QuerySet[Clip]:
        return Clip.objects.filter(item__report=self)


class Item(models.Model):
    """Its headline is its clip's title. While that is empty, it has the title of the story that was on."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="+")
    clip = models.OneToOneField(Clip, models.CASCADE)
    position = models.IntegerField()
    note = models.TextField(blank=True)
    is_story = models.BooleanField()  # it was collected as a story, and not as a clip
    hits = models.JSONField(default=list)  # the mentions that it was found by, timed from the clip's start

    report_id: int

    class Meta:
        ordering = ["position", "id"]

    def get_absolute_url(self) -> str:
        return reverse("report-item", args=[self.report_id, self.pk])

    @property
    def mentions(self) -> list[Mention]:
        origin = self.clip.start
        return [Mention(origin + start, origin + end, *rest) for start, end, *rest in self.hits]


class Mailing(Outgoing):
    """A report on its way to one address."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="mailings")
    sender = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    address = models.EmailField()

    class Meta:
        ordering = ["-id"]
