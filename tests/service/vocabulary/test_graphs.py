import os

import pytest

from appliance import wire
from appliance.capture import xmltv
from appliance.capture.guide import ChannelGuide
from appliance.config.channels import Channel
from appliance.formats.flaws import Flaws
from appliance.service import clock
from appliance.service.accounts.models import Token
from appliance.service.archive.models import Correction, KnownVoice
from appliance.service.channels import jobs
from appliance.service.publishing import storage
from appliance.service.setup import host
from appliance.service.vocabulary import graphs, names, texts
from appliance.speech.vocabulary import graph
from tests.service.builders import MATCH, QUAKE, STRIKE, client, person, profile

NOW = clock.now()
ENGLISH = "The government has announced that all the schools in the north will stay closed until the end of the week."
GUIDE = b"""<tv><programme channel="a" start="202701022000" stop="202701022100"><title>Grande Entrevista</title>
<credits><actor>Rui Figurante</actor><guest>Ana Quaresma</guest></credits></programme></tv>"""


def refreshed(**channels):
    settings = {name: Channel(source="udp://x:1", **values) for name, values in channels.items()}
    problems = graphs.refresh(settings, {}, NOW)
    return [jobs.job(storage.channel(name)).vocabulary for name in channels], problems


def test_only_the_sites_own_people_are_trusted():
    KnownVoice.objects.create(name="Clara de Sousa", voiceprint=b"")
    correction = {"text": "em Vila Viçosa, com a desinflação"}
    Correction.objects.create(channel=storage.channel("a"), start=0, end=1, kind="words", change=correction)
    profile(names=["Xi Jinping"], places=["Ovar"], text="greve, Chandrayaan-3, Yutu OR Luna")
    assert {
        entry.text: entry.trusted for entry in names.known(xmltv.XmltvDocument(GUIDE).listings("a", None, Flaws()))
    } == {
        **dict.fromkeys(["Clara de Sousa", "Vila Viçosa", "desinflação", "Ana Quaresma"], True),
        **dict.fromkeys(["Xi Jinping", "Ovar", "Chandrayaan"], False),
    }


def test_channels_share_a_graph_which_is_swapped_when_a_source_changes(tmp_path):
    assert refreshed(a={}) == ([None], {})
    (listed := tmp_path / "names.txt").write_text("Zelensky = zelenski\n")
    (a, b, c), _ = refreshed(a={"vocabulary": listed}, b={"vocabulary": listed}, c={})
    assert (a, c) == (b, None)
    assert wire.unpack(a.read_bytes(), graph.Compiled).spellings["zelenski"] == "Zelensky"

    KnownVoice.objects.create(name="Clara de Sousa", voiceprint=b"")
    (newer, bare), problems = refreshed(a={"vocabulary": listed}, b={"vocabulary": tmp_path / "absent.txt"})
    assert len({a, newer, bare}) == 3
    assert list(problems) == ["b"]
    assert a.exists()
    os.utime(a, (0, 0)), os.utime(newer, (0, 0))
    refreshed()
    assert (a.exists(), newer.exists()) == (False, True)


def test_the_lines_that_a_list_cannot_use_are_its_channel_s_problem(tmp_path):
    (listed := tmp_path / "names.txt").write_text("Ovar\nFaro;Aveiro\n")
    for _ in range(2):
        (path,), problems = refreshed(a={"vocabulary": listed})
        assert "names.txt: line 2: 'Faro;Aveiro' is left out" in problems["a"]
    assert wire.unpack(path.read_bytes(), graph.Compiled).prompt == ("Ovar",)


def test_recent_texts_of_the_block_on_air_weigh_most():
    ages = {texts.add(QUAKE): 3, texts.add(MATCH, "desporto"): 0, texts.add(STRIKE, "Telejornal"): 0}
    ages |= {texts.add(ENGLISH): 0, (expired := texts.add(MATCH)): 31}
    for path, days in ages.items():
        os.utime(path, (NOW / 1000 - days * 86_400,) * 2)
    weights = {texts.read(path): weight for path, _, weight in texts.weighed(["pt"], ["Liga", "Desporto"], NOW)}
    assert weights == {QUAKE: 0.5, MATCH: 1, STRIKE: 0.25}
    texts.forget(NOW - 30 * 86_400_000)
    assert [path for path in ages if not path.exists()] == [expired]
    assert texts.weighed(["ja"], [], NOW) == []


def test_the_programme_on_air_chooses_the_graph():
    texts.add(MATCH, "desporto"), texts.add(QUAKE)
    channels = dict.fromkeys("ab", Channel(source="udp://x:1"))
    graphs.refresh(channels, {"a": ChannelGuide([xmltv.Listing(NOW - 1, NOW + 1, ("Liga",), ("Desporto",))])}, NOW)
    assert jobs.graph_link("a").resolve(strict=True) != jobs.graph_link("b").resolve(strict=True)


@pytest.mark.parametrize(
    ("role", "body", "status"),
    [
        ("editor", {"text": QUAKE, "block": "Jornal da Tarde"}, 204),
        ("subscriber", {"text": QUAKE}, 403),
        ("editor", {"text": QUAKE, "block": "../clips"}, 422),
        ("editor", {"text": "a" * 300_000}, 422),
    ],
)
def test_an_editor_posts_a_text(role, body, status):
    api = client(headers={"Authorization": f"Bearer {Token.issue(person(role))}"})
    assert api.post("/api/v1/texts", body, content_type="application/json").status_code == status
    stored = [(path.parent.name, path.read_text()) for path in host().data.rglob("*.txt")]
    assert stored == ([("Jornal da Tarde", QUAKE)] if status == 204 else [])
