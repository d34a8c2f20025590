import functools
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance import wire
from appliance.audio import fingerprints, jingles
from appliance.errors import NewswatchError
from appliance.timeline import RATE, Audio, Segment, join
from models.voices import station
from tests import material
from tests.audio.synthetic import chopped, coded, levelled, pink, silence, tune

EPOCH = 1_750_000_000_123
THEME = tune(20)
OPENING, FILLER, CLOSING = (THEME[at * RATE : (at + 3) * RATE] for at in (2, 8, 14))
KNOWN = jingles.load({"opening.wav": OPENING, "Filler 1.MP3": FILLER, "CLOSING": CLOSING})


def talk(seconds, voice="john"):
    return levelled(np.resize(material.speech(voice).samples, round(seconds * RATE)))


def found(samples, known=KNOWN, kind="speech", length=4321):
    parts = chopped(samples, EPOCH, length)
    segments = [Segment(part.start, part.end, kind) for part in parts]
    timeline = jingles.step(jingles.State(), [fingerprints.take(part) for part in parts], segments, known, True)[1]
    return [(s.jingle, (s.start - EPOCH) / 1000, (s.end - EPOCH) / 1000) for s in timeline.segments if s.jingle]


def near(*wanted, within=0.06):
    return [(kind, pytest.approx(start, abs=within), pytest.approx(end, abs=within)) for kind, start, end in wanted]


@pytest.mark.parametrize("codec", ["mp2", "aac"])
@pytest.mark.parametrize("voice", [0, 2])
def test_excerpts_of_one_theme_are_told_apart_through_a_codec_and_under_a_voice(codec, voice):
    over = voice * talk(3, "ljspeech") + 0.1 * pink(3)
    show = np.r_[talk(2.5), 0.3 * (OPENING + over), talk(1.37), 1.5 * (CLOSING + over), FILLER + over, talk(1)]
    assert found(coded(show, codec)) == near(("opening", 2.5, 5.5), ("closing", 6.87, 9.87), ("filler", 9.87, 12.87))


@pytest.mark.parametrize(
    "filters",
    [
        (*station.EQUALISER, *station.PHASE_ROTATOR, station.MULTIBAND, *station.CLIPPER),
        (*station.PHASE_ROTATOR, station.MULTIBAND, *station.TELEPHONE),
        ("asetrate=16400", "aresample=16000", station.MULTIBAND),
        ("asetrate=15360",),
        ("atempo=1.03",),
    ],
)
def test_a_narrow_sample_is_found_through_a_stations_processing(filters):
    known = jingles.load({"opening": station.filtered(OPENING, "aresample=8000")})
    show = np.r_[talk(2), OPENING, talk(2)]
    aired = station.coded(station.filtered(show, *filters), "libmp3lame", 24_000)
    pace = len(aired) / len(show)
    assert found(aired, known, "music") == near(("opening", 2 * pace, 5 * pace), within=0.1)


def test_a_sample_may_begin_with_a_scrap_of_what_came_before():
    known = jingles.load({"opening": np.r_[tune(1, seed=4)[:6400], OPENING]})
    assert found(np.r_[talk(2), OPENING, talk(2)], known, "music") == near(("opening", 1.6, 5))


def test_the_shortest_sample_is_found_and_nothing_else():
    known = jingles.load({"filler": FILLER[: round(0.82 * RATE)]})
    assert found(np.r_[talk(20), FILLER[:RATE], tune(20, seed=1)], known) == near(("filler", 20, 20.82))


@pytest.mark.parametrize("length", [700, 1500, 60_000])
def test_jingles_are_found_across_cuts_and_at_both_ends_of_a_recording(length):
    show = np.r_[OPENING, talk(2), CLOSING]
    assert found(show, kind="music", length=length) == near(("opening", 0, 3), ("closing", 5, 8))


def test_other_sound_holds_no_jingle():
    assert found(np.r_[talk(30), tune(30, seed=1), pink(10), silence(10), talk(20, "cori") + tune(20, seed=2)]) == []


def test_the_rest_of_the_theme_is_no_jingle():
    assert (
        found(np.r_[THEME[5 * RATE : 8 * RATE], THEME[11 * RATE : 14 * RATE], THEME[17 * RATE :]], kind="music") == []
    )


def test_jingles_that_begin_alike_are_told_apart_by_their_ends():
    opening, closing = THEME[: 7 * RATE], np.r_[THEME[: 4 * RATE], tune(3, seed=3)]
    known = jingles.load({"opening": opening, "closing": closing, "filler": THEME[: 2 * RATE]})
    show = np.r_[talk(1), closing, talk(1), opening, talk(1), THEME[: 2 * RATE], talk(1)]
    assert found(show, known) == near(("closing", 1, 8), ("opening", 9, 16), ("filler", 17, 19))


def test_a_jingle_that_is_cut_short_ends_there():
    known = jingles.load({"opening": THEME[: 12 * RATE]})
    assert found(np.r_[talk(2), THEME[: 5 * RATE], talk(10)], known) == near(("opening", 2, 7), within=0.3)


def test_silence_around_a_sample_is_not_part_of_the_jingle():
    known = jingles.load({"break": np.r_[silence(2), FILLER, silence(1)]})
    assert found(np.r_[talk(4), FILLER, talk(2)], known) == near(("break", 4, 7))


@functools.cache
def stream():
    samples = np.r_[talk(3.3), OPENING, FILLER + talk(3), talk(9), CLOSING, silence(2)]
    parts = chopped(samples, EPOCH, 610)
    kinds = np.random.default_rng(0).choice(["speech", "music", "silence"], len(parts)).tolist()
    kinds[10:16] = ["speech"] * 6  # over the filler
    return [(fingerprints.take(p), Segment(p.start, p.end, k)) for p, k in zip(parts, kinds, strict=True)]


@given(st.sets(st.integers(0, 39)), st.booleans())
def test_any_batching_and_any_restart_give_the_same_segments(cuts, listening):
    heard, known = stream(), KNOWN if listening else ()
    whole = join([jingles.step(jingles.State(), *zip(*heard, strict=True), known, final=True)[1]])
    state, parts = jingles.State(), []
    for first, last in pairwise([0, *sorted(cuts), len(heard)]):
        state, part = jingles.step(state, [p for p, _ in heard[first:last]], [s for _, s in heard[first:last]], known)
        state = wire.unpack(wire.pack(state), jingles.State)
        assert len(state.bits) < 300
        parts.append(part)
    parts.append(jingles.step(state, [], [], known, final=True)[1])
    assert join(parts) == whole
    assert [s.jingle for s in whole.segments if s.jingle] == (["opening", "filler", "closing"] if known else [])
    assert all(segment.start >= before.end for before, part in pairwise(parts) for segment in part.segments)
    assert all(before.end == after.start for before, after in pairwise(whole.segments))
    assert (whole.segments[0].start, whole.segments[-1].end, whole.end) == (EPOCH, EPOCH + 23_300, EPOCH + 23_300)


def test_a_short_pause_across_pieces_is_speech_and_a_long_one_is_not():
    kinds = ["speech", "silence", "speech", "silence", "silence", "speech"]
    state, parts = jingles.State(), []
    for n, kind in enumerate(kinds):
        prints = fingerprints.take(Audio(n * 1000, silence(1)))
        state, part = jingles.step(state, [prints], [Segment(n * 1000, n * 1000 + 1000, kind)], (), final=n == 5)
        parts.append(part)
    assert join(parts).segments == (
        Segment(0, 3000, "speech"),
        Segment(3000, 5000, "silence"),
        Segment(5000, 6000, "speech"),
    )


def test_after_a_loss_of_signal_times_are_true_and_the_gap_stays_empty():
    parts = chopped(talk(2), 0) + chopped(np.r_[talk(1), OPENING], 900_000)
    segments = [Segment(part.start, part.end, "speech") for part in parts]
    timeline = jingles.step(jingles.State(), [fingerprints.take(part) for part in parts], segments, KNOWN, True)[1]
    before, after, jingle, *_ = join([timeline]).segments
    assert (before.end, after.start, jingle.start) == (2000, 900_000, pytest.approx(901_000, abs=20))


def test_only_files_named_as_jingles_are_samples(tmp_path):
    for name in ("Opening 2024.WAV", "break-1.mp3", "notes.txt", "._opening.wav", "Thumbs.db"):
        (tmp_path / name).touch()
    (tmp_path / "closing old").mkdir()
    assert [path.name for path in jingles.samples(tmp_path)] == ["Opening 2024.WAV", "break-1.mp3"]


def test_a_folder_without_jingles_is_refused(tmp_path):
    with pytest.raises(NewswatchError, match="starts with opening, closing, filler or break"):
        jingles.samples(tmp_path)
    with pytest.raises(NewswatchError, match="absent: cannot read"):
        jingles.samples(tmp_path / "absent")


@pytest.mark.parametrize("samples", [silence(0), silence(5), OPENING[:4000], np.resize(THEME, 61 * RATE)])
def test_a_useless_sample_is_refused_by_name(samples):
    with pytest.raises(NewswatchError, match=r"opening.wav: holds .* s of sound, and a jingle needs 0.8 to 60 s"):
        jingles.load({"opening.wav": samples})
