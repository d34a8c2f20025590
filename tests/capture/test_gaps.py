"""Jumps, losses, stalls and clock steps, with made-up arrival times: what is a gap, and whose fault."""

import functools

import pytest

from appliance.capture import gaps
from appliance.capture.gaps import STARTING_MS
from appliance.capture.tape import Gap, Tape
from tests.capture.rack import NOON, Stopwatch, gaps_of, heard, on_air, record, recorder
from tests.media.broadcast import Sound, air, keeping, later, seconds_in

THIN = Sound("mp2", 16_000, "mono")


@functools.cache
def radio(start, end, clock=1000):
    return air(start, end, THIN, clock=clock)


@pytest.mark.parametrize("jump", [990, 12, 1.5, -1, -10])
def test_a_jump_with_nothing_lost_is_no_gap(tmp_path, jump):
    tape = record(tmp_path, radio(0, 6) + radio(6, 12, 1000 + jump))
    assert seconds_in(heard(tape)) == list(range(12))
    assert not tape.gaps()


@pytest.mark.parametrize(
    ("lost", "jump", "cause"),
    [(3, 0, "packets were lost"), (90, 0, "packets were lost"), (3, 990, "the source sends nothing")],
)
def test_after_a_loss_later_sound_keeps_its_true_time(tmp_path, lost, jump, cause):
    tape = record(tmp_path, radio(0, 6) + radio(6 + lost, 12 + lost, 1000 + jump))
    assert seconds_in(heard(tape)) == [*range(6), *[None] * lost, *range(6 + lost, 12 + lost)]
    assert gaps_of(tape) == [(6, 6 + lost, cause)]


def test_a_picture_without_sound_is_not_blamed_on_the_network(tmp_path):
    timed = keeping(air(0, 16, picture="mpeg2video"), lambda second, pid: pid != 0x101 or not 5 < second < 11)
    assert gaps_of(record(tmp_path, timed)) == [(5, 11, "the source sends no sound")]


def test_a_stall_that_is_caught_up_is_no_gap(tmp_path):
    tape = record(tmp_path, [(max(at, 13_000 + at / 10) if at > 5000 else at, data) for at, data in radio(0, 20)])
    assert seconds_in(heard(tape)) == list(range(20))
    assert not tape.gaps()


def test_a_sender_that_pauses_and_goes_on_where_it_was(tmp_path):
    timed = [(at + 4000 * (at > 6000), data) for at, data in radio(0, 20)]
    tape = record(tmp_path, timed)
    assert seconds_in(heard(tape)) == [*range(6), *[None] * 4, *range(6, 20)]
    assert gaps_of(tape) == [(6, 10, "the source paused")]


def test_a_frozen_recorder_takes_the_blame_for_what_its_buffer_could_not_hold(tmp_path):
    timer = Stopwatch()
    tv, tape = recorder(tmp_path, timer)
    tv.ledger.held_up(NOON + 5000, NOON + 15_000)
    tv.record(on_air([(at if at < 5000 else 15_000, data) for at, data in radio(0, 8)] + radio(15, 20), timer))
    assert seconds_in(heard(tape)) == [*range(8), *[None] * 7, *range(15, 20)]
    assert gaps_of(tape) == [(8, 15, "the recorder was held up")]


def test_a_late_stream_and_a_late_recorder_each_have_their_own_gap(tmp_path):
    timer = Stopwatch()
    tv, tape = recorder(tmp_path, timer, since=NOON - 60_000 - STARTING_MS)
    tv.record(on_air(radio(9, 15), timer))
    expected = [(-60, 0, "the recorder was not running"), (0, 9, "the source sends nothing")]
    assert gaps_of(tape) == expected
    assert [hole.reason for hole in tape.holes(NOON - 60_000, NOON + 12_000)] == [reason for *_, reason in expected]


def test_a_paused_channel(tmp_path):
    tape = record(tmp_path, radio(0, 6))
    gaps.pause(tape, NOON + 6200)
    assert [hole.reason for hole in tape.holes(NOON + 1000, NOON + 20_000)] == ["the channel was paused"]
    gaps.resume(tape, NOON + 30_000)
    timer = Stopwatch()
    timer.sleep(31_000)
    recorder(tmp_path, timer)[0].record(on_air(radio(32, 38), timer))
    assert gaps_of(tape) == [(6, 30, "the channel was paused")]
    assert [hole.reason for hole in tape.holes(NOON + 1000, NOON + 36_000)] == ["the channel was paused"]


def test_an_old_hole_does_not_take_the_cause_of_an_outage_that_is_open(tmp_path):
    tape = record(tmp_path, radio(0, 6))
    assert [hole.reason for hole in tape.holes(NOON - 9000, NOON + 20_000)] == [
        "the recorder was not running",
        "the source ended",
    ]


def scrambled(data):
    packets = [data[at : at + 188] for at in range(0, len(data), 188)]
    return b"".join(p[:3] + bytes([p[3] | 0x80 * (p[1] & 0x1F == 1)]) + p[4:] for p in packets)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (scrambled, "the service is scrambled"),
        (lambda data: bytes(len(data)), "the source does not send audio or video that can be read"),
    ],
)
def test_a_stream_that_goes_on_without_sound_says_why(tmp_path, damage, cause):
    tape = record(tmp_path, radio(0, 6) + [(at, damage(data)) for at, data in radio(6, 26)])
    assert tape.status().reason == cause
    assert seconds_in(heard(tape)) == list(range(6))


def test_what_was_buffered_while_connecting_is_stamped_when_it_aired(tmp_path):
    tape = record(tmp_path, [(max(at, 4000), data) for at, data in radio(0, 12)])
    assert seconds_in(heard(tape)) == list(range(12))


def test_what_a_server_replays_is_not_recorded_twice(tmp_path):
    timer = Stopwatch()
    tv, tape = recorder(tmp_path, timer)
    tv.record(on_air(radio(0, 6), timer))
    tv.record(on_air([(max(at, 8000), data) for at, data in radio(0, 12)], timer))
    assert seconds_in(heard(tape)) == list(range(12))
    assert not tape.gaps()


def test_channel_time_follows_a_step_forward(tmp_path):
    tape = record(tmp_path, radio(0, 60), step=lambda at: 3_600_000 * (at > 10_000))
    ((start, end, cause),) = gaps_of(tape)
    assert (end - start, cause) == (3600, "the clock was set forward")
    assert tape.status().end == pytest.approx(NOON + 3_660_000, abs=300)


def test_channel_time_never_goes_back_and_says_that_it_is_ahead(tmp_path, capfd):
    timer = Stopwatch()
    tv, tape = recorder(tmp_path, timer)
    for timed in (radio(0, 60), later(radio(60, 66), 5000)):
        tv.record(on_air(timed, timer, lambda at: -3_600_000 * (at > 10_000)))
    assert seconds_in(heard(tape)) == list(range(66))
    assert "its recording is 3600 s ahead of the clock" in capfd.readouterr().err


def test_a_slow_source_leaves_gaps_and_the_tape_keeps_to_the_clock(tmp_path):
    tape = record(tmp_path, [(at * 1.05, data) for at, data in radio(0, 120)])
    assert {cause for *_, cause in gaps_of(tape)} == {"the source fell behind the clock"}
    assert tape.status().end == pytest.approx(NOON + 126_000, abs=3000)
    assert sum(segment.end - segment.start for segment in tape.segments()) == pytest.approx(120_000, abs=100)


def test_gaps_are_read_past_a_line_cut_short(tmp_path):
    tape = Tape(tmp_path, "tv")
    tape.note(Gap(NOON, NOON + 1000, "a"))
    (log,) = tape.folder.glob("gaps/*")
    log.write_bytes(log.read_bytes() + b'{"start": 18')
    tape.note(Gap(NOON + 5000, NOON + 6000, "b"))
    assert [gap.reason for gap in tape.gaps()] == ["a", "b"]
