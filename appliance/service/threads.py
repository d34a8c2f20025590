"""The web server's threads are few. A request that has to wait long leaves them, and a new one takes its place."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from django.db import connection
from waitress.task import ThreadedTaskDispatcher

MOST_ASIDE = 250  # half of the server's connections


class Busy(Exception):
    """Too many requests are waiting."""


class Dispatcher(ThreadedTaskDispatcher):
    def handler_thread(self, thread_no: int) -> None:
        """Django leaves an ended thread's connection to the garbage collector, and PostgreSQL would run out first."""
        super().handler_thread(thread_no)
        connection.close()


class Pool:
    def __init__(self) -> None:
        self.resize: Callable[[int], None] = lambda extra: None  # the server sets it
        self._aside = 0
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    @contextmanager
    def aside(self) -> Iterator[None]:
        self._change(+1)
        try:
            if not connection.in_atomic_block:
                connection.close()  # PostgreSQL allows few
            yield
        finally:
            self._change(-1)

    @contextmanager
    def in_turn(self, address: str) -> Iterator[None]:
        """A crowd at one address takes up one thread, so that other pages do not queue behind it."""
        with self._lock:
            turn = self._turns.setdefault(address, threading.Lock())
        if not turn.acquire(blocking=False):
            with self.aside():
                turn.acquire()
        try:
            yield
        finally:
            turn.release()

    def _change(self, by: int) -> None:
        with self._lock:
            if self._aside + by > MOST_ASIDE:
                raise Busy
            self._aside += by
            self.resize(self._aside)


pool = Pool()
