from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from appliance.media.clock import LONGEST_LOSS, Clock

LENGTH = 24
losses = st.tuples(st.just("loss"), st.integers(0, LONGEST_LOSS))
jumps = st.tuples(st.just("jump"), st.integers(LONGEST_LOSS + 1, 10**8) | st.integers(-(10**8), -251))


@given(st.integers(0, 10**8), st.lists(losses | jumps))
def test_losses_are_kept_and_jumps_are_closed(stamp, events):
    clock, truth = Clock(), 0
    assert clock.place(stamp, LENGTH) == 0
    for kind, size in events:
        stamp += LENGTH + size
        truth += LENGTH + size * (kind == "loss")
        assert clock.place(stamp, LENGTH) == truth


@given(st.lists(st.integers(-100, 100), min_size=50))
def test_jitter_does_not_add_up(errors):
    clock = Clock(origin=0)
    for number, error in enumerate(errors):
        clock.place(number * LENGTH + error, LENGTH)
    assert clock.end == approx(len(errors) * LENGTH, abs=100)


def test_live_only_the_arrival_time_tells_a_jump_from_a_loss():
    def second_position(leap, waited):
        clock = Clock()
        clock.place(5000, LENGTH, arrival_ms=1e12)
        return clock.place(5000 + leap, LENGTH, arrival_ms=1e12 + waited)

    assert second_position(leap=12_000, waited=LENGTH) == LENGTH
    assert second_position(leap=300_000, waited=299_700) == 300_000
    assert second_position(leap=-4000, waited=30_000) == approx(30_000, abs=LENGTH)  # the sender restarted
    assert second_position(leap=LENGTH, waited=8000) == LENGTH  # held up, but whole


@given(st.integers(-700, 700), st.sampled_from([-20_000, -3000, 990_000]))
def test_the_picture_is_back_in_step_after_a_jump(lead, jump):
    clock = Clock(origin=0)
    for time in range(1000, 30_000, 40):
        clock.place(time + jump * (time >= 20_000), 40)
        picture = clock.place_picture(time + lead + jump * (time + lead >= 20_000))
        assert picture == approx(time + lead, abs=0 if abs(time - 20_000) > 1000 else 100)
