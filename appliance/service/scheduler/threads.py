"""The capture process's work with the database. Each part has a thread, so that none can hold up recording."""

import time
from collections.abc import Callable

from django.db import close_old_connections

from appliance.capture.supervisor import Supervisor
from appliance.capture.tape import Tape, now
from appliance.config.watcher import SettingsWatcher
from appliance.daemon.heartbeat import Heartbeats
from appliance.redaction import redact
from appliance.service.channels import reports
from appliance.service.retention.age import AgeClock
from appliance.service.retention.policy import RetentionPolicy
from appliance.service.scheduler.planner import Planner
from appliance.service.vocabulary import graphs

PLAN_S = 2
RETENTION_S = 20
VOCABULARY_S = 120


class Scheduler:
    def __init__(
        self, watched: SettingsWatcher, supervisor: Supervisor, heartbeats: Heartbeats, migrate: Callable[[], None]
    ) -> None:
        self._migrate = migrate
        self._watched = watched
        self._supervisor = supervisor
        self._heartbeats = heartbeats
        self._planner = Planner(watched.settings)
        self._retention = RetentionPolicy(AgeClock(watched.settings.data, now()))
        self._migrated = False
        self._failure = ""
        self._vocabulary_problems: dict[str, str] = {}
        self._compiled = 0, 0.0  # for which version, and when

    def open(self) -> None:
        self._start("planning", self.plan, PLAN_S, within_s=600)
        self._start("guides", self._planner.read_guides, PLAN_S, within_s=3600)
        self._start("retention", self.apply_retention, RETENTION_S, within_s=6 * 3600)
        self._start("vocabulary", self.compile_vocabulary, PLAN_S, within_s=3600)

    def plan(self) -> None:
        try:
            if not self._migrated:
                self._heartbeats.beat("planning", 6 * 3600)  # an upgrade begins with a backup
                self._migrate()
                self._migrated = True
            self._supervisor.order(self._planner.plan(self._watched.refresh(), self._supervisor.orders, now()))
            self._failure = ""
        except Exception as error:
            self._failure = redact(f"the schedule cannot be brought up to date: {error}")
            raise

    def apply_retention(self) -> None:
        """Not while the settings are invalid: the periods that the operator now wants are unknown."""
        if self._migrated and not self._watched.problem:
            self._retention.apply(self._watched.settings, now())

    def compile_vocabulary(self) -> None:
        """Here, as the live loop has no seconds to spare."""
        number, channels, _ = self._planner.in_force
        if number and (number != self._compiled[0] or time.monotonic() - self._compiled[1] > VOCABULARY_S):
            self._compiled = number, time.monotonic()
            self._vocabulary_problems = graphs.refresh(channels, self._planner.listed, now())

    def report(self) -> None:
        channels = self._planner.problems()
        for name, problem in self._vocabulary_problems.items():
            channels.setdefault(name, []).append(problem)
        for name in self._supervisor.orders:
            if warning := Tape(self._watched.settings.data, name).status().warning:
                channels.setdefault(name, []).append(warning)
        report = reports.Capture(
            written=now(),
            stalled=self._heartbeats.stalled(),
            problems=list(filter(None, [self._watched.problem, self._failure, self._retention.problem])),
            channels=channels,
            version=self._planner.in_force.number,
        )
        reports.write(self._watched.settings.data, report)

    def _start(self, loop: str, work: Callable[[], None], every_s: float, within_s: float) -> None:
        def connected() -> None:
            close_old_connections()
            work()

        self._heartbeats.start(loop, connected, every_s, within_s)
