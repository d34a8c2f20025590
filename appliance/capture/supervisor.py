"""Keeping one recorder running for each channel that is due. It needs no database: orders are kept on disk."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from appliance.capture import children, gaps
from appliance.capture.order import Assignment, Order
from appliance.capture.tape import END_OF_TIME, Tape, now
from appliance.files import replacing

log = logging.getLogger(__name__)

EARLY_MS = 5000  # time to connect
HUNG_S = 90


class Supervisor:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._file = data / "orders.json"
        self._recorders: dict[str, tuple[Assignment, children.Child]] = {}
        self._channels: set[str] = set()  # that had orders when last tended
        self.orders: dict[str, Order] = {}
        with suppress(FileNotFoundError, msgspec.DecodeError):
            self.orders = msgspec.json.decode(self._file.read_bytes(), type=dict[str, Order])

    def order(self, orders: Mapping[str, Order]) -> None:
        """Takes effect at the next `tend`. It may be called from another thread."""
        if orders != self.orders:
            self.orders = dict(orders)
            with replacing(self._file) as draft:
                draft.touch(0o600)  # addresses may hold passwords
                draft.write_bytes(msgspec.json.encode(self.orders))

    def tend(self) -> None:
        """Starts and stops recorders. One whose source has not changed is left alone."""
        instant, orders = now(), self.orders
        due = {
            channel: Assignment(str(self._data), channel, order.source, start)
            for channel, order in orders.items()
            for start, end in order.windows
            if end == END_OF_TIME or start - EARLY_MS <= instant < end  # all day, even if the clock goes back
        }
        over = [
            channel
            for channel, (assignment, _) in self._recorders.items()
            if channel not in due or due[channel].source != assignment.source
        ]
        children.stop([self._recorders.pop(channel)[1] for channel in over], within_s=3)
        with suppress(OSError):
            for channel in self._channels - orders.keys():
                gaps.pause(Tape(self._data, channel), instant)
            for channel in orders.keys() - self._channels:
                gaps.resume(Tape(self._data, channel), instant)
        self._channels = set(orders)
        for channel, assignment in due.items():
            if channel not in self._recorders:
                arguments = ["-m", "appliance.capture.recorder", channel]  # the name is there for `ps`
                greeting = msgspec.json.encode(assignment) + b"\n"
                self._recorders[channel] = assignment, children.Child(f"the recorder of {channel}", arguments, greeting)
            self._watch(channel, self._recorders[channel][1])

    def stop(self) -> None:
        children.stop([recorder for _, recorder in self._recorders.values()], within_s=8)
        self._recorders.clear()

    def _watch(self, channel: str, recorder: children.Child) -> None:
        settled = recorder.process and recorder.age_s > HUNG_S
        if settled and now() - Tape(self._data, channel).status().written > HUNG_S * 1000:
            log.warning("%s has made no progress for %d s", recorder.name, HUNG_S)
            recorder.kill()
        recorder.tend()
