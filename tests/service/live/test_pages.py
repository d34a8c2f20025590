"""The live page and the operator's page. NEWSWATCH_SCREENSHOTS names a folder for pictures of them."""

import os

import pytest
from playwright.sync_api import expect

from appliance.capture.tape import Gap, Status, Tape
from appliance.config.channels import Channel
from appliance.service import clock
from appliance.service.archive.models import Correction
from appliance.service.channels import reports, versions
from appliance.service.channels.models import Airing, Version
from appliance.service.clock import HOUR
from appliance.service.live.models import Cursor
from appliance.service.publishing import storage
from appliance.service.setup import host
from tests.service.builders import MATCH, QUAKE, STRIKE, air, bulletin, client, person, words
from tests.service.test_browser import SIZES, aside, chromium, served  # noqa: F401


def say(part):
    air(part)
    Cursor.objects.update_or_create(
        channel=storage.channel("rtp1"), defaults={"start": 0, "heard": part.end, "settled": 0}
    )


@pytest.fixture
def on_air(served, monkeypatch):  # noqa: F811
    monkeypatch.setattr(reports, "STALE_MS", HOUR)  # however slow the browser is
    now, channel = clock.now(), storage.channel("rtp1", "Canal Um")
    say(bulletin(QUAKE, STRIKE, start=now - 30_000))
    lineup = {
        "rtp1": Channel(source="udp://239.0.0.1:1234", title="Canal Um"),
        "radio": Channel(source="http://a:b@x/1"),
    }
    versions._add(lineup, Version.Origin.PAGE, "ana@example.org")
    for name, status in {
        "rtp1": Status("recording", "", now + HOUR),
        "radio": Status("down", "the source ended", now + HOUR),
    }.items():
        Tape(host().data, name).note(Gap(now - HOUR, now - HOUR + 14_000, "the source sends nothing"))
        Tape(host().data, name).report(status)
    reports.write(host().data, reports.Capture(now, channels={"radio": ["bad entries skipped in the guide: 2"]}))
    reports.write(host().data, reports.Live(now, cores=2))
    outcomes = [("due", "", 0), ("done", "", 0), ("late", "overdue", 1_320_000), ("partial", "gaps", 14_000)]
    for hours, (state, reason, amount) in enumerate(outcomes):
        start = now + HOUR - 2 * hours * HOUR
        times = {"start": start, "end": start + HOUR, "opens": start, "closes": start + HOUR}
        Airing.objects.create(channel=channel, title="Jornal", state=state, reason=reason, amount=amount, **times)
    return served[0], client(person("operator", language="pt")).cookies["sessionid"].value


@pytest.mark.parametrize("size", SIZES)
def test_the_transcript_runs_on_by_itself_and_the_operator_sees_each_state(on_air, chromium, size):  # noqa: F811
    address, session = on_air
    context, faults = chromium.new_context(viewport=SIZES[size]), []
    context.add_cookies([{"name": "sessionid", "value": session, "url": address}])
    page = context.new_page()
    page.on("pageerror", faults.append)

    def look(name):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if folder := os.environ.get("NEWSWATCH_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{size}.png", full_page=True)

    page.goto(f"{address}/live/")
    look("live")
    page.get_by_text("Seguir a transcrição").click()
    aside(lambda: say(words(f"{MATCH} <b>Fim</b>", clock.now() - 10_000)))
    expect(page.locator(".transcript")).to_contain_text("da partida. <b>Fim</b>")
    look("transcript")
    page.goto(f"{address}/channels/")
    for text in ("A gravar", "Sem sinal", "a fonte terminou", "Começou depois da hora: 22 min", "Parcial"):
        expect(page.locator("main")).to_contain_text(text)
    look("channels")
    page.get_by_role("button", name="Reprocessar").first.click()
    expect(page.get_by_role("status")).to_have_text("Não há gravação deste período.")
    assert not faults


def test_a_withdrawn_story_leaves_the_live_page():
    part = bulletin(QUAKE, STRIKE, start=clock.now() - 30_000)
    Correction.objects.create(
        channel=storage.channel("rtp1"), kind="withdrawal", start=part.stories[0].start, end=part.stories[0].end
    )
    say(part)
    page = client("subscriber").get("/live/rtp1/").text
    assert "professores" in page
    assert "sismo" not in page
