import numpy as np
import pytest

from appliance.capture import reader
from appliance.capture.reader import TapeReader
from appliance.capture.tape import Tape
from appliance.driver.readers import Bookmark
from appliance.timeline import Audio
from tests.capture.rack import ffmpeg, lay, sound_of

START = 1_800_000_000_000


def sound(chunks):
    chunks = list(chunks)
    assert [chunk.audio.start for chunk in chunks[1:]] == [chunk.audio.end for chunk in chunks[:-1]]
    return Audio(chunks[0].audio.start, np.concatenate([chunk.audio.samples for chunk in chunks]))


@pytest.mark.parametrize(("codec", "rate"), [("aac", 44_100), ("mp2", 48_000)])
def test_a_tape_gives_the_same_samples_wherever_reading_is_resumed(tmp_path, monkeypatch, codec, rate):
    monkeypatch.setattr(reader, "REEL_MS", 30_000)
    path, tape = tmp_path / "noise.ts", Tape(tmp_path, "tv")
    ffmpeg("-f", "lavfi", "-i", f"anoisesrc=d=70:r={rate}:c=pink:seed=1", "-c:a", codec, "-b:a", "48k", path)
    end = lay(tape, path, lay(tape, path, START) + 3001)
    tape.segments()[9].path.write_bytes(b"junk")
    chunks = list(TapeReader(tape, end).read(Bookmark(START), START))
    whole = sound(chunks)
    assert (whole.start, whole.end) == pytest.approx((START, end), abs=2)
    for number, chunk in list(enumerate(chunks))[4:-1:3]:
        since = chunk.after.position - 9000
        again = list(TapeReader(tape, end).read(chunk.after, since))
        assert np.array_equal(sound(again).between(since, end), whole.between(since, end))
        unread = [fault for later in chunks[number + 1 :] for fault in later.faults]
        assert [fault for later in again for fault in later.faults] == unread
    assert sound(again).start > START  # it did not go back to the start
    if codec == "mp2":  # which decodes alike from anywhere, so the seam of two reels must not show
        unbroken = Audio(START, sound_of(tape.segments()[:9]))
        span = START + 30_000, START + 35_000
        assert np.abs(unbroken.between(*span) - whole.between(*span)).mean() < 1e-4
