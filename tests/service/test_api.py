"""The API, as a subscriber's own program uses it."""

import pytest
from openapi_spec_validator import validate

from appliance.service import clock
from appliance.service.accounts.models import Token, User
from appliance.service.publishing import storage
from appliance.stories.vectors import embed
from tests.service.builders import QUAKE, STRIKE, T0, air, bulletin, client, person, profile, story


@pytest.fixture
def api():
    browser = client(headers={"Authorization": f"Bearer {Token.issue(person())}"}, enforce_csrf_checks=True)

    def call(path, method="get", body=None, status=200):
        url = path if path.startswith("http") else f"/api/v1/{path}"
        response = (
            getattr(browser, method)(url, body, content_type="application/json")
            if body
            else getattr(browser, method)(url)
        )
        assert response.status_code == status, response.content
        return (
            response.json()
            if response.get("Content-Type", "").startswith("application/json") and response.content
            else response
        )

    return call


def test_from_a_profile_to_its_alert_and_story(api):
    made = api("profiles", "post", {"name": "Quakes", "text": "sismo"}, 201)
    air(story(QUAKE, topics=["medtop:03000000"], entities=[("Açores", "place")]))
    (alert,) = api("alerts")["results"]
    assert alert["profiles"] == [{"id": made["id"], "name": "Quakes"}]
    (found,) = api("search?q=sismos")["results"]
    assert found == api("matches")["results"][0]
    assert (found["channel"], found["hits"][0]["at"], found["entities"]) == (
        "rtp1",
        0.4,
        [{"text": "Açores", "type": "place"}],
    )
    whole = api(f"stories/{found['id']}")
    word = {"text": "sismo", "start": 0.4, "end": 0.8, "confidence": 0.98, "instant": T0 + 400}
    assert whole["turns"][0]["words"][1] == word
    assert "voiceprint" not in str(whole)
    assert "sismo" in api(found["captions"]).text and "sismo" in api(whole["downloads"]["srt"]).text


def test_profiles_are_checked_changed_and_one_s_own(api):
    air(story(STRIKE))
    assert api("profiles/preview", "post", {"name": "x", "text": "greve"})["total"] == 1
    for wrong in (
        {"name": "Empty"},
        {"text": "x"},
        {"name": "x", "txet": "y"},
        {"name": "x", "topics": ["none"]},
        {"name": "\0", "text": "x"},
    ):
        assert api("profiles", "post", wrong, 422)["detail"]
    id = api("profiles", "post", {"name": "x", "names": ["Ana Sá"], "text": "greve"}, 201)["id"]
    changed = api(f"profiles/{id}", "patch", {"paused": True})
    assert (changed["paused"], changed["names"], changed["text"]) == (True, ["Ana Sá"], "greve")
    api(f"profiles/{profile(text='other').pk}", "delete", status=404)
    api(f"profiles/{id}", "delete", status=204)
    assert api("profiles")["results"] == []


def test_lists_are_paged(api):
    api("profiles", "post", {"name": "All", "text": "notícia"}, 201)
    air(bulletin(*(f"Notícia {n}" for n in range(25))))
    for path in ("search?q=notícia", "matches", "alerts"):
        first = api(path)
        second = api(first["next"])
        assert (len(first["results"]), len(second["results"]), second["next"]) == (20, 5, None)


def test_browsing_trends_topics_and_events(api):
    storage.programme(storage.channel("rtp1"), "Telejornal", T0, T0 + clock.MINUTE)
    air(story(QUAKE, vector=embed([QUAKE])[0]))
    day = api("channels")["results"][0]["latest"]
    (programme,) = api(f"channels/rtp1/programmes?day={day}")["results"]
    assert len(api(f"programmes/{programme['id']}/stories")["results"]) == 1
    assert api(f"trend?q=sismo&since={day}&until={day}")["results"] == [{"date": day, "mentions": 1, "airtime": 6.8}]
    assert api("search?q=earthquake&mode=meaning")["total"] == 1
    assert api("topics?q=earthquake")["results"][0]["label"] == "earthquake"
    (event,) = api(f"events?day={day}")["results"]
    assert api(f"events/{event['id']}/follow", "post", status=201)["event"] == event["id"]
    assert api(f"events/{event['id']}/stories")["results"] == api("matches")["results"]


def test_the_account(api):
    assert api("account", "patch", {"zone": "Europe/Lisbon", "wants_mail": False})["zone"] == "Europe/Lisbon"
    api("account", "patch", {"zone": "Mars"}, 422)
    api("account", "patch", {"role": "operator"})
    assert (User.objects.get().role, User.objects.get().wants_mail) == ("subscriber", False)
    api("account", "delete", status=204)
    api("account", status=401)


@pytest.mark.parametrize(
    "path", ["search?since=x", "search?cursor=" + "9" * 30, "search?channel=none", "stories/x/" + "9" * 30]
)
def test_bad_requests_say_why(api, path):
    assert api(path, status=422)["detail"]


def test_the_openapi_document_is_valid():
    document = client().get("/api/v1/openapi.json").json()
    validate(document)
    assert {"/api/v1/search", "/api/v1/profiles"} <= set(document["paths"])
