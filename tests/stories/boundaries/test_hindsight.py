"""Second thoughts on cuts, and learning them from labelled ones. The decoder's mistakes are made by hand."""

from itertools import pairwise

import pytest
from msgspec.structs import replace

from appliance.errors import NewswatchError
from appliance.stories.boundaries import calibration, hindsight
from appliance.stories.boundaries.decoder import Draft
from appliance.timeline import Story, Timeline, join
from tests.stories.boundaries.test_boundaries import BRIEFS, REPORT
from tests.stories.scripts import timeline

FEATURE = (
    "The keepers of the Skerry lighthouse have left for good. The lighthouse was built after a shipwreck. "
    "Three keepers lived in the tower and trimmed the lamp. In storms the keepers could not leave the tower. "
    "An electric lamp came to the lighthouse in the sixties. Now a computer looks after the lamp in the tower. "
    "The last keepers will miss the lighthouse and the sea."
)


def drafts(whole, *cuts):
    """As if the decoder had cut before these sentences."""
    lines = [line for draft in calibration.drafted(whole) for line in draft.lines]
    lines = tuple(replace(line, opened=n in (0, *cuts)) for n, line in enumerate(lines))
    return [Draft(lines[a:b], lines[b : b + 2]) for a, b in pairwise([0, *cuts, len(lines)])]


def lengths(found):
    return [len(passage.sentences) for passage in hindsight.revise(hindsight.State(), found, hindsight.shipped())[1]]


def test_fragments_of_one_subject_are_joined_and_told_again():
    state, told = hindsight.State(), []
    for draft in drafts(timeline(("reader", FEATURE)), 2, 4):
        state, passages, _ = hindsight.revise(state, [draft], hindsight.shipped())
        told.append(([len(passage.sentences) for passage in passages], state.settled))
    assert told == [([2], 0), ([4], 0), ([7], timeline(FEATURE).end)]


@pytest.mark.parametrize("cut", [2, 4])
def test_a_cut_moves_to_the_lead(cut):
    assert lengths(drafts(timeline(*BRIEFS["en"][:2]), cut)) == [3, 3]


def test_a_missed_cut_is_made():
    assert lengths(drafts(timeline(*BRIEFS["pt"], language="pt"))) == [3, 3, 3]


def test_a_clear_cut_is_settled_at_once():
    whole = timeline(*REPORT, ("anchor", "In other news tonight, " + BRIEFS["en"][1]))
    state = hindsight.revise(hindsight.State(), drafts(whole, 8)[:1], hindsight.shipped())[0]
    assert (state.settled, state.lines) == (whole.turns[-2].end, ())


def test_a_timeline_keeps_the_last_version_of_each_story():
    told = [[(0, 10)], [(10, 20)], [(20, 30)], [(10, 24), (24, 40)], [(24, 50)]]
    whole = join(Timeline(stories=tuple(Story(*span) for span in spans)) for spans in told)
    assert [(story.start, story.end) for story in whole.stories] == [(0, 10), (10, 24), (24, 50)]


def test_a_channels_weights_are_filled_in_or_refused(tmp_path):
    (path := tmp_path / "tv.toml").write_text(calibration.as_toml({"any": 2, "gone": 1}, "Ours"))
    assert hindsight.load(path) == hindsight.shipped() | {"any": 2}
    for damage in (b'any = "much"', b"any", b"\xff"):
        path.write_bytes(damage)
        with pytest.raises(NewswatchError, match=r"tv\.toml"):
            hindsight.load(path)
