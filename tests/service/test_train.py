"""Editors' corrections reach the learners."""

from argparse import Namespace

import pytest
from msgspec.structs import replace

from appliance.commands import train
from appliance.errors import NewswatchError
from appliance.service.archive.models import Story
from appliance.service.channels import jobs
from appliance.service.clock import HOUR
from appliance.service.editing import labels
from appliance.service.editing.corrections import StoryEditor
from appliance.service.publishing import storage
from appliance.stories import indexing
from appliance.timeline import ScreenText, Timeline
from tests.service.builders import MATCH, QUAKE, T0, air, bulletin, client, person
from tests.stories.boundaries.test_boundaries import BRIEFS

CRASH, *OTHERS = BRIEFS["pt"]


def test_only_corrected_stories_are_learnt_from():
    air(bulletin(QUAKE, MATCH))
    change = {"action": "details", "title": "Jogo", "kind": "story", "topics": ["medtop:15000000"]}
    client("editor").post(f"/editing{Story.objects.latest('start').get_absolute_url()}", change)
    assert train._corrected() == [(MATCH, ("medtop:15000000",))]


@pytest.fixture
def learn(monkeypatch, capsys):
    monkeypatch.setattr(train, "open_site", lambda config: None)

    def run(**options):
        train.run(
            Namespace(
                **{"what": "boundaries", "archives": [], "channel": None, "dry_run": False} | options, config=None
            )
        )
        return capsys.readouterr().out

    return run


def round_ups(count, edit):
    """Bulletins of two items. An editor joins them, as a station may want, or confirms the cut between them."""
    editor = StoryEditor(person("editor"), storage.channel("rtp1"))
    for number in range(count):
        first, second = air(bulletin(CRASH, OTHERS[number % 2], start=T0 - number * HOUR), alert=False)
        editor.merge(first, later=True)
        if edit == "split":
            editor.split(Story.at(editor.channel, first.start), second.start)


def stories_of(whole):
    indexer = jobs.job(storage.channel("rtp1")).indexer
    return indexing.step(indexing.State(), Timeline(whole.end, turns=whole.turns), indexer, final=True)[1]


def test_a_channel_learns_from_merges(learn):
    round_ups(15, "merge")
    assert len(stories_of(bulletin(CRASH, OTHERS[0]))) == 2
    assert "Nothing was changed, as asked" in learn(dry_run=True)
    assert not jobs.calibration("rtp1").exists()
    assert "Saved" in learn(channel="rtp1")
    assert len(stories_of(bulletin(CRASH, OTHERS[0]))) == 1


@pytest.mark.parametrize(("count", "edit", "why"), [(6, "split", "no better"), (2, "merge", "It takes 5")])
def test_weights_that_are_not_shown_to_be_better_are_not_kept(learn, count, edit, why):
    round_ups(count, edit)
    assert why in learn()
    assert not jobs.calibration("rtp1").exists()


def test_an_unknown_channel_is_named(learn):
    with pytest.raises(NewswatchError, match="no channel sic"):
        learn(channel="sic")


def test_straps_are_labels_until_an_editor_overrules_them():
    whole = bulletin(f"{QUAKE} {QUAKE}", f"{MATCH} {MATCH}")
    titles = "Sismo nos Açores", "Benfica vence clássico"
    straps = [ScreenText(s.start + 500, s.end, "headline", text) for s, text in zip(whole.stories, titles, strict=True)]
    first, second = air(replace(whole, screen=tuple(straps)), alert=False)
    (stretch,) = labels.stretches(first.channel)
    assert (stretch.cuts, len(stretch.known), stretch.timeline.screen) == ([second.start + 500], 2, ())
    StoryEditor(person("editor"), first.channel).merge(first, later=True)
    (stretch,) = labels.stretches(first.channel)
    assert (stretch.cuts, len(stretch.known)) == ([], 1)
