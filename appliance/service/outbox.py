"""What every outgoing message has in common: it waits in a table until it has really been sent."""

import logging
import ssl
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta
from typing import NamedTuple, Self

from django.db import models, transaction
from django.utils import timezone

from appliance.service.setup import host

log = logging.getLogger(__name__)

FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(minutes=15)
BATCH_S = 60  # what a slow server leaves untried goes first in the next batch
STALL_S = 0.2  # with no message done for this long, more are sent side by side
MAX_AT_ONCE = 32


class Undeliverable(Exception):
    """The other side will never take this message, so trying again is useless."""


class Unreachable(Exception):
    """The server that all the messages go through takes no more connections."""


class Postponed(Exception):
    """The other side has said how long to wait."""

    def __init__(self, reason: str, wait: timedelta) -> None:
        super().__init__(reason)
        self.wait = wait


def authorities() -> ssl.SSLContext:
    """The system's, and the site's own: a broadcaster's mail relay and webhooks seldom have public certificates."""
    context = ssl.create_default_context()
    if own := host().certificates:
        context.load_verify_locations(own)
    return context


class Outgoing(models.Model):
    created = models.DateTimeField(default=timezone.now)
    due = models.DateTimeField(null=True, default=timezone.now, db_index=True)  # empty once it is settled
    sent = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(default=0)
    error = models.CharField(max_length=300, blank=True)

    class Meta:
        abstract = True

    @classmethod
    def now_due(cls) -> models.QuerySet[Self]:
        """First attempts go first, so that addresses which keep failing delay no other."""
        return cls._default_manager.filter(due__lte=timezone.now()).order_by("attempts", "due", "id")

    @property
    def tried_for(self) -> timedelta:
        """By its attempts and not by the clock, so that neither a stop nor a leap gives a message up."""
        return sum(map(_pause, range(self.attempts)), timedelta())

    def settle(self, error: BaseException | None = None) -> None:
        """Record an attempt. After a failure, the wait doubles."""
        pause = max(_pause(self.attempts), error.wait if isinstance(error, Postponed) else timedelta())
        type(self)._default_manager.filter(pk=self.pk).update(
            attempts=self.attempts + 1,
            sent=None if error else timezone.now(),
            due=timezone.now() + pause if error and not isinstance(error, Undeliverable) else None,
            error=(str(error) or type(error).__name__).replace("\0", "")[:300] if error else "",
        )


def _pause(attempts: int) -> timedelta:
    return min(FIRST_WAIT * 2 ** min(attempts, 16), LONGEST_WAIT)


class Message(NamedTuple):
    recipient: int  # a user's id, or a destination's negated
    rows: Sequence[Outgoing]  # a digest has many
    prepare: Callable[[], Callable[[], None]]  # reads the database, and gives the call that sends, which does not


def dispatch(due: Callable[[Collection[int]], Iterable[Message]]) -> int:
    """Send a batch, so that no recipient waits for another. Returns how many messages were tried.

    `due` gives the messages that are due, less those for the recipients named. Each recipient's go one at a time, in
    order. Nothing is marked as sent before the other side has taken it.
    """
    waiting = list(due(()))
    running: dict[Future[None], Message] = {}
    alone = None  # the latest message to start with no other under way
    at_once, limit, tried = 1, MAX_AT_ONCE, 0
    deadline = time.monotonic() + BATCH_S
    with ThreadPoolExecutor(MAX_AT_ONCE) as pool:
        while running or (waiting and time.monotonic() < deadline):
            in_time = time.monotonic() < deadline
            while in_time and len(running) < at_once and (message := _next(waiting, running.values())):
                alone = alone if running else message
                running[_start(message, pool)] = message
            done, _ = wait(running, STALL_S, FIRST_COMPLETED)
            if not done and in_time:
                at_once = min(2 * at_once, limit)
                waiting += due({message.recipient for message in (*waiting, *running.values())})
            for future in done:
                message, error = running.pop(future), future.exception()
                if not isinstance(error, Unreachable):
                    tried += _settle([message], error)
                elif message is not alone:  # the server may allow no more connections than there were
                    waiting.insert(0, message)
                    at_once = limit = max(len(running), 1)
                else:
                    tried += _settle([message, *waiting], error)
                    waiting = []
    return tried


def _next(waiting: list[Message], running: Iterable[Message]) -> Message | None:
    busy = {message.recipient for message in running}
    place = next((place for place, message in enumerate(waiting) if message.recipient not in busy), None)
    return None if place is None else waiting.pop(place)


def _start(message: Message, pool: ThreadPoolExecutor) -> Future[None]:
    try:
        return pool.submit(message.prepare())
    except Exception as error:  # one message that cannot be written must not hold up the others
        if not isinstance(error, Undeliverable):
            log.exception("a message could not be written")
        failed: Future[None] = Future()
        failed.set_exception(error)
        return failed


@transaction.atomic  # or a crash would send the rest of a digest again, as another message
def _settle(messages: Sequence[Message], error: BaseException | None) -> int:
    for message in messages:
        for row in message.rows:
            row.settle(error)
    return len(messages)
