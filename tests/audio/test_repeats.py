import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.audio import fingerprints
from appliance.audio.repeats import FingerprintIndex
from appliance.errors import NewswatchError
from appliance.timeline import RATE
from tests import material
from tests.audio.synthetic import chopped, coded, levelled, pink, silence, tune

MONDAY, HOUR, DAY = 1_750_000_000_123, 3_600_000, 86_400_000
BED = tune(15)


def report(voice, seconds=15):
    return levelled(material.speech(voice).samples[: seconds * RATE])


def air(week, samples, start, length=4321):
    parts = chopped(samples, start, length)
    for part in parts:
        week.add(fingerprints.take(part))
    return week.find(start, parts[-1].end)


def rows(path):
    with closing(sqlite3.connect(path)) as db:
        return [db.execute(f"SELECT * FROM {table}").fetchall() for table in ("blocks", "keys")]


@pytest.fixture
def week():
    with FingerprintIndex() as week:
        yield week


def test_a_report_aired_again_is_marked_through_other_coding_and_level(week):
    assert air(week, coded(np.r_[report("john"), report("cori")], "mp2"), MONDAY) == ()
    later = MONDAY + 6 * DAY + 17
    again = np.r_[report("george"), 0.4 * report("cori") + 0.01 * pink(15), report("ljspeech")]
    (repeat,) = air(week, coded(again, "aac"), later, length=7000)
    assert (repeat.start - later, repeat.end - later) == pytest.approx((15_000, 30_000), abs=800)
    assert repeat.first - MONDAY == pytest.approx(repeat.start - later, abs=50)


@pytest.mark.parametrize("gain", [0.25, 0.5])
def test_a_new_voice_over_an_old_bed_is_not_a_repeat(week, gain):
    air(week, np.r_[BED, report("john") + gain * BED], MONDAY)
    assert air(week, report("cori") + gain * BED, MONDAY + HOUR) == ()
    (repeat,) = air(week, report("john") + gain * BED, MONDAY + 2 * HOUR)
    assert repeat.end - repeat.start > 14_000


def test_the_earliest_airing_is_named_and_a_later_one_never_counts(week):
    for hour in (2, 0, 1):
        air(week, report("john"), MONDAY + hour * HOUR)
    assert week.find(MONDAY, MONDAY + 15_000) == ()
    (repeat,) = week.find(MONDAY + 2 * HOUR + 3000, MONDAY + 2 * HOUR + 4000)
    assert (repeat.end - repeat.start, repeat.first) == (1000, pytest.approx(MONDAY + 3000, abs=40))


def test_an_advert_aired_very_often_does_not_hide_its_neighbour(week):
    advert, other = report("john", 8), report("cori", 8)
    for hour in range(30):
        air(week, advert, MONDAY + hour * (HOUR + 5), length=8000)
    air(week, other, MONDAY + 31 * HOUR)
    repeats = air(week, np.r_[advert, other], MONDAY + 2 * DAY)
    assert sum(repeat.end - repeat.start for repeat in repeats) > 14_500


def test_silence_noise_and_scraps_are_not_repeats(week):
    air(week, np.r_[silence(20), pink(20), report("john", 2)], MONDAY)
    assert air(week, np.r_[silence(20), pink(20, seed=1), report("john", 2), report("cori")], MONDAY + HOUR) == ()


def test_what_is_over_a_week_old_is_forgotten_and_its_space_given_back(tmp_path):
    with FingerprintIndex(tmp_path / "used") as used, FingerprintIndex(tmp_path / "new") as new:
        air(used, report("john"), MONDAY)
        assert air(used, report("john"), MONDAY + 8 * DAY) == air(new, report("john"), MONDAY + 8 * DAY) == ()
    assert rows(tmp_path / "used") == rows(tmp_path / "new")


@settings(max_examples=8)
@given(order=st.lists(st.integers(0, 5), max_size=10).flatmap(lambda extra: st.permutations([*range(6), *extra])))
def test_feeding_twice_in_any_order_and_across_restarts_stores_the_same(tmp_path_factory, order):
    folder = tmp_path_factory.mktemp("weeks")
    prints = [fingerprints.take(part) for part in chopped(report("john"), MONDAY, 2500)]
    for name, numbers in (("once", range(6)), ("again", order)):
        for number in numbers:
            with FingerprintIndex(folder / name) as week:
                week.add(prints[number])
    assert rows(folder / "once") == rows(folder / "again")


def test_a_long_recording_is_one_repeat(week):
    programme = tune(100, seed=4)
    air(week, programme, MONDAY)
    (repeat,) = air(week, programme, MONDAY + DAY + 16)
    assert repeat.end - repeat.start > 99_000


def test_a_damaged_index_is_reported_by_name(tmp_path):
    (tmp_path / "rtp1.sqlite").write_text("not a database, though long enough to have a header " * 9)
    with pytest.raises(NewswatchError, match=r"rtp1.sqlite: cannot use the index of repeats"):
        FingerprintIndex(tmp_path / "rtp1.sqlite")
