"""Editors' corrections reach the topic learner."""

from appliance.commands import train
from appliance.service.archive.models import Story
from tests.service.builders import MATCH, QUAKE, air, bulletin, client


def test_only_corrected_stories_are_learnt_from():
    air(bulletin(QUAKE, MATCH))
    change = {"action": "details", "title": "Jogo", "kind": "story", "topics": ["medtop:15000000"]}
    client("editor").post(f"/editing{Story.objects.latest('start').get_absolute_url()}", change)
    assert train._corrected() == [(MATCH, ("medtop:15000000",))]
