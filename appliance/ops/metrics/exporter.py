"""The metrics port."""

import logging
import threading
from collections.abc import Iterable, Iterator

from django.db import DatabaseError, connection
from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from appliance.config import Settings
from appliance.config.watcher import SettingsWatcher
from appliance.errors import NewswatchError
from appliance.ops.metrics import samples
from appliance.ops.metrics.catalogue import METRICS, PREFIX, Sample
from appliance.service import clock

log = logging.getLogger(__name__)


class Appliance(Collector):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._watched = SettingsWatcher(settings.file) if settings.file else None
        self._one_at_a_time = threading.Lock()

    def collect(self) -> Iterable[Metric]:
        families = {
            name: (CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily)(
                PREFIX + name, metric.help, labels=metric.labels
            )
            for name, metric in METRICS.items()
        }
        with self._one_at_a_time:
            for name, labels, value in self._samples():
                families[name].add_metric(labels, float(value))
        return families.values()

    def _samples(self) -> Iterator[Sample]:
        host, now = self._watched.refresh() if self._watched else self._settings, clock.now()
        yield "settings_valid", (), not (self._watched and self._watched.problem)
        answers = True
        for group in (samples.parts, samples.disk, samples.channels, samples.alerts):
            try:
                yield from group(host, now) if answers else ()
            except DatabaseError:
                answers = False
            except OSError as error:  # such as a segment that retention has just deleted
                log.warning("some metrics could not be read: %s", error)
        connection.close()  # each scrape has a thread of its own
        yield "database_up", (), answers


def start(settings: Settings) -> None:
    """Answers, from a thread, until the process ends."""
    address, _, port = settings.metrics.listen.rpartition(":")
    registry = CollectorRegistry()
    registry.register(Appliance(settings))
    try:
        start_http_server(int(port), address.strip("[]"), registry)
    except OSError as error:
        cause = f"cannot listen on {settings.metrics.listen}: {error.strerror}"
        raise NewswatchError(f"{cause}; set another metrics.listen") from error
