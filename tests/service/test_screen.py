"""Text from the screen and from subtitles, in the archive, in search, in alerts and on the pages."""

import pytest
from msgspec.structs import replace

import examples
from appliance.job import Job
from appliance.service.accounts.models import Token
from appliance.service.alerts.models import Alert
from appliance.service.archive import transcripts
from appliance.service.archive.models import KnownVoice, Speaker
from appliance.service.archive.models import ScreenText as Row
from appliance.service.editing import voices
from appliance.service.editing.corrections import StoryEditor
from appliance.service.live import ingest
from appliance.service.publishing import storage
from appliance.service.retention import text as retention
from appliance.service.vocabulary import names
from appliance.timeline import Caption, ScreenText, Timeline, Word
from tests.capture.rack import ffmpeg
from tests.service.builders import T0, air, client, mailbox, person, profile, story, words

QUAKE = "Um sismo foi sentido esta madrugada em Faro e Iolanda Keiros saiu de casa a correr com os dois filhos"
STRIKE = "Os professores fazem greve na terça-feira e as escolas vão estar fechadas em todo o país durante o dia"
ITEM = "Papa apela à paz no Sudão"


def with_screen(part, *texts):
    start = part.turns[0].start
    return replace(part, screen=tuple(ScreenText(start + 1000, start + 4000, kind, text) for kind, text in texts))


def mentions(query):
    found = (
        client(headers={"Authorization": f"Bearer {Token.issue(person())}"}).get(f"/api/v1/mentions?q={query}").json()
    )
    assert found["total"] == len(found["results"])
    return [(row["source"], row["context"]) for row in found["results"]]


def test_the_example_from_its_stream_to_its_page(batcher, tmp_path):
    ffmpeg("-i", examples.BROADCAST, "-t", 66, "-map", 0, "-c", "copy", path := tmp_path / "news.ts")
    profile(text="Tóquio")
    options = ingest.Options(T0, alert=True)
    done = ingest.ingest(path, storage.channel("tv"), Job(jingles=examples.JINGLES), batcher, options)
    quake = next(one for one in done.stories if one.is_news)
    assert quake.title == "Sismo sentido no Algarve"
    page = client("subscriber").get(quake.get_absolute_url()).content.decode()
    for text in ("Conceição Figueira", "Moradora", "read from the screen", "Azeite alentejano ganha prémio em Tóquio"):
        assert text in page
    said = transcripts.read(quake.channel, quake.start, quake.end)
    caption = next(one for one in said.captions if one.text == "A casa toda começou a tremer.")
    assert caption.start - T0 == pytest.approx(41_830, abs=500)
    assert mentions("Tóquio") == [("screen", "Azeite alentejano ganha prémio em Tóquio")]
    (mail,) = mailbox()
    assert "On screen: “Azeite alentejano" in mail.get_body("plain").get_content()


def test_a_ticker_item_alerts_once_and_belongs_to_one_story():
    profile(text="Sudão")
    air(with_screen(words("Boa noite a todos, estes são os títulos de hoje"), ("ticker", ITEM)))
    assert Alert.objects.count() == 1
    air(story("Boa noite a todos, estes são os títulos de hoje", kind="filler"))
    (quake,) = air(with_screen(story(QUAKE, T0 + 100_000), ("ticker", ITEM)))
    air(with_screen(story(STRIKE, T0 + 200_000), ("ticker", ITEM)))
    assert Alert.objects.count() == 1
    assert mentions("Sudão") == [("screen", ITEM)]
    page = client("subscriber").get("/search/", {"q": "Sudão"}, follow=True).content.decode()
    assert "On screen" in page and f"?at={quake.start + 1000}" in page


def test_coverage_counts_sayings_and_opens_just_those():
    air(replace(with_screen(story(QUAKE), ("headline", "Sismo em Faro")), captions=(Caption(T0, T0 + 900, "Tavira"),)))
    assert sorted(source for source, _ in mentions("sismo")) == ["screen", "speech"]
    api = client(headers={"Authorization": f"Bearer {Token.issue(person())}"})
    quake, town = api.get("/api/v1/coverage?q=sismo&q=Tavira").json()["results"]
    assert (quake["mentions"], town["mentions"]) == (1, 1)
    assert [source for source, _ in mentions(quake["search"].removeprefix("q="))] == ["speech"]
    page = client("subscriber").get(f"/search/mentions/?{quake['search']}").content.decode()
    assert "1 mention" in page and "Show text on screen too" in page


def test_a_subtitle_counts_only_for_what_was_not_heard():
    caption = Caption(T0, T0 + 3000, "Um sismo foi sentido em Tavira")
    air(replace(story(QUAKE), captions=(caption,)))
    assert [source for source, _ in mentions("sismo")] == ["speech"]
    assert mentions('"em Tavira"') == [("subtitle", caption.text)]


def test_a_text_that_is_told_again_is_one_row_and_a_standing_banner_is_no_news():
    banner = ScreenText(T0, T0 + 3000, "headline", "Edição especial das eleições")
    air(replace(story(QUAKE), screen=(banner, ScreenText(T0, T0 + 3000, "other", "CANAL 9"))))
    air(Timeline(T0 + 9000, screen=(replace(banner, end=T0 + 9000),)))
    assert list(Row.objects.values_list("text", "end")) == [(banner.text, T0 + 9000)]
    air(Timeline(T0 + 90_000, screen=(replace(banner, end=T0 + 90_000, kind="other"),)))
    assert mentions("eleições") == [] and not Row.objects.exists()


def test_a_name_from_a_strap_is_enrolled_only_by_an_editor_and_joins_the_vocabulary():
    part = with_screen(story(QUAKE), ("name", "IOLANDA QUEIRÓS\nMoradora"))
    speaker = replace(part.speakers[0], name="Iolanda Queirós", on_screen=True, voiceprint=(0.5,) * 4)
    twin = next(word for word in part.words if word.text == "Keiros")
    spelt = replace(part.stories[0], respellings=(Word("Queirós", twin.start, twin.end),))
    (quake,) = air(replace(part, speakers=(speaker,), stories=(spelt,)))

    def said():
        return transcripts.read(quake.channel, quake.start, quake.end)

    assert "Iolanda Queirós saiu" in transcripts.text(said())
    assert said().speakers[0].on_screen and not KnownVoice.objects.exists()
    assert "Iolanda Queirós" in [entry.text for entry in names.known([])]
    voices.correct(
        StoryEditor(person("editor"), quake.channel), Speaker.objects.get(), quake, "Iolanda Queirós", None, enrol=True
    )
    assert not said().speakers[0].on_screen and KnownVoice.objects.get().name == "Iolanda Queirós"
    retention.expire(quake.channel, quake.end + 1)
    assert not Row.objects.exists()


def test_text_from_the_screen_stays_text():
    shown = "<script>alert(1)</script> & {{ Sudão }}"
    profile(text="Sudão")
    (quake,) = air(replace(with_screen(story(QUAKE), ("headline", shown)), captions=(Caption(T0, T0 + 900, shown),)))
    reader, url = client("subscriber"), quake.get_absolute_url()
    pages = [reader.get(address, follow=True).content.decode() for address in (url, "/search/?q=Sudão")]
    pages.append(mailbox()[0].get_body("html").get_content())
    assert all("&lt;script&gt;alert(1)" in page and "<script>alert" not in page for page in pages)
    exported = reader.get(f"{url}download/json").json()
    assert exported["screen"] == [{"start": 1.0, "end": 4.0, "kind": "headline", "text": shown}]
    assert exported["captions"] == [{"start": 0.0, "end": 0.9, "text": shown}]
