"""Streams spliced at random: every second is found once, at its right time, or inside a gap on record."""

import random

import pytest

from appliance import intervals
from tests.capture.rack import NOON, heard, record
from tests.media.broadcast import Sound, air, seconds_in, whole
from tests.media.making import read

CODECS = [("mp2", 48_000), ("mp2", 32_000), ("mp3", 44_100), ("ac3", 48_000), ("eac3", 48_000)]
CODECS += [("aac", 48_000), ("aac", 44_100), ("aac", 24_000)]


def spliced(seed, jumps):
    """The bytes as they are sent, and the seconds that are."""
    chance = random.Random(seed)
    timed, sent, second = [], [], 0
    sound, options = Sound(language="por"), {"clock": chance.choice([100_000, 2**33 // 90_000 - 12])}
    for _ in range(6):
        if chance.random() < 0.5:
            codec, rate = chance.choice(CODECS)
            layouts = ["mono", "stereo", "5.1"] if "ac3" in codec else ["mono", "stereo"]
            sound = sound.but(codec=codec, rate=rate, layout=chance.choice(layouts))
        if chance.random() < 0.4:
            sound = sound.but(pid=chance.choice([0x101, 0x102, 0x201]))
        if chance.random() < 0.3:
            options["service"] = chance.choice([1, 7])
        if chance.random() < 0.3:
            options["picture"] = chance.choice([None, "mpeg2video", "libx264"])
        others = [Sound(pid=0x100, language=chance.choice(["qad", "eng"]), ahead=100)] * (chance.random() < 0.3)
        length = chance.randint(3, 7)
        timed += air(second, second + length, *others, sound, **options)
        sent += range(second, second + length)
        loss, jump = chance.choice([0, 0, 0, 1, 3, 12]), chance.choice([0, 0, *jumps])
        second += length + (loss if jumps is LIVE_JUMPS or not jump else 0)
        options["clock"] += jump
    return timed, sent


LIVE_JUMPS = (-990, -20, 5, 45, 990)
FILE_JUMPS = (-990, -20, 990)  # a file cannot tell a short jump from a loss, nor how much was lost at a jump


@pytest.mark.parametrize("seed", range(12))
def test_on_a_channel(tmp_path, seed):
    timed, sent = spliced(seed, LIVE_JUMPS)
    tape = record(tmp_path, timed, languages=("pt",))
    assert seconds_in(heard(tape)) == [second if second in sent else None for second in range(sent[-1] + 1)]
    gaps = intervals.IntervalSet(intervals.spans_of(tape.gaps()))
    middles = {second: NOON + 1000 * second + 500 for second in range(sent[-1])}
    assert [second for second, at in middles.items() if not gaps.overlaps(at, at + 1)] == sent[:-1]
    assert all(gaps.overlaps(hole.start, hole.end) for hole in tape.holes(NOON + 500, tape.status().end, 300))


@pytest.mark.parametrize("seed", [*range(12), 30, 77])
def test_in_a_file(tmp_path, seed):
    timed, sent = spliced(seed, FILE_JUMPS)
    (tmp_path / "in.ts").write_bytes(whole(timed))
    sound, _ = read(tmp_path / "in.ts", languages=["pt"])
    assert seconds_in(sound) == [second if second in sent else None for second in range(sent[-1] + 1)]


def damaged(timed, seed):
    """Bits flipped, bytes dropped and packets doubled, in about one piece in ten."""
    chance = random.Random(seed)
    for at, data in timed:
        data = bytearray(data)
        for _ in range(chance.choice([0] * 18 + [1, 30])):
            place = chance.randrange(len(data) + 1)
            cut = chance.choice([0, 1, 1, 188, 500])
            data[place : place + cut] = chance.choice([b"", chance.randbytes(cut), data[place : place + cut] * 2])
        yield at, bytes(data)


@pytest.mark.parametrize("seed", range(6))
def test_damage_costs_moments_and_shifts_nothing(tmp_path, seed):
    timed, sent = spliced(seed, LIVE_JUMPS)
    tape = record(tmp_path, damaged(timed, seed), languages=("pt",))
    assert tape.status().reason == "the source ended"
    found = seconds_in(heard(tape))
    assert sum(found[second] == second for second in sent if second < len(found)) >= 0.8 * len(sent)
    assert tape.status().end == pytest.approx(NOON + 1000 * sent[-1] + 1000, abs=1500)
    timed, sent = spliced(seed, FILE_JUMPS)
    (tmp_path / "in.ts").write_bytes(whole(damaged(timed, seed)))
    assert len(seconds_in(read(tmp_path / "in.ts", languages=["pt"])[0])) == pytest.approx(sent[-1] + 1, abs=2)
