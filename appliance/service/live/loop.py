"""The live loop: keeps a follower on every unfinished reading, and gives each its turn."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from django.db import DatabaseError, close_old_connections, connection
from django.db.models import F

from appliance.capture.tape import Tape, now
from appliance.config.channels import Channel as ChannelSettings
from appliance.config.watcher import SettingsWatcher
from appliance.daemon import stages
from appliance.daemon.heartbeat import Heartbeats
from appliance.queue.batching import Batcher
from appliance.redaction import redact
from appliance.service.channels import reports, versions
from appliance.service.live import backlog, folders
from appliance.service.live.following import Follower
from appliance.service.live.models import Reading
from appliance.service.publishing import storing

log = logging.getLogger(__name__)

TURN_S = 0.4
SURVEY_S = 2
THREADS = 4
BACKLOGS_AT_ONCE = 2
LONGEST_TURN_S = 300
RETRY_S = 3


@dataclass
class _Place:
    """A reading's place in the loop."""

    channel: str
    follower: Follower | None = None
    turn: Future[None] | None = None
    problem: str = ""
    not_before: float = 0.0
    weighed: float = field(default=-float("inf"))  # when it was last asked whether it is far behind


class Loop:
    def __init__(self, watched: SettingsWatcher, batcher: Batcher, heartbeats: Heartbeats) -> None:
        self._watched = watched
        self._batcher = batcher
        self._heartbeats = heartbeats
        self._channels: dict[str, ChannelSettings] = {}
        self._wanted: dict[int, str] = {}
        self._places: dict[int, _Place] = {}
        self._pool = ThreadPoolExecutor(THREADS, "follower")

    def run(self) -> None:
        """Until the stop. Whatever is not stored by then is done again at the next start."""
        inbox = folders.Inbox(self._batcher, self._heartbeats)
        self._heartbeats.start("survey", self.survey, SURVEY_S)
        self._heartbeats.start("folders", lambda: inbox.collect(self._channels), SURVEY_S, folders.PATIENCE_S)
        self._heartbeats.start("report", self._report, 1)
        self._heartbeats.repeat("turns", self.turn, TURN_S)
        with suppress(DatabaseError):
            inbox.hand_back()
        self.close()

    def close(self) -> None:
        self._batcher.close()
        self._pool.shutdown(cancel_futures=True)
        for place in self._places.values():
            self._drop(place)

    def survey(self) -> None:
        """Whatever is on a tape is processed, even if its channel has since been removed."""
        close_old_connections()
        host = self._watched.refresh()
        self._channels = versions.in_force(host).channels
        readings = list(Reading.objects.order_by(F("end").desc()).values_list("pk", "channel__name", "end"))
        live = {pk: name for pk, name, end in readings if end is None}
        for name in {tape.channel for tape in Tape.all(host.data)} - set(live.values()):
            live[Reading.objects.create(channel=storing.channel(name), start=0, heard=0, settled=0).pk] = name
        self._wanted = live | dict([(pk, name) for pk, name, end in readings if end is not None][:BACKLOGS_AT_ONCE])

    def turn(self) -> None:
        wanted = self._wanted
        for pk in wanted.keys() | self._places.keys():
            place = self._places.get(pk) or self._places.setdefault(pk, _Place(wanted[pk]))
            if (place.turn and not place.turn.done()) or time.monotonic() < place.not_before:
                continue
            if pk in wanted:
                place.turn = self._pool.submit(self._advance, pk, place)
            else:
                self._drop(self._places.pop(pk))

    def _advance(self, pk: int, place: _Place) -> None:
        self._heartbeats.beat(loop := f"following {place.channel} ({pk})", LONGEST_TURN_S)
        try:
            if not place.follower:
                if not (reading := Reading.objects.select_related("channel").filter(pk=pk).first()):
                    return
                place.follower = Follower(reading, self._batcher)
            if time.monotonic() - place.weighed > 60 and self._batcher.workers.slots():
                place.weighed = time.monotonic()
                if backlog.is_far_behind(place.follower.reading):
                    log.warning("%s is far behind air: the backlog will wait", place.channel)
                    backlog.jump_to_air(place.follower.reading)
                    self._drop(place)
                    return
            place.follower.settings = self._channels.get(place.channel)
            place.follower.advance()
            place.problem = ""
            if place.follower.finished:
                self._drop(place)
        except Exception as error:
            if redact(str(error)) != place.problem:
                log.exception("%s will carry on from what was last stored", place.channel)
            place.problem, place.not_before = redact(str(error)), time.monotonic() + RETRY_S
            self._drop(place)
            connection.close()
        finally:
            self._heartbeats.retire(loop)

    def _drop(self, place: _Place) -> None:
        follower, place.follower = place.follower, None
        if follower:
            follower.close()

    def _report(self) -> None:
        batcher, problems = self._batcher, {}
        for place in list(self._places.values()):
            follower = place.follower
            if found := [*filter(None, [place.problem]), *(follower.equipment.problems if follower else ())]:
                problems[place.channel] = found
        report = reports.Live(
            written=now(),
            stalled=self._heartbeats.stalled(),
            workers=batcher.workers.boxes(),
            stages=stages.seconds() | {"hear": batcher.busy_s},
            cores=batcher.workers.slots(),
            queue_age_s=batcher.age_s(),
            passes=batcher.passes,
            busy_s=batcher.busy_s,
            problems=list(dict.fromkeys(filter(None, [*batcher.workers.problems, batcher.problem]))),
            channels=problems,
        )
        reports.write(self._watched.settings.data, report)
