from hypothesis import given
from hypothesis import strategies as st

from appliance.formats.words import spread
from appliance.media.subtitles.display import Display
from appliance.screen import captions
from appliance.timeline import Caption

SAID = [
    Caption(1000, 2000, "Boa noite."),
    Caption(2500, 6000, "A terra tremeu no sul do país."),
    Caption(6500, 7000, "Sim."),
    Caption(8000, 12_000, "O Governo quer baixar os impostos."),
]
WORDS = [word for one in SAID for word in spread(one.text.replace("tremeu", "temeu").split(), one.start, one.end)]


def shown(lag):
    return [Display(one.start + lag, (one.text,), one.end + lag) for one in SAID]


def aligned(displays, edges=()):
    state, found, since = captions.State(), [], -1
    for until in [*edges, 60_000]:
        new = [display for display in displays if since < display.start <= until]
        state, told = captions.step(state, new, [w for w in WORDS if w.start < until], until, until == 60_000)
        found, since = [*found, *told], until
    return found


@given(st.integers(1000, 15_000), st.lists(st.integers(0, 40_000), unique=True).map(sorted))
def test_late_subtitles_go_to_their_words_in_any_chunking(lag, edges):
    assert aligned(shown(lag), edges) == SAID


def test_subtitles_that_are_in_step_or_in_another_language_keep_their_times():
    assert [one.start for one in aligned(shown(300))] == [one.start + 300 for one in SAID]
    assert aligned([Display(3000, ("The earth shook",), 5000)]) == [Caption(3000, 5000, "The earth shook")]


def test_lines_that_are_typed_and_roll_up_give_each_word_once():
    first, second = SAID[1].text, SAID[3].text
    screens = [(first[:end].strip(),) for end in range(2, len(first) + 2, 2)]
    screens += [(first, second[:end].strip()) for end in range(2, len(second) + 2, 2)]
    found = aligned([Display(9000 + 200 * number, lines) for number, lines in enumerate(screens)])
    assert [(one.start, one.text) for one in found] == [(2500, first), (8000, second)]
