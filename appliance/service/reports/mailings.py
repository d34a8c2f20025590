"""A report as mail. It is written when it goes, so what has been withdrawn by then is not in it."""

import functools
from collections.abc import Callable, Collection, Iterator

from appliance.service import mail
from appliance.service.accounts.models import User
from appliance.service.outbox import Message, Undeliverable
from appliance.service.reports import contents
from appliance.service.reports.contents import Entry
from appliance.service.reports.models import Mailing, Report

BATCH = 50
NOTHING_LEFT = "nothing was left to send"

Reader = Callable[[Report], list[Entry]]


def messages(pool: mail.ConnectionPool, busy: Collection[int]) -> Iterator[Message]:
    """One person's go one at a time."""
    read = functools.cache(contents.handed_over)
    for mailing in Mailing.now_due().exclude(sender__in=busy).select_related("sender", "report")[:BATCH]:
        yield Message(mailing.sender.pk, [mailing], functools.partial(_prepare, pool, mailing, read))


def _prepare(pool: mail.ConnectionPool, mailing: Mailing, read: Reader) -> Callable[[], None]:
    sender: User = mailing.sender
    report: Report = mailing.report
    entries = [entry for entry in read(report) if entry.link]
    if not (entries and sender.is_active and report.belongs_to(sender)):
        return _give_up
    expires = min(entry.clip.expires for entry in entries)
    context = {"report": report, "entries": entries, "sender": sender, "expires": expires}
    headers = {"Reply-To": sender.email}
    with sender.localised():
        message = mail.compose(mailing, mailing.address, report.name, "reports/mail/report", context, headers)
    return pool.sending(message, mailing)


def _give_up() -> None:
    raise Undeliverable(NOTHING_LEFT)
