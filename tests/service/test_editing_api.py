"""Corrections through the API. Each is sent twice, and the second changes nothing."""

import pytest

from appliance.service.accounts.models import Token
from appliance.service.archive.models import Correction
from tests.service.builders import QUAKE, T0, air, client, person
from tests.service.test_edit_page import FOOTBALL, names
from tests.service.test_editing import BULLETIN, EDGES, edges, said, stories

STORY = f"stories/rtp1/{T0 + 2000}"


@pytest.fixture
def ask():
    air(BULLETIN)
    api = client(headers={"Authorization": f"Bearer {Token.issue(person('editor'))}"})

    def ask(method, path, status=200, **body):
        def send():
            answer = getattr(api, method)(f"/api/v1/{path}", body, content_type="application/json")
            assert answer.status_code == status, answer.text
            return answer.json()

        first, log = send(), list(Correction.objects.values())
        send()
        assert list(Correction.objects.values()) == log
        return first

    return ask


def test_details_and_marks(ask):
    title = stories()[0].title
    answer = ask("patch", STORY, title="Terra treme", topics=[FOOTBALL], people=["Sá, Ana"], was={"title": title})
    assert answer["story"]["title"] == "Terra treme" and answer["story"]["summary"] == QUAKE
    assert answer["story"]["entities"] == [{"text": "Sá, Ana", "type": "person"}]
    assert "Terra treme" in ask("patch", STORY, 409, title="Outro", pinned=True, was={"title": title})["detail"]
    ask("patch", STORY, pinned=True, withdrawn=True)
    assert stories()[0].pinned and stories()[0].withdrawn
    ask("patch", STORY, withdrawn=False)
    assert stories()[0].pinned and not stories()[0].withdrawn
    for bad in ({"title": ""}, {"topics": ["none"]}, {"titel": "x"}):
        ask("patch", STORY, 422, **bad)


def test_words_and_their_undoing(ask):
    (turn,) = ask("get", STORY)["turns"]
    span = {"since": turn["since"], "until": turn["until"], "was": turn["text"]}
    (id,) = ask("put", f"{STORY}/words", text=QUAKE.replace("cinco", "seis"), **span)["corrections"]
    ask("put", f"{STORY}/words", 409, text=QUAKE.replace("cinco", "sete"), **span)
    (logged,) = ask("get", "corrections")["results"]
    assert (logged["id"], logged["before"], logged["change"]) == (id, "cinco", {"text": "seis"})
    ask("post", f"corrections/{id}/undo")
    assert said(stories()[0]) == QUAKE


def test_a_voice_and_a_turn(ask):
    voice = f"{STORY}/speakers/{ask('get', STORY)['speakers'][0]['id']}"
    assert len(ask("get", voice)["stories"]) == 3
    ask("put", f"{STORY}/turn", since=T0, until=EDGES[1], name="Rui Paz", was="")
    ask("put", f"{STORY}/turn", 409, since=T0, until=EDGES[1], name="Outro", was="")
    assert ask("get", voice)["seconds"] == (EDGES[3] - EDGES[1]) / 1000
    ask("put", voice, name="Ana Sá")
    assert names() == [["Rui Paz"], ["Ana Sá"], ["Ana Sá"]]
    (turn,) = ask("get", "speaking-time/turns", of="Rui Paz")["results"]
    assert (turn["since"], turn["until"], turn["confirmed"]) == (T0, EDGES[1], True)


@pytest.mark.parametrize("cut", [T0 + 1600, T0 + 5200])
def test_boundaries(ask, cut):
    ask("post", f"{STORY}/split", at=cut)
    assert edges()[:2] == [(T0, cut), (cut, EDGES[1])]
    ask("post", f"stories/rtp1/{T0}/merge", 409, other=EDGES[2])
    ask("post", f"stories/rtp1/{T0}/merge", other=cut)
    ask("patch", f"stories/rtp1/{EDGES[1]}", withdrawn=True)
    ask("patch", f"{STORY}/edges", 409, until=EDGES[1] + 800)
    ask("patch", f"{STORY}/edges", since=T0 + 400, until=EDGES[1] + 800, publish_withdrawn=True)
    assert edges()[0] == (T0 + 400, EDGES[1] + 800) and len(edges()) == 3
    ask("post", f"{STORY}/split", 422, at=EDGES[3] - 400)
