"""What editors change, and that it outlasts reprocessing."""

import re
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone
from msgspec.structs import replace

from appliance.service.alerts.models import Delivery
from appliance.service.archive import thesaurus, transcripts
from appliance.service.archive.models import Correction, MediaFile, Speaker, Story, Turn, pack_voiceprint
from appliance.service.channels import jobs
from appliance.service.clock import DAY, HOUR
from appliance.service.editing import corrections
from appliance.service.publishing import storage
from appliance.service.retention import recordings
from appliance.service.retention import text as old_text
from appliance.service.search import filters, index, query, syntax
from appliance.stories.vectors import embed
from appliance.timeline import Repeat, shifted
from tests.service.builders import (
    MATCH,
    QUAKE,
    STRIKE,
    T0,
    air,
    bulletin,
    client,
    mailbox,
    person,
    profile,
    story,
    words,
)

BULLETIN = bulletin(QUAKE, STRIKE, MATCH)
EDGES = [T0, *(one.end for one in BULLETIN.stories)]


@pytest.fixture
def edit():
    air(BULLETIN)
    editor = client("editor")

    def post(number, action, **values):
        response = editor.post(
            f"/editing{stories()[number].get_absolute_url()}", {"action": action, **values}, follow=True
        )
        assert response.status_code == 200
        return [str(message) for message in response.context["messages"]]

    return post


def stories():
    return list(Story.objects.order_by("start"))


def edges():
    return [(one.start, one.end) for one in stories()]


def said(row):
    return transcripts.text(transcripts.read_many([row])[0])


def search(text):
    return index.newest(syntax.parse(text))


def reprocess(shift=120, **options):
    """The same programme heard again: every time is a little different, and so are the speakers' labels."""
    channel = storage.channel("rtp1")
    storage.clear(channel, T0 - DAY, T0 + DAY)
    assert not Story.objects.exists()
    air(shifted(bulletin(QUAKE, STRIKE, MATCH, speaker="S7", **options), shift), alert=False, run="again")


def test_corrected_words_are_searched_logged_kept_apart_and_can_be_undone(edit):
    right = QUAKE.replace("ilha Terceira", "ilha de São Jorge").replace(" esta manhã", "").replace("Um", "Ontem um")
    machine = list(Turn.objects.values_list("words"))
    edit(0, "words", start=T0, end=EDGES[1], text=right)
    assert said(stories()[0]) == right
    assert "São Jorge" in stories()[0].title + stories()[0].summary
    assert search('"são jorge"') and not search("terceira")
    assert list(Turn.objects.values_list("words")) == machine
    assert "de São Jorge," in corrections.corrected_words()
    reprocess()
    assert said(stories()[0]) == right
    editor = client("editor")
    assert "<s>Terceira,</s> → de São Jorge," in editor.get("/editing/").text
    for correction in Correction.objects.all():
        editor.post(f"/editing/undo/{correction.pk}/")
    assert said(stories()[0]) == QUAKE
    assert Correction.objects.count() == 3


def test_doubtful_words_are_shown_to_readers_and_editors():
    (row,) = air(story(QUAKE, doubtful=["Terceira,"]))
    for page in (row.get_absolute_url(), f"/editing{row.get_absolute_url()}"):
        assert re.findall(r'doubtful"[^>]*>(\w+),', client("editor").get(page).text) == ["Terceira"]


def test_japanese_words_are_corrected_in_place():
    (row,) = air(story("東京 で 強い 自信 が ありました", language="ja"), "nhk")
    values = {"action": "words", "start": row.start, "end": row.end, "text": "東京で強い地震がありました"}
    client("editor").post(f"/editing{row.get_absolute_url()}", values)
    assert [(c.before, c.change["text"]) for c in Correction.objects.all()] == [("自信", "地震")]
    assert search("強い地震")


def test_topics_and_names(edit):
    football = "medtop:20001065"
    edit(0, "details", title="Terra treme", kind="story")
    assert search('"terra treme" sismo') and not search('"destruídas terra"')
    edit(2, "details", title="Clássico", kind="story", topics=[football], person="Rui Costa", place="Ovar")
    reprocess()
    row = stories()[2]
    assert row.title == "Clássico"
    assert {topic["id"] for topic in row.topics} == {football, *thesaurus.load().ancestors(football)}
    assert index.newest(query.all_of([filters.name("Rui Costa"), query.facet("within", "PT")])) == [row.pk]
    assert [(text, language) for text, language, _ in corrections.corrected_topics()] == [(MATCH, "pt")]


def test_split_merge_and_nudge_hold_after_reprocessing(edit):
    cut = T0 + 13 * 400
    edit(1, "merge", later="on")
    edit(0, "split", at=cut)
    edit(2, "nudge", seconds=0.8)
    expected = [(T0, cut), (cut, EDGES[1] + 800), (EDGES[1] + 800, EDGES[3])]
    assert edges() == expected
    reprocess(-120)
    assert edges() == expected
    assert said(stories()[1]) == "Várias casas ficaram destruídas. Os professores"
    assert search("greve golos") == [stories()[2].pk]


def test_an_outer_edge_moves_both_ways(edit):
    edit(0, "nudge", seconds=4)
    edit(2, "nudge", seconds=2, end="on")
    assert edges() == [(T0 + 4000, EDGES[1]), (EDGES[1], EDGES[2]), (EDGES[2], EDGES[3] + 2000)]


def test_impossible_boundaries_are_refused(edit):
    for action, values in [
        ("split", {"at": T0}),
        ("split", {"at": EDGES[2]}),
        ("nudge", {"seconds": 60}),
        ("merge", {}),
    ]:
        assert edit(0, action, **values) != ["Saved."]
    assert not Correction.objects.exists()


def test_naming_a_voice_names_all_its_turns_and_enrols_it_until_its_voiceprints_are_deleted(edit):
    channel = storage.channel("rtp1")
    edit(0, "voice", speaker=Speaker.objects.get().pk, name="Ana Sá", gender="male", enrol="on")
    assert len(index.newest(filters.speaker("ana sa"))) == 3
    (voice,) = jobs.job(channel).voices
    assert (voice.name, voice.voiceprint) == ("Ana Sá", (0.6, 0.8))
    reprocess()
    (speaker,) = transcripts.read_many(stories())[2].speakers
    assert (speaker.name, speaker.gender) == ("Ana Sá", "male")
    client("editor").post("/editing/known/", {"voice": "Ana Sá"})
    assert not jobs.job(channel).voices and not Speaker.objects.get().voiceprint


def test_undoing_a_name_unenrols_the_voice(edit):
    edit(0, "voice", speaker=Speaker.objects.get().pk, name="Wrong", enrol="on")
    client("editor").post(f"/editing/undo/{Correction.objects.get().pk}/")
    assert not jobs.voices() and not index.newest(filters.speaker("Wrong"))


def test_a_wrong_name_is_unenrolled_although_the_voiceprint_has_moved_on(edit):
    edit(0, "voice", speaker=Speaker.objects.get().pk, name="Wrong", enrol="on")
    Speaker.objects.update(voiceprint=pack_voiceprint((0.8, 0.6)))  # as with each turn on a live channel
    edit(2, "voice", speaker=Speaker.objects.get().pk, name="Right", enrol="on")
    assert [voice.name for voice in jobs.voices()] == ["Right"]
    client("editor").post(f"/editing/undo/{Correction.objects.first().pk}/")
    assert [voice.name for voice in jobs.voices()] == ["Right"]
    assert len(index.newest(filters.speaker("Right"))) == 3


def test_undoing_a_new_name_enrols_the_old_one_again(edit):
    edit(0, "voice", speaker=Speaker.objects.get().pk, name="Ana", enrol="on")
    edit(2, "voice", speaker=Speaker.objects.get().pk, name="Rita", enrol="on")
    client("editor").post(f"/editing/undo/{Correction.objects.latest('id').pk}/")
    assert [voice.name for voice in jobs.voices()] == ["Ana"]


def test_an_editor_is_told_when_a_voice_cannot_be_enrolled(edit):
    Speaker.objects.update(voiceprint=b"")
    assert "no voiceprint" in edit(0, "voice", speaker=Speaker.objects.get().pk, name="Ana", enrol="on")[0]


def test_a_site_can_turn_gender_off(edit, site):
    reader, page = client("editor"), stories()[0].get_absolute_url()
    assert "female voice" in reader.get(page).text
    site(gender=False)
    assert "female" not in (
        reader.get(page).text + reader.get(f"/editing{page}").text + reader.get(f"{page}download/json").text
    )
    assert not jobs.job(storage.channel("rtp1")).gender
    reprocess()
    assert Speaker.objects.get().gender == ""


def test_a_withdrawn_story_is_gone_for_all_but_editors_until_restored(edit):
    user = profile(text="greve").user
    air(BULLETIN)
    edit(1, "mark", mark="withdrawal")
    reprocess()
    reader, page = client(user), stories()[1].get_absolute_url()
    captions = f"/clips/rtp1/{T0}-{EDGES[3]}/captions.vtt"
    assert not mailbox() and not search("greve")
    assert [reader.get(url).status_code for url in (page, f"{page}download/srt", captions)] == [404] * 3
    assert "greve" not in client().get(f"/feeds/{user.feed_key}.atom").text
    assert client("editor").get(page).status_code == 200
    edit(1, "mark", unmark="withdrawal")
    assert reader.get(page).status_code == reader.get(captions).status_code == 200


def test_other_airings_are_withdrawn_and_restored_with_a_story(edit):
    def hidden():
        return [one.start for one in stories() if one.withdrawn]

    air(story(f"Voltamos ao tema. {STRIKE}", T0 + HOUR), "rtp3")
    assert "with it: 1." in edit(1, "mark", mark="withdrawal")[0]
    profile(text="greve")
    misheard = story("Greve ouvida com outras palavras quaisquer", T0 + 2 * HOUR)
    air(replace(misheard, repeats=(Repeat(T0 + 2 * HOUR, misheard.end, EDGES[1]),)))
    air(story(STRIKE, T0 + 3 * HOUR))
    assert hidden() == [EDGES[1], T0 + HOUR, T0 + 2 * HOUR, T0 + 3 * HOUR] and not mailbox()
    air(story("A greve dos professores acabou, e as escolas reabriram em Ovar.", T0 + 4 * HOUR))
    edit(5, "mark", unmark="withdrawal")
    edit(5, "mark", mark="pin")
    assert hidden() == [EDGES[1], T0 + HOUR, T0 + 2 * HOUR]
    edit(1, "mark", unmark="withdrawal")
    assert hidden() == []
    edit(1, "mark", mark="withdrawal")
    assert len(hidden()) == 4


@pytest.mark.parametrize("channel", ["rtp1", "rtp3"])
def test_a_withdrawn_report_is_hidden_and_silent_while_it_airs_again(edit, channel):
    edit(1, "mark", mark="withdrawal")
    profile(text="professores")
    start, said = T0 + HOUR, []
    for piece in (MATCH, *(" ".join(part) for part in (STRIKE.split()[:5], STRIKE.split()[5:], MATCH.split()))):
        said.append(words(piece, said[-1].end if said else start))
        (unfinished,) = air(said[-1], channel)
        assert unfinished.withdrawn == (len(said) > 1)
    assert client("subscriber").get(unfinished.get_absolute_url()).status_code == 404
    assert "professores" not in client("subscriber").get("/search/", {"q": "greve"}).text
    air(bulletin(MATCH, STRIKE, MATCH, start=start), channel)
    assert [one.withdrawn for one in stories()[3:]] == [False, True, False]
    assert not mailbox()


def test_a_story_that_only_began_like_a_withdrawn_one_loses_no_alert(edit):
    edit(1, "mark", mark="withdrawal")
    profile(text="benfica")
    air(first := words(MATCH, T0 + HOUR))
    air(words("Os professores estão em greve", first.end))
    assert not mailbox()
    air(story(f"{MATCH} Os professores estão em greve de zelo.", T0 + HOUR))
    Delivery.objects.exclude(due=None).update(due=timezone.now())
    assert len(mailbox()) == 1


def test_an_editor_can_restore_a_story_that_was_hidden_on_air(edit):
    edit(1, "mark", mark="withdrawal")
    air(words(STRIKE, T0 + HOUR))
    edit(3, "mark", unmark="withdrawal")
    assert not stories()[3].withdrawn


def test_a_longer_and_a_shorter_airing_are_withdrawn_but_not_a_shared_sign_off(edit):
    report = ["pa" + "la" * (n // 8) + "vra" * (n % 8) for n in range(60)]
    for hours, said in enumerate([report, report[10:30], report[-5:]], 1):
        air(story(" ".join(said), T0 + hours * HOUR))
    edit(3, "mark", mark="withdrawal")
    air(story(" ".join(report + ["ou" + "tra" * (n // 8) + "vez" * (n % 8) for n in range(60)]), T0 + 4 * HOUR))
    assert [one.withdrawn for one in stories()[3:]] == [True, True, False, True]


def test_a_withdrawal_hides_a_recording_that_outlives_its_text(edit):
    channel = storage.channel("rtp1")
    MediaFile.objects.create(channel=channel, start=T0, end=EDGES[3], checksum="0", path="media/kept.mp4", stored=T0)
    edit(1, "mark", mark="withdrawal")
    old_text.expire(channel, T0 + DAY)
    assert client("subscriber").get(f"/clips/rtp1/{EDGES[1]}-{EDGES[2]}/captions.vtt").status_code == 404
    recordings.delete_file(MediaFile.objects.get())
    old_text.expire(channel, T0 + DAY)
    assert not Correction.objects.exists()


def test_a_restored_story_keeps_its_event_and_a_part_split_off_finds_its_own():
    (row,) = air(story(f"{QUAKE} {QUAKE} {MATCH}", vector=embed([QUAKE])[0]))
    desk = corrections.StoryEditor(person("editor"), row.channel)
    desk.withdraw(row)
    desk.unmark(stories()[0], "withdrawal")
    desk.split(stories()[0], T0 + 2 * (EDGES[1] - T0))
    assert [one.event == row.event for one in stories()] == [True, False]


def test_a_pinned_story_outlives_retention(edit):
    edit(1, "mark", mark="pin")
    reprocess()
    air(words("Palavras de hoje", T0 + DAY))
    old_text.expire(storage.channel("rtp1"), T0 + DAY)
    assert [said(row) for row in stories()] == [STRIKE, "Palavras de hoje"]
    assert search("greve") and not search("sismo OR golos")


@pytest.mark.parametrize(("mark", "field"), [("withdrawal", "withdrawn"), ("pin", "pinned")])
def test_unmarking_one_part_of_a_split_story_leaves_the_other_marked(edit, mark, field):
    edit(0, "mark", mark=mark)
    edit(0, "split", at=T0 + 13 * 400)
    edit(0, "mark", unmark=mark)
    reprocess()
    assert [getattr(one, field) for one in stories()] == [False, True, False, False]


def test_withdrawn_words_stay_hidden_while_and_after_reprocessing_cuts_them_elsewhere(edit):
    edit(1, "mark", mark="withdrawal")
    storage.clear(storage.channel("rtp1"), T0, EDGES[3])
    reader = client("subscriber")
    captions = [reader.get(f"/clips/rtp1/{a}-{b}/captions.vtt").status_code for a, b in (EDGES[:2], EDGES[1:3])]
    assert captions == [200, 404]
    said = STRIKE.split()
    air(bulletin(" ".join([QUAKE, *said[:8]]), " ".join(said[8:]), MATCH), alert=False, run="again")
    assert not search("greve OR escolas") and search("golos")


def test_a_nudge_hands_words_from_a_withdrawn_story_to_its_neighbour(edit):
    edit(1, "mark", mark="withdrawal")
    edit(1, "nudge", seconds=4, sure="on")
    assert [one.withdrawn for one in stories()] == [False, True, False]


def test_words_can_be_added_on_both_sides_of_the_first(edit):
    right = QUAKE.replace("Um", "Atenção: Um forte")
    edit(0, "words", start=T0, end=EDGES[1], text=right)
    assert said(stories()[0]) == right


def test_a_title_and_a_summary_are_marked_automatic_until_edited(edit):
    def page():
        return client("editor").get(stories()[0].get_absolute_url(), headers={"accept-language": "en"}).text

    assert stories()[0].automatic in page()
    assert (stories()[0].title_edited, stories()[0].summary_edited) == (False, False)
    edit(0, "details", title="Terra treme", summary=stories()[0].summary, kind="story")
    assert (stories()[0].title_edited, stories()[0].summary_edited) == (True, False)
    edit(0, "details", title="Terra treme", summary="Sem vítimas.", kind="story")
    assert stories()[0].automatic == ""
    assert not re.search("Automatic (title|summary)|automáticos?<", page())


def test_an_upgrade_finds_the_titles_that_were_edited_before(edit):
    edit(0, "details", title="Terra treme", summary=stories()[0].summary, kind="story")
    Story.objects.update(title_edited=False)
    migration = import_module("appliance.service.archive.migrations.0005_story_edited")
    migration.mark_edited(apps, SimpleNamespace(connection=connection))
    assert [one.title for one in stories() if one.title_edited] == ["Terra treme"]
    assert not any(one.summary_edited for one in stories())


def test_a_title_given_on_air_does_not_finish_the_story():
    (row,) = air(words(QUAKE))
    values = {"action": "details", "title": "Terra treme", "kind": "story"}
    client("editor").post(f"/editing{row.get_absolute_url()}", values)
    air(words(STRIKE, row.end))
    assert [(one.kind, one.title) for one in stories()] == [("open", "Terra treme")]
