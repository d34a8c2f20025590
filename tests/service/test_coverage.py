"""Searches side by side."""

import csv
import io
import random
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from appliance.service import clock
from appliance.service.accounts.models import Token
from appliance.service.clock import DAY, HOUR, MINUTE
from appliance.service.search import coverage
from tests.service.builders import QUAKE, STRIKE, T0, air, client, person, story
from tests.service.desk import page_of, serving, withdraw

TWICE = "A greve dos médicos junta-se à greve dos enfermeiros."


def caller(**fields):
    return client(headers={"Authorization": f"Bearer {Token.issue(person(**fields))}"})


def newsday():
    air(story(STRIKE))
    air(story(TWICE, T0 - DAY), "sic")
    air(story(QUAKE, T0 + HOUR), "sic")


def test_searches_are_compared_and_a_figure_opens_what_it_counts(site):
    newsday()
    with serving(site) as address, page_of(client("subscriber"), address) as page:
        page.goto("/search/?q=greve")
        page.get_by_role("link", name="Coverage").click()
        page.get_by_label("Search 2").fill("sismo")
        page.keyboard.press("Enter")
        expect(page.locator("#totals tbody tr")).to_have_text(
            ["greve3 75%\n2 67%\n0:10 60%", "sismo1 25%\n1 33%\n0:07 40%"]
        )
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        assert "greve,total,,,3,2,10.4,0.75,0.6667,0.6047" in download.value.path().read_text()
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator("#channels").get_by_role("link", name="2", exact=True).click()
        expect(page.locator(".found strong")).to_have_text("2 mentions")
        expect(page.locator("tbody strong")).to_have_text(["sic", "sic"])


@pytest.mark.parametrize("zone", ["Europe/Lisbon", "Asia/Tokyo"])
def test_every_figure_is_that_of_the_search_and_the_mentions_that_it_opens(zone):
    chance = random.Random(zone)
    for number in range(14):
        text = " ".join(chance.choices(["greve", "greves", "sismo", "ilha", "Terceira", "hoje"], k=6))
        start = T0 - number * 5 * HOUR + chance.randrange(HOUR)
        last = air(story(text, start, doubtful=chance.choice([(), ("sismo",)])), chance.choice(["rtp1", "sic", "tvi"]))
        if number == 3:
            withdraw(last[0])
    api = caller(zone=zone)
    times = {"since": clock.local(T0 - 51 * HOUR).isoformat(), "until": clock.local(T0 - 4 * HOUR - MINUTE).isoformat()}
    for filters in ({}, {**times, "only_sure": True}):
        asked = {"q": ["greve", "sismo -hoje", "ilha NEAR/1 Terceira"], **filters}
        results = api.get("/api/v1/coverage", asked).json()["results"]
        assert sum(one["shares"]["mentions"] for one in results) == pytest.approx(1)
        for one in results:
            for measure in coverage.MEASURES:
                sums = [sum(part[measure] for part in one[by]) for by in ("days", "channels")]
                assert sums == pytest.approx([one[measure]] * 2)
            for part in (one, *one["channels"], *one["days"][-5:]):
                found = api.get(f"/api/v1/search?{part['search']}").json()
                assert part["stories"] == found["total"]
                assert part["airtime"] == pytest.approx(sum(row["duration"] for row in found["results"]))
                assert part["mentions"] == api.get(f"/api/v1/mentions?{part['search']}").json()["total"]


def test_a_long_period_is_shown_by_month_and_a_month_opens_its_days():
    air(story(STRIKE))
    air(story(TWICE, T0 - 200 * DAY))
    reader = client("subscriber")
    page = reader.get("/search/coverage/", {"q": ["greve", "sismo"]})
    assert [cells[0]["value"] for _, cells in page.context["periods"]] == [1, 2]
    first, last = page.context["periods"][1][0].period
    assert (last + timedelta(1)).day == 1 and f"?q=greve&amp;q=sismo&amp;since={first}&amp;until={last}" in page.text


def test_past_the_limit_mentions_are_left_out_and_the_page_says_so(monkeypatch):
    newsday()
    monkeypatch.setattr(coverage, "MOST_READ", 1)
    (found,) = caller().get("/api/v1/coverage?q=greve").json()["results"]
    assert (found["mentions"], found["stories"]) == (None, 2)
    assert "Choose a shorter period" in client("subscriber").get("/search/coverage/?q=greve&show=mentions").text
    rows = csv.DictReader(io.StringIO(caller().get("/api/v1/coverage.csv?q=greve").text))
    assert {row["mentions"] for row in rows} == {""}


@pytest.mark.parametrize(
    ("asked", "why"),
    [
        ({"q": list("abcdef")}, "Up to five searches"),
        ({"q": ["greve", "a*"]}, "letters"),
        ({"q": "greve", "since": "2026-02-02", "until": "2026-01-01"}, "before the first"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(asked, why):
    answers = [client("subscriber").get("/search/coverage/", asked), caller().get("/api/v1/coverage", asked)]
    assert [(answer.status_code, why in answer.text) for answer in answers] == [(400, True), (422, True)]
