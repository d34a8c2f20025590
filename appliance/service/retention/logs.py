"""Deleting the records of the appliance's own work."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.contrib.sessions.models import Session
from django.utils import timezone

from appliance.capture import inbox
from appliance.capture.tape import Tape
from appliance.intervals import IntervalSet
from appliance.service.accounts.models import Attempt, Notice, Submission, User
from appliance.service.alerts.models import Delivery
from appliance.service.archive.models import Channel
from appliance.service.channels.models import Airing
from appliance.service.live.models import Fault, WatchedFile
from appliance.service.reports.models import Mailing
from appliance.service.retention import holds
from appliance.service.setup import host

DELIVERIES_KEPT = timedelta(days=30)
UNCONFIRMED_ACCOUNTS_KEPT = timedelta(days=7)


def expire(channel: Channel, folder: Path | None, before: int) -> None:
    """A file that is still in its watched folder keeps its row, or it would be taken for a new one."""
    Tape(host().data, channel.name).forget_gaps(before)
    recent = IntervalSet(holds.ingested_since(channel, before))
    for fault in Fault.objects.filter(channel=channel, end__lt=before):
        if not recent.overlaps(fault.start, fault.end):
            fault.delete()
    Airing.objects.filter(channel=channel, closes__lt=before).delete()
    old = WatchedFile.objects.filter(channel=channel, seen__lt=before)
    with suppress(OSError):  # a folder that cannot be read may still hold them
        present = inbox.files(folder) if folder else {}
        for pk, signature in old.values_list("pk", "signature"):
            if signature not in present:
                WatchedFile.objects.filter(pk=pk).delete()


def expire_web_records() -> None:
    """The web server calls this, since it may run with no capture beside it."""
    now = timezone.now()
    Attempt.objects.filter(expires__lt=now).delete()
    Submission.objects.filter(expires__lt=now).delete()
    Session.objects.filter(expire_date__lt=now).delete()
    Notice.objects.filter(due=None).delete()
    Delivery.objects.filter(due=None, created__lt=now - DELIVERIES_KEPT).delete()
    Mailing.objects.filter(due=None, created__lt=now - DELIVERIES_KEPT).delete()
    User.objects.filter(verified=False, joined__lt=now - UNCONFIRMED_ACCOUNTS_KEPT).delete()
