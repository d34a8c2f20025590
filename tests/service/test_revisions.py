"""Stories that the pipeline tells again: links, corrections and alerts hold."""

from msgspec.structs import replace

from appliance.service.alerts import triggers
from appliance.service.alerts.models import Alert
from appliance.service.archive.models import Finding, Story
from appliance.service.editing.corrections import StoryEditor
from appliance.service.publishing import storage
from appliance.timeline import Timeline
from tests.service.builders import QUAKE, T0, air, client, person, profile, story, words

SEQUEL = "O sismo foi sentido também no Faial, onde caíram muros e fechou uma estrada junto ao porto."
FIRST = story(QUAKE)
SECOND = story(SEQUEL, FIRST.end)
JOINED = Timeline(SECOND.end, stories=(replace(FIRST.stories[0], end=SECOND.end),))


def tell(part, settled):
    air(part, alert=False)
    triggers.alert(storage.channel("rtp1"), T0, part.end, settled)


def test_joined_fragments_keep_their_links_and_corrections():
    air(FIRST)
    air(SECOND)
    first, second = Story.objects.order_by("start")
    StoryEditor(person("editor"), first.channel).describe(second, title="Sismo nos Açores")
    air(JOINED)
    assert list(Finding.objects.values_list("start", "end")) == [(T0, SECOND.end)]
    assert list(Story.objects.values_list("start", "end", "title")) == [(T0, SECOND.end, "Sismo nos Açores")]
    for old in (first, second):
        assert "Sismo nos Açores" in client("subscriber").get(old.get_absolute_url(), follow=True).text


def test_an_editors_split_outlasts_a_revision():
    air(FIRST)
    StoryEditor(person("editor"), storage.channel("rtp1")).split(Story.objects.get(), T0 + 4000)
    air(SECOND)
    air(JOINED)
    assert T0 + 4000 in Story.objects.values_list("start", flat=True)


def test_nobody_is_told_twice_of_what_proves_to_be_one_story():
    profile(text="sismo")
    other = profile(text="Faial").user
    tell(FIRST, T0)
    tell(words(SEQUEL, FIRST.end), T0)
    assert Alert.objects.filter(user=other).exists()  # who has heard nothing yet does not wait
    tell(SECOND, T0)
    tell(JOINED, SECOND.end)
    assert Alert.objects.count() == 2


def test_the_alert_that_waited_goes_once_the_cut_is_settled():
    profile(text="sismo")
    tell(FIRST, T0)
    tell(SECOND, T0)
    assert Alert.objects.count() == 1
    tell(SECOND, FIRST.end)
    assert Alert.objects.count() == 2
