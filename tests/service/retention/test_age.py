from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.service.retention import age
from appliance.service.retention.age import AgeClock

HOUR, NOON = 3_600_000, 1_800_000_000_000


@given(st.lists(st.tuples(st.integers(0, 200), st.sampled_from([0, 0, 2, 50, 9000])), max_size=12), st.integers(1, 400))
def test_age_is_the_time_that_really_passed_however_the_clock_leaps(tmp_path_factory, steps, period):
    data, real, ahead, stamps = tmp_path_factory.mktemp("data"), 0, 0, {0: NOON}
    with patch.object(age, "time") as time, patch.object(age.clock, "is_synchronised", lambda: False):
        time.monotonic = lambda: real * 3600
        clock = AgeClock(data, NOON)
        for passed, leap in steps:
            real, ahead = real + passed, ahead + leap
            clock.see(now := NOON + (real + ahead) * HOUR)
            stamps[real] = now
            clock = AgeClock(data, now)  # a restart
    for made, stamp in stamps.items():
        assert real - made == period or (stamp < clock.ago(period * HOUR)) == (real - made > period)


@pytest.mark.parametrize(
    ("before", "after", "hours", "restarted", "counts"),
    [
        (True, [True], 168, True, True),
        (True, [False, True], 168, True, True),  # NTP takes a while after a boot
        (True, [False], 168, True, False),
        (False, [True], 168, True, False),  # the clock may have been behind, and all that it dated is younger
        (True, [True], 168, False, False),
        (True, [True], 90_000, True, False),
    ],
)
def test_a_stop_is_age_if_the_clock_is_synchronised(tmp_path, monkeypatch, before, after, hours, restarted, counts):
    monkeypatch.setattr(age.clock, "is_synchronised", iter([before, *after]).__next__)
    clock, later = AgeClock(tmp_path, NOON), NOON + hours * HOUR
    clock.see(NOON)
    clock = AgeClock(tmp_path, later) if restarted else clock
    for _ in after:
        clock.see(later)
    assert (clock.ago(HOUR) == later - HOUR) == counts


def test_a_clock_that_is_put_right_is_believed_again(tmp_path):
    clock = AgeClock(tmp_path, NOON)
    clock.see(NOON + 9000 * HOUR)
    clock.see(NOON)
    assert clock.ago(HOUR) == NOON - HOUR
