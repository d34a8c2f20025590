import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from appliance import intervals
from appliance.speech import excerpts
from appliance.timeline import Audio


@given(st.lists(st.integers(0, 3000), min_size=2, max_size=10, unique=True).map(sorted), st.integers(0, 2**41))
def test_every_moment_of_an_excerpt_maps_back_to_its_own_sound(edges, start):
    audio = Audio(start, np.repeat(np.arange(3000, dtype="f"), 16))
    speech = [(start + a, start + b) for a, b in zip(edges[::2], edges[1::2], strict=False)]
    for excerpt in (excerpts.cut(audio, speech), excerpts.tight(audio, speech)):
        moments = [excerpt.instant(excerpt.lead_ms + ms) - start for ms in range(intervals.length(excerpt.spans))]
        assert moments == excerpt.samples[::16].tolist()[excerpt.lead_ms :][: len(moments)]
        assert {at - start for a, b in speech for at in range(a, b)} <= set(moments)


def test_speech_that_ends_with_its_sound_gets_a_tail_of_room_tone():
    noise = np.random.default_rng(0).normal(0, 1, 16 * 2000).astype("f")
    noise[16 * 800 : 16 * 1000] *= 0.01
    tail = excerpts.cut(Audio(0, noise), [(0, 2000)]).samples[16 * excerpts.LEAD_MS + len(noise) :]
    assert len(tail) == 16 * excerpts.TAIL_MS
    assert 0.005 < tail.std() < 0.02
