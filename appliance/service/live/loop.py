"""A live loop: keeps a consumer on every cursor of its share of the channels, and gives each its turn."""

import fcntl
import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from django.db import close_old_connections, connection
from django.db.models import F

from appliance.capture.tape import Tape, now
from appliance.config.channels import Channel as ChannelSettings
from appliance.config.watcher import SettingsWatcher
from appliance.daemon import stages
from appliance.daemon.heartbeat import Heartbeats
from appliance.daemon.shares import Share
from appliance.driver.batcher import Batcher
from appliance.driver.retry import Retry
from appliance.queue import WorkerPool
from appliance.service.archive import thesaurus
from appliance.service.channels import jobs, reports, versions
from appliance.service.live import backlog, folders, ingest
from appliance.service.live.consumer import Consumer, database_outages
from appliance.service.live.models import Cursor
from appliance.service.publishing import storage

log = logging.getLogger(__name__)

TURN_S = 0.4
SURVEY_S = 2
THREADS = 4
TURN_WAIT_S = 1
BACKLOGS_AT_ONCE = 2
LONGEST_TURN_S = 300
LAG_CHECK_S = 60
JOB_CHECK_S = 20  # for changes to the site's files and voices


@dataclass
class _Task:
    """A cursor's place in the loop."""

    channel: str
    retry: Retry
    built: jobs.Built | None = None
    built_for: object = None
    consumer: Consumer | None = None
    turn: Future[None] | None = None
    lag_checked: float = -float("inf")

    def drop(self) -> None:
        consumer, self.consumer = self.consumer, None
        if consumer:
            consumer.close()

    @property
    def problems(self) -> list[str]:
        consumer, left_out = self.consumer, self.built.problems.values() if self.built else ()
        return [*self.retry.problems, *left_out, *(consumer.problems if consumer else ())]


class Loop:
    def __init__(self, watched: SettingsWatcher, workers: WorkerPool, heartbeats: Heartbeats, share: Share) -> None:
        self._watched = watched
        self._workers = workers
        self._batcher = Batcher(workers)
        self._heartbeats = heartbeats
        self._share = share
        # The metrics add up the loops' seconds, and that sum must not fall when one of them starts again.
        self._spent = reports.read_one(watched.settings.data, reports.Live, share.number).stages
        self._channels: dict[str, ChannelSettings] = {}
        self._wanted: dict[int, Cursor] = {}
        self._tasks: dict[int, _Task] = {}
        self._folders = folders.Watcher()
        self._pool = ThreadPoolExecutor(THREADS, "consumer")
        self._turn = threading.Lock()

    def run(self) -> None:
        """Until the stop. Whatever is not stored by then is done again at the next start."""
        self._heartbeats.start("survey", self.survey, SURVEY_S)
        if self._share.is_first:
            self._heartbeats.start("folders", self.look_in_folders, SURVEY_S, folders.PATIENCE_S)
        self._heartbeats.start("report", self.report, 1)
        self._heartbeats.repeat("turns", self.turn, TURN_S)
        self.close()

    def close(self) -> None:
        self._batcher.close()
        self._pool.shutdown(cancel_futures=True)
        for task in self._tasks.values():
            task.drop()

    def survey(self) -> None:
        """Whatever is on a tape is processed, even if its channel has since been removed."""
        close_old_connections()
        host = self._watched.refresh()
        self._channels = versions.in_force(host).channels
        cursors = Cursor.objects.defer("state").select_related("channel").order_by(F("end").desc())
        live = list(cursors.filter(end=None))
        tapes = Tape.all(host.data) if self._share.is_first else []
        for name in {tape.channel for tape in tapes} - {cursor.channel.name for cursor in live}:
            live.append(Cursor.objects.create(channel=storage.channel(name), start=0, heard=0, settled=0))
        live = [cursor for cursor in live if self._share.holds(cursor.channel_id)]
        waiting = (cursor for cursor in cursors.exclude(end=None) if self._share.holds(cursor.channel_id))
        free = (cursor for cursor in waiting if not ingest.is_being_ingested(cursor))
        self._wanted = {cursor.pk: cursor for cursor in (*live, *islice(free, BACKLOGS_AT_ONCE))}

    def look_in_folders(self) -> None:
        self._folders.look(self._channels)

    def turn(self) -> None:
        wanted = self._wanted
        for pk in wanted.keys() - self._tasks.keys():
            name = wanted[pk].channel.name
            self._tasks[pk] = _Task(name, Retry(name, "processing"))
        for pk, task in list(self._tasks.items()):
            if (task.turn and not task.turn.done()) or not task.retry.due:
                continue
            if pk in wanted:
                task.turn = self._pool.submit(self._take_turn, wanted[pk], task)
            else:
                self._tasks.pop(pk).drop()

    def report(self) -> None:
        batcher, workers, host = self._batcher, self._workers, self._watched.settings
        problems = [{name: [problem]} for name, problem in self._folders.problems.items()]
        problems += [{task.channel: task.problems} for task in list(self._tasks.values())]
        is_divided = self._share.loops > 1 and not host.broker  # each loop then has only some of the cores
        report = reports.Live(
            written=now(),
            stalled=self._heartbeats.stalled(),
            workers=workers.boxes(),
            stages=reports.summed([self._spent, stages.seconds(), {"hear": batcher.busy_s}]),
            cores=host.threads if is_divided else workers.slots(),
            queue_age_s=batcher.age_s(),
            passes=batcher.passes,
            problems=[*workers.problems, *batcher.outage.problems, *thesaurus.flaws()],
            channels=reports.by_channel(problems),
            loops=self._share.loops,
        )
        reports.write(host.data, report, self._share.number)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """SQLite has one writer, and the others wait by sleeping, so one may starve. Here all the loops' queue."""
        with (self._watched.settings.data / ".writing.lock").open("ab") as file:
            if connection.vendor == "sqlite":
                fcntl.flock(file, fcntl.LOCK_EX)
            with stages.timed("write"):
                yield

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Threads that work at once spend much of their time handing over the interpreter, so they go one by one.

        They are there so that a channel which is stuck holds up no other: after a short wait, the next goes anyway.
        """
        is_held = self._turn.acquire(timeout=TURN_WAIT_S)
        try:
            yield
        finally:
            if is_held:
                self._turn.release()

    def _take_turn(self, wanted: Cursor, task: _Task) -> None:
        self._heartbeats.beat(loop := f"following {task.channel} ({wanted.pk})", LONGEST_TURN_S)
        try:
            with self._alone(), database_outages():
                self._advance(wanted, task)
        except Exception as error:
            task.retry.fail(error)
            task.drop()
            connection.close()
        finally:
            self._heartbeats.retire(loop)

    def _advance(self, wanted: Cursor, task: _Task) -> None:
        settings = self._channels.get(task.channel)
        fresh_for = settings, time.monotonic() // JOB_CHECK_S
        if not task.built or task.built_for != fresh_for:
            told = task.problems
            task.built, task.built_for = jobs.current(wanted.channel, wanted.language), fresh_for
            for key, problem in task.built.problems.items():
                if problem not in told:
                    log.error("%s goes on without its %s: %s", task.channel, key, problem)
        job = task.built.job
        if not task.consumer:
            cursor = Cursor.objects.select_related("channel").filter(pk=wanted.pk).first()
            if not cursor or ingest.is_being_ingested(cursor):
                return
            task.consumer = Consumer(cursor, self._batcher, job, self._writing)
        consumer = task.consumer
        if time.monotonic() - task.lag_checked > LAG_CHECK_S and self._workers.slots():
            task.lag_checked = time.monotonic()
            if backlog.is_far_behind(consumer.cursor):
                log.warning("%s is far behind air: the backlog will wait", task.channel)
                backlog.jump_to_air(consumer.cursor)
                task.drop()
                return
        consumer.driver.job = job
        consumer.reader.viewer.wants_shots = not settings or settings.shots
        consumer.reader.viewer.wants_text = job.screen
        consumer.advance()
        # A new consumer has proved nothing until it has stored something, or has nothing to store.
        if consumer.has_stored or not consumer.driver.held_ms:
            task.retry.reset()
        if consumer.finished:
            task.drop()
