"""The web server, and the threads that work beside it."""

import functools
import gc
import logging
import time
from collections.abc import Callable
from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections
from django.urls import get_resolver
from waitress import wasyncore
from waitress.server import create_server

from appliance import dictionary
from appliance.daemon.heartbeat import Heartbeats
from appliance.errors import NewswatchError
from appliance.service import uploads
from appliance.service.alerts import sender
from appliance.service.profiles import topics
from appliance.service.retention import logs
from appliance.service.search import index, semantic
from appliance.service.setup import host
from appliance.service.threads import Dispatcher, pool

MAX_REQUEST_BYTES = 8 << 20
REINDEXING_PAUSE_S = 0.15
LONGEST_CHORE_S = 900  # past this the watchdog takes it for a hang


class Server:
    """Listens from the moment it is made, and serves until its heartbeats stop."""

    def __init__(self, heartbeats: Heartbeats | None = None) -> None:
        web = host().web
        behind: dict[str, Any] = {
            "trusted_proxy": web.proxy,
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
        self.heartbeats = heartbeats or Heartbeats()
        self._sockets: dict[int, Any] = {}
        self._dispatcher = Dispatcher()
        try:
            create_server(
                WSGIHandler(),
                map=self._sockets,
                _dispatcher=self._dispatcher,
                listen=web.listen,
                ident="Newswatch",
                max_request_body_size=MAX_REQUEST_BYTES,
                recv_bytes=1 << 18,
                connection_limit=500,
                **(behind if web.proxy else {}),
            )
        except (OSError, ValueError) as error:
            raise NewswatchError(f"cannot listen on {web.listen}: {error}; set another web.listen") from error
        for listener in self._sockets.values():
            listener.channel_class = uploads.Connection
        self._resize(0)
        pool.resize = self._resize
        get_resolver().check()
        gc.freeze()  # or some request pays for a collection over everything that has been imported
        logging.getLogger("django.request").setLevel(logging.ERROR)  # its warnings hold addresses, and those hold keys
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)

    def run(self) -> None:
        chores = [
            (sender.send_mail, 0.5),
            (sender.call_webhooks, 0.5),
            (sender.fill_folders, 2),
            (logs.expire_web_records, 3600),
            (uploads.delete_abandoned, 3600),
            (reindex, 60),
            (warm, 6 * 3600),
        ]
        threads = [
            self.heartbeats.start(chore.__name__, functools.partial(self._drain, chore), every, LONGEST_CHORE_S)
            for chore, every in chores
        ]
        self.answer()
        for thread in threads:
            thread.join(15)

    def answer(self) -> None:
        """Requests alone."""
        while not self.heartbeats.stopping.is_set():
            self.heartbeats.beat("requests")
            wasyncore.loop(0.25, use_poll=True, map=self._sockets, count=1)
        self.heartbeats.retire("requests")
        self._dispatcher.shutdown()
        wasyncore.close_all(self._sockets)

    def _resize(self, extra: int) -> None:
        if not self.heartbeats.stopping.is_set():
            self._dispatcher.set_thread_count(host().web.threads + extra)

    def _drain(self, chore: Callable[[], int | None]) -> None:
        """A chore that found work goes again at once."""
        close_old_connections()
        while chore() and not self.heartbeats.stopping.is_set():
            self.heartbeats.beat(chore.__name__, LONGEST_CHORE_S)


def reindex() -> int:
    """After an upgrade. The pause lets others write, since SQLite keeps no queue of those who wait."""
    done = index.rebuild_some()
    time.sleep(REINDEXING_PAUSE_S if done else 0)
    return done


def warm() -> None:
    """Load what searches need before the first reader does, and let go of the vectors of stories that have gone."""
    semantic.vectors.reload()
    topics.suggested("news")
    for language in dictionary.LANGUAGES:
        dictionary.lookup("news", language)
