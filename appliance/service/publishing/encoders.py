"""Encoding on demand, in threads of its own. Those who ask for the same thing share one run of it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

from appliance.service.threads import pool

Result = TypeVar("Result")


class Encoders(Generic[Result]):
    def __init__(self, at_once: int, remembered: int = 0) -> None:
        self._turns = threading.Semaphore(at_once)
        self._remembered = remembered
        self._runs: OrderedDict[Hashable, Future[Result]] = OrderedDict()
        self._lock = threading.Lock()

    def result(self, key: Hashable, encode: Callable[[], Result]) -> Result:
        """Waits outside the web server's pool, and raises Busy if too many do."""
        with self._lock:
            if (run := self._runs.get(key)) and run.done():
                self._runs.move_to_end(key)
                return run.result()
        with pool.aside():
            with self._lock:
                if not (run := self._runs.get(key)):
                    run = self._runs[key] = Future()
                    # A daemon, or an export of hours would hold up a restart.
                    threading.Thread(target=self._run, args=[key, run, encode], name="encoder", daemon=True).start()
            return run.result()

    def _run(self, key: Hashable, run: Future[Result], encode: Callable[[], Result]) -> None:
        try:
            with self._turns:
                result = encode()
        except Exception as error:
            with self._lock:
                del self._runs[key]
                run.set_exception(error)
            return
        with self._lock:
            run.set_result(result)
            done = [key for key, other in self._runs.items() if other.done()]
            for oldest in done[: max(len(done) - self._remembered, 0)]:
                del self._runs[oldest]
