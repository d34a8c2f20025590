"""The web server, and the threads that work beside it."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections, connections
from django.urls import get_resolver
from django.utils import timezone
from waitress import create_server

from appliance.errors import NewswatchError
from appliance.service.accounts.models import Attempt, Notice, User
from appliance.service.alerts import sending
from appliance.service.alerts.models import Delivery
from appliance.service.profiles import topics
from appliance.service.search import meaning
from appliance.service.setup import host

log = logging.getLogger(__name__)

LARGEST_REQUEST = 8 << 20


class Server:
    """Listens from the moment it is made. `run` serves until `stop`, or an interrupt."""

    def __init__(self) -> None:
        web = host().web
        behind: dict[str, Any] = {
            "trusted_proxy": web.proxy,
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
        try:
            self._http: Any = create_server(
                WSGIHandler(),
                listen=web.listen,
                threads=web.threads,
                ident="Newswatch",
                max_request_body_size=LARGEST_REQUEST,
                connection_limit=500,
                asyncore_use_poll=True,
                **(behind if web.proxy else {}),
            )
        except (OSError, ValueError) as error:
            raise NewswatchError(f"cannot listen on {web.listen}: {error}; set another web.listen") from error
        get_resolver().check()
        self._stopping = threading.Event()
        self.progress: dict[str, float] = {}  # when each chore last came round, on the monotonic clock

    @property
    def port(self) -> int:
        return int(self._http.effective_port)

    def run(self) -> None:
        chores: list[tuple[Callable[[], int | None], float]] = [
            (sending.send_mail, 0.5),
            (sending.call_webhooks, 0.5),
            (tidy, 3600),
            (warm, 6 * 3600),
        ]
        threads = [threading.Thread(target=self._repeat, args=chore, daemon=True) for chore in chores]
        for thread in threads:
            thread.start()
        try:
            self._http.run()
        finally:
            self._stopping.set()
            for thread in threads:
                thread.join(15)

    def stop(self) -> None:
        """From another thread."""

        def close() -> None:
            for channel in list(self._http._map.values()):
                channel.close()

        self._http.trigger.pull_trigger(close)

    def _repeat(self, chore: Callable[[], int | None], pause: float) -> None:
        """A chore that found work goes again at once."""
        while not self._stopping.is_set():
            self.progress[chore.__name__] = time.monotonic()
            try:
                close_old_connections()
                wait = 0 if chore() else pause
            except Exception:
                log.exception("%s failed, and will be tried again", chore.__name__)
                wait = min(max(pause, 5), 300)
            self._stopping.wait(wait)
        connections.close_all()


def tidy() -> None:
    now = timezone.now()
    Attempt.objects.filter(expires__lt=now).delete()
    Session.objects.filter(expire_date__lt=now).delete()
    Notice.objects.filter(due=None).delete()
    Delivery.objects.filter(due=None, created__lt=now - timedelta(days=30)).delete()
    User.objects.filter(verified=False, joined__lt=now - timedelta(days=7)).delete()


def warm() -> None:
    """Load what searches need before the first reader does, and let go of the vectors of stories that have gone."""
    meaning.vectors.reload()
    topics.suggested("news")
