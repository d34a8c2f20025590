"""What every outgoing message has in common: it waits in a table until it has really been sent."""

import ssl
from datetime import timedelta

from django.db import models
from django.utils import timezone

from appliance.service.setup import host

FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(minutes=15)


class Undeliverable(Exception):
    """The other side will never take this message, so trying again is useless."""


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

    def settle(self, error: Exception | None = None) -> None:
        """Record an attempt. After a failure, the wait doubles."""
        wait = min(FIRST_WAIT * 2 ** min(self.attempts, 16), LONGEST_WAIT)
        type(self)._default_manager.filter(pk=self.pk).update(
            attempts=self.attempts + 1,
            sent=None if error else timezone.now(),
            due=timezone.now() + wait if error and not isinstance(error, Undeliverable) else None,
            error=(str(error) or type(error).__name__).replace("\0", "")[:300] if error else "",
        )
