import json

import numpy as np
import pytest
from pytest import approx

import examples
from appliance import wire
from appliance.capture.player import Player
from appliance.capture.tape import TapeSegment
from appliance.media import sampler, viewer
from tests.media.making import read, scene, talk, write

CUTS = {0: 0, 3.2: 1, 5.48: 2, 9.08: 0, 12.6: 3}  # second: scene


def programme(second):
    picture = scene(CUTS[max(at for at in CUTS if at <= second + 1e-6)])
    picture[40:100, 60:110] = 128 + 100 * np.sin(second * 5)  # a presenter who moves
    return picture


@pytest.mark.parametrize(
    ("name", "video", "coding"),
    [
        ("fixed.ts", "mpeg2video", {"sc_threshold": "1000000000"}),
        ("fixed.ts", "libx264", {"sc_threshold": "0", "g": "50"}),
        ("adaptive.mp4", "libx264", {"g": "250", "sc_threshold": "80", "keyint_min": "5"}),
        ("intra.mkv", "mpeg2video", {"g": "1", "bf": "0"}),
    ],
)
def test_cuts_and_the_return_to_the_studio_are_found(tmp_path, name, video, coding):
    _, found = read(write(tmp_path / name, talk(16), codec="aac", picture=programme, video=video, coding=coding))
    tolerance = sampler.INTRA_PERIOD_MS if name == "intra.mkv" else 130
    assert [shot.start for shot in found] == approx([3200, 5480, 9080, 12_600], abs=tolerance)
    assert [shot.returns for shot in found] == [False, False, True, False]


def test_a_slow_pan_is_one_shot(tmp_path):
    assert read(write(tmp_path / "pan.ts", talk(8), picture=lambda second: scene(0, round(second * 12))))[1] == []


def test_segments_with_a_restart_between_them_give_the_same_shots(tmp_path):
    epoch, state, found = 1_800_000_000_000, viewer.State(), []
    for start in range(0, 16, 4):
        path = write(tmp_path / f"{start}.ts", talk(4), picture=lambda second, start=start: programme(start + second))
        segment = TapeSegment(start=epoch + 1000 * start, end=epoch + 1000 * start + 4000, path=path)
        before, looking = wire.pack(state), viewer.Viewer(wants_text=False)
        looking.begin(state)
        Player(segment.start).play(segment, lambda *packet, see=looking.see: found.extend(see(*packet)))
        assert wire.pack(state) == before
        state = wire.unpack(wire.pack(looking.state), viewer.State)
    assert [shot.start - epoch for shot in found] == approx([3200, 5480, 9080, 12_600], abs=130)
    assert [shot.returns for shot in found] == [False, False, True, False]


def test_the_example_bulletin_returns_to_its_studio():
    truth = json.loads(examples.TRUTH.read_text("utf-8"))["shots"]
    _, found = read(examples.BULLETIN)
    assert [shot.start / 1000 for shot in found] == approx([shot["start"] for shot in truth], abs=0.13)
    studio = [shot.returns for shot, true in zip(found, truth, strict=True) if true["view"] == "studio"]
    assert studio == [False] + [True] * (len(studio) - 1)
