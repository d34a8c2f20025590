"""Jumps, losses and clock steps, with made-up arrival times."""

from fractions import Fraction
from types import SimpleNamespace

import pytest

from appliance.capture.sources import Feed
from appliance.capture.timestamps import stamp

NOON = 1_800_000_000_000
FRAME = 100


def stamped(arrivals, not_before=0, step=lambda at: 0):
    """Channel times after noon, for sound packets given as (arrival, stamp)."""
    clock = SimpleNamespace(at=0)

    def packets():
        for clock.at, ticks in arrivals:
            yield 0, SimpleNamespace(pts=ticks, dts=ticks, duration=FRAME, time_base=Fraction(1, 1000))

    feed = Feed([SimpleNamespace(type="audio")], packets())
    return [s.start - NOON for s in stamp(feed, not_before, lambda: NOON + clock.at + step(clock.at), lambda: clock.at)]


def steady(start, end, offset=0):
    return [(at + FRAME, at + offset) for at in range(start, end, FRAME)]


@pytest.mark.parametrize("jump", [990_000, 12_000, -10_000])
def test_a_jump_with_nothing_lost_invents_no_silence(jump):
    assert stamped(steady(0, 10_000) + steady(10_000, 20_000, jump)) == list(range(0, 20_000, FRAME))


@pytest.mark.parametrize("jump", [0, 990_000, -10_000])
def test_after_a_loss_later_sound_keeps_its_true_time(jump):
    assert stamped(steady(0, 10_000) + steady(13_000, 20_000, jump))[-1] == pytest.approx(19_900, abs=FRAME)


def test_what_was_buffered_while_connecting_is_stamped_when_it_aired():
    assert stamped([(max(at, 4000), ticks) for at, ticks in steady(0, 8000)]) == list(range(0, 8000, FRAME))


def test_what_a_server_replays_is_not_recorded_twice():
    replayed = [(max(at, 4000), ticks) for at, ticks in steady(0, 8000)]
    assert stamped(replayed, not_before=NOON + 3000) == list(range(3000, 8000, FRAME))


def test_channel_time_follows_a_step_forward_and_never_goes_back():
    assert stamped(steady(0, 90_000), step=lambda at: 3_600_000 * (at > 10_000))[-1] == 3_689_900
    assert stamped(steady(0, 90_000), step=lambda at: -3_600_000 * (at > 10_000)) == list(range(0, 90_000, FRAME))
    assert stamped(steady(0, 9000), not_before=NOON + 3_600_000)[0] >= 3_600_000
