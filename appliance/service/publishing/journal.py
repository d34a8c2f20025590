"""Which stories have changed, in an order that a reader can follow without missing any.

Transactions commit in another order than they began in, so a writer cannot number its changes. It only marks them, and
they are numbered, under one lock, when a reader first sees them committed.
"""

from collections.abc import Iterable

from django.db import transaction

from appliance.service import clock
from appliance.service.archive.models import Journal, JournalEntry, Story


def note(stories: Iterable[Story]) -> None:
    """In the transaction that makes, changes or deletes them. An unfinished story is not listed."""
    places = {(story.channel_id, story.middle) for story in stories if story.kind != Story.Kind.OPEN}
    entries = [JournalEntry(channel_id=channel, instant=instant) for channel, instant in sorted(places)]
    JournalEntry.objects.bulk_create(
        entries, update_conflicts=True, unique_fields=["channel", "instant"], update_fields=["number"]
    )


def after(cursor: int, count: int) -> list[JournalEntry]:
    """The next entries. A story that changes again comes again, under a later number."""
    later = JournalEntry.objects.filter(number__gt=cursor).select_related("channel").order_by("number")
    if len(entries := list(later[:count])) == count or not JournalEntry.objects.filter(number=None).exists():
        return entries
    _number(count)
    return list(later.all()[:count])


@transaction.atomic
def _number(count: int) -> None:
    journal, _ = Journal.objects.select_for_update().get_or_create(pk=1)
    # One that is locked is being marked again, and waits for the next reader.
    entries = list(JournalEntry.objects.select_for_update(skip_locked=True).filter(number=None).order_by("pk")[:count])
    journal.last = max(journal.last, clock.now() * 1000)  # so cursors still hold after a restore
    for entry in entries:
        entry.number = journal.last = journal.last + 1
    JournalEntry.objects.bulk_update(entries, ["number"])
    journal.save()
