from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from appliance.media.clock import LONGEST_LOSS_MS, PICTURE, WRAP_MS, Clock

LENGTH = 24
losses = st.tuples(st.just("loss"), st.integers(0, LONGEST_LOSS_MS))
jumps = st.tuples(st.just("jump"), st.integers(LONGEST_LOSS_MS + 1, 10**8) | st.integers(-(10**8), -251))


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
    clock = Clock(offset=0)
    for number, error in enumerate(errors):
        clock.place(number * LENGTH + error, LENGTH)
    assert clock.end == approx(len(errors) * LENGTH, abs=100)


def test_a_loss_is_kept_where_the_stamps_begin_again():
    clock = Clock(wraps=True)
    clock.place(WRAP_MS - 1000, LENGTH)
    assert clock.place(4000, LENGTH) == approx(5000)


@given(st.integers(-700, 700), st.sampled_from([-20_000, -3000, 990_000]))
def test_the_picture_is_back_in_step_after_a_jump(lead, jump):
    clock = Clock(offset=0)
    for time in range(1000, 30_000, 40):
        clock.place(time + jump * (time >= 20_000), 40)
        picture = clock.follow(PICTURE, time + lead + jump * (time + lead >= 20_000))
        assert picture == approx(time + lead, abs=0 if abs(time - 20_000) > 1000 else 100)
