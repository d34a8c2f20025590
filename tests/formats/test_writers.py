import json

import lxml.html
import pytest
from hypothesis import given
from lxml import etree

from appliance.formats import TRANSCRIPTS, WRITERS, ebucore, xml
from appliance.formats.words import passages
from appliance.timeline import Timeline
from tests.formats.building import NASTY, archived, broadcast, bulletin, timelines, turn


def written(name, timeline, source="jornal das 8.ts", aired=None):
    return WRITERS[name][1](timeline, source, aired)


def test_json_has_the_public_shape_in_seconds():
    result = json.loads(written("json", bulletin()))
    assert (result["format"], result["duration"]) == (1, 20)
    assert result["segments"][1] == {"start": 2, "end": 19, "kind": "speech"}
    assert result["speakers"][1] == {"id": "S2", "name": None, "gender": None, "role": "other"}
    first, *_ = result["turns"][1].pop("words")
    assert first == {"text": "It", "start": 8.5, "end": 8.903, "confidence": 1}
    assert result["turns"][1] == {"start": 8.5, "end": 12, "speaker": "S2", "language": "en", "background": "noise"}
    assert result["stories"][0] == {
        "start": 2, "end": 12, "kind": "story", "title": "Sismo no Algarve",
        "summary": "A terra tremeu. Sismo no Algarve",
        "topics": [{"id": "medtop:03000000", "label": "Sismo no Algarve", "score": 0.93}],
        "entities": [{"text": "Sismo no Algarve", "type": "place"}],
    }  # fmt: skip
    assert result["shots"][1] == {"start": 12.8, "returns": True}
    assert result["repeats"] == [{"start": 13, "end": 19, "first": 1}]
    assert result["unheard"] == [{"start": 19, "end": 19.9}]


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_takes_odd_input_and_leaks_no_voiceprint(name):
    for timeline, aired in ((Timeline(), None), (bulletin(NASTY), None), (archived(NASTY), broadcast(NASTY))):
        text = written(name, timeline, "caf\udce9 <1>.ts", aired).encode()
        assert b"123456" not in text and b"654321" not in text
        if name in ("xml", "trs", "ebuttd", "ebucore"):
            assert not etree.fromstring(text).xpath("//*[local-name()='script']")


@pytest.mark.parametrize("timeline", [Timeline(), bulletin(), bulletin(NASTY)])
@pytest.mark.parametrize("aired", [None, broadcast()])
def test_xml_is_valid(timeline, aired):
    etree.XMLSchema(file=str(xml.SCHEMA)).assertValid(etree.fromstring(written("xml", timeline, aired=aired).encode()))


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - {"srt"}))  # SubRip has no room
def test_an_archived_story_says_where_and_when_it_aired(name):
    text = written(name, archived(), aired=broadcast())
    assert all(fact in text for fact in ("RTP 1", "Telejornal", "1998-05-22", "20:01:02", "LX98-0042", broadcast().url))


@pytest.mark.parametrize("name", ["vtt", "trs"])
def test_where_it_aired_is_not_read_back_as_speech(name, tmp_path):
    path = tmp_path / f"story.{name}"
    path.write_text(written(name, archived(), aired=broadcast("A\n\n00:01.000 --> 00:02.000\nB --")))
    assert [word.text for word in TRANSCRIPTS[path.suffix](path, "pt").words] == [w.text for w in archived().words]


def ebucore_values(timeline, aired=None):
    (core,) = etree.fromstring(written("ebucore", timeline, aired=aired).encode())
    return lambda path: core.xpath(path.replace("e:", "ebucore:"), namespaces=ebucore.NAMESPACES)


def test_ebucore_has_a_part_for_each_story_of_a_recording():
    values = ebucore_values(bulletin())
    assert values("e:title/dc:title/text()") == values("e:format/e:fileName/text()") == ["jornal das 8.ts"]
    assert values("e:part/e:type/dc:type/text()") == ["story", "filler"]
    assert values("e:part/e:partStartTime/e:offsetNormalPlayTime/text()") == ["PT2.000S", "PT13.000S"]
    assert values("e:part/e:partDuration/e:normalPlayTime/text()") == ["PT10.000S", "PT6.000S"]
    assert values("e:part/e:subject/e:subjectCode/text()") == ["http://cv.iptc.org/newscodes/mediatopic/03000000"]
    assert values("e:part[1]/e:contributor/e:role/@typeLabel") == ["anchor", "speaker"]
    assert values("e:part[1]/e:description[@typeLabel='transcript']/*/text()")[0].endswith(
        "\nS2: It was a terrible fright."
    )


def test_ebucore_describes_an_archived_story_as_the_asset_itself():
    values = ebucore_values(archived(), broadcast())
    assert values("e:title/dc:title/text()") == ["Sismo no Algarve"] and not values("e:part")
    assert values("e:identifier[@typeLabel='house id']/dc:identifier/text()") == ["LX98-0042"]
    published = values("e:publicationHistory/e:publicationEvent/*/text()")
    assert published == ["1998-05-22", "20:01:02.500+01:00", "PT10.000S", "RTP 1"]


def test_xml_has_every_value_of_the_json():
    def values(item):
        if isinstance(item, dict | list):
            return [value for part in (item.values() if isinstance(item, dict) else item) for value in values(part)]
        return [] if item in (None, "") else [item if isinstance(item, str) else json.dumps(item)]

    found = etree.fromstring(written("xml", bulletin()).encode()).xpath("//@* | //text()[normalize-space()]")
    assert sorted(found) == sorted(values(json.loads(written("json", bulletin()))))


def test_plain_text_has_a_paragraph_a_turn():
    assert written("txt", bulletin()).split("\n\n") == [
        "Boa noite. A terra tremeu esta madrugada no sul do país. Sismo no Algarve",
        "It was a terrible fright.",
        "O Governo entregou hoje o orçamento.\n",
    ]
    assert written("txt", Timeline(turns=(turn(0, 900, "東京で会見", language="ja"),))) == "東京で会見\n"


def test_rttm_has_ten_fields_a_turn():
    assert written("rttm", bulletin()).splitlines()[1] == "SPEAKER jornal_das_8 1 8.500 3.500 <NA> <NA> S2 <NA> <NA>"


def test_ninjs_has_an_item_for_each_real_story():
    (story,) = json.loads(written("ninjs", bulletin()))["associations"]
    assert story["uri"] == "urn:newswatch:jornal%20das%208.ts#t=2.0,12.0"
    assert story["headlines"][0]["value"] == story["places"][0]["name"] == "Sismo no Algarve"
    assert story["subjects"][0]["uri"] == "http://cv.iptc.org/newscodes/mediatopic/03000000"
    assert story["bodies"][0]["value"].endswith("Algarve\nIt was a terrible fright.")


def test_ebuttd_colours_speakers_and_marks_a_foreign_quote():
    root = etree.fromstring(written("ebuttd", bulletin()).encode())
    (quote,) = root.xpath("//*[@begin][@xml:lang='en']")
    assert (quote.get("begin"), quote.get("end"), quote[0].text) == (
        "00:00:08.500",
        "00:00:12.000",
        "It was a terrible fright.",
    )
    assert quote[0].get("style") != quote.getnext()[0].get("style") == quote.getprevious()[0].get("style")


def test_the_report_shows_text_as_text_and_loads_nothing():
    page = lxml.html.fromstring(written("html", bulletin(NASTY.replace("\x01", "")), NASTY))
    assert not page.xpath("//script | //link | //*[@src] | //a[not(starts-with(@href, '#'))]")
    assert page.xpath("//article//h2")[0].text.startswith("<script>alert(1)</script>")
    assert page.xpath("//nav/a/@style") == ["left:10.000%;width:50.000%", "left:65.000%;width:30.000%"]


@given(timelines())
def test_the_report_holds_every_word_once(timeline):
    page = lxml.html.fromstring(written("html", timeline))
    assert " ".join(page.xpath("//details/div/p//text()")).split() == [word.text for word in timeline.words]


def test_a_passage_has_the_words_of_a_long_turn_that_a_short_one_interrupts():
    turns = [turn(0, 9000, "aa bb cc"), turn(1000, 2000, "dd"), turn(9000, 9500, "ee")]
    said = passages(turns, [(0, 3000), (3000, 9000), (9000, 9900)])
    assert [[turn.text for turn in passage] for passage in said] == [["aa", "dd"], ["bb cc"], ["ee"]]
