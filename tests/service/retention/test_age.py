from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from appliance.service.retention import age
from appliance.service.retention.age import AgeClock

HOUR, NOON = 3_600_000, 1_800_000_000_000


@given(st.lists(st.tuples(st.integers(0, 200), st.sampled_from([0, 0, 2, 50, 9000])), max_size=12), st.integers(1, 400))
def test_age_is_the_time_that_really_passed_however_the_clock_leaps(tmp_path_factory, steps, period):
    data, real, ahead, stamps = tmp_path_factory.mktemp("data"), 0, 0, {0: NOON}
    with patch.object(age, "time") as time:
        time.monotonic = lambda: real * 3600
        clock = AgeClock(data, NOON)
        for passed, leap in steps:
            real, ahead = real + passed, ahead + leap
            clock.see(now := NOON + (real + ahead) * HOUR)
            stamps[real] = now
            clock = AgeClock(data, now)  # a restart
    for made, stamp in stamps.items():
        assert real - made == period or (stamp < clock.ago(period * HOUR)) == (real - made > period)


def test_a_clock_that_is_put_right_is_believed_again(tmp_path):
    clock = AgeClock(tmp_path, NOON)
    clock.see(NOON + 9000 * HOUR)
    clock.see(NOON)
    assert clock.ago(HOUR) == NOON - HOUR
