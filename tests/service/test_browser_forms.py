"""What only a browser shows: editing beside the player, typing that is kept, phones, downloads and stale pages."""

import pytest
from playwright.sync_api import expect

from appliance.service import clock
from appliance.service.archive.models import Correction, Hold, Sound
from appliance.service.profiles.models import Profile
from appliance.service.publishing import storage
from appliance.stories.vectors import embed
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, bulletin, client, collected, person, profile, story
from tests.service.desk import heard, page_of, serving, tape
from tests.service.test_browser import SIZES, aside
from tests.service.test_edit_page import DETAILS, box
from tests.service.test_editing import said, stories

EDIT_DETAILS = "Edit the title, summary, topics and names"
CRAMPED = """[
    ...[...document.querySelectorAll(".panel")].filter((one) => one.scrollWidth > one.clientWidth),
    ...[...document.querySelectorAll("[type=datetime-local], .listed td:has([lang])")]
        .filter((one) => one.offsetWidth < 200),
].map((one) => one.outerHTML.slice(0, 80))"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_editor_corrects_splits_merges_and_undoes_in_the_transcript(site):
    tape(0, 4, 8, 12)
    first, _ = air(bulletin(QUAKE, STRIKE))
    editor = client("editor")
    with serving(site) as address, page_of(editor, address) as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(first.get_absolute_url())
        text, words, answer = (
            page.locator("#transcript .turn > p"),
            page.locator("[name=text]"),
            page.locator("#answer"),
        )
        player, transcript = (page.locator(part).bounding_box() for part in ("#player", "#transcript"))
        assert player["x"] + player["width"] < transcript["x"]
        page.evaluate("player.isTheSame = true")

        text.get_by_text("cinco").dblclick()
        page.keyboard.type("seis")
        page.keyboard.press("Control+Enter")
        page.wait_for_function("() => player.played.length")
        page.evaluate("player.pause()")
        page.keyboard.press("Enter")
        expect(text).to_have_text(QUAKE.replace("cinco", "seis"))
        expect(page.locator(".words summary")).to_be_focused()
        page.wait_for_function("() => [...player.textTracks[0].cues].some((cue) => cue.text.includes('seis'))")
        page.locator("#undo button").click()
        expect(text).to_have_text(QUAKE)

        page.locator("#transcript summary", has_text="Speaker").press("Enter")
        expect(page.locator(".reach")).to_contain_text("Os professores")
        page.locator("[name=name]").fill("Ana Sá")
        press(page, "Name the whole voice")
        expect(page.locator("#transcript strong")).to_have_text("Ana Sá")
        assert page.evaluate("player.isTheSame")

        text.get_by_text("Várias").dblclick()
        page.get_by_role("button", name="Start a new story at").click()
        expect(text).to_have_text(QUAKE.partition(" Várias")[0])
        expect(answer).to_have_text("Saved.")
        page.wait_for_load_state()
        page.get_by_role("button", name="Merge with the next").dblclick()
        expect(text).to_have_text(QUAKE)
        expect(words).to_be_hidden()
        assert faults == []
    assert [said(one) for one in stories()] == [QUAKE, STRIKE]


def test_typing_outlasts_another_save_a_conflict_an_outage_a_reload_and_a_visit_elsewhere(site):
    first, second = air(bulletin(QUAKE, STRIKE))
    typed, editor = QUAKE.replace("Terceira", "Graciosa"), client("editor")
    with serving(site) as address, page_of(editor, address) as page:
        page.set_viewport_size(SIZES["phone"])
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(first.get_absolute_url())
        words, title = page.locator("[name=text]"), page.get_by_label("Title", exact=True)
        page.locator(".words summary").click()
        words.fill(typed)
        page.get_by_text(EDIT_DETAILS).click()
        title.fill("Terra treme")
        page.get_by_label("Topics", exact=True).fill("football")
        page.locator(".offered [data-label='football']").click()
        page.reload()
        aside(lambda: box(DETAILS).press("Save", title="Deles", summary="Sem vítimas."))
        title.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("to “Deles”")
        expect(page.get_by_role("alert")).to_be_in_viewport()
        title.press("Enter")
        expect(page.get_by_role("heading", name="Terra treme")).to_be_visible()
        expect(page.locator(".scores")).to_contain_text("Football")
        expect(page.locator("#transcript").get_by_text("Not saved yet").last).to_be_visible()
        expect(words).to_have_value(typed)
        assert fits(page)

        page.route("**/editing/**", lambda route: route.abort())
        words.press("Enter")
        expect(page.locator("#answer")).to_contain_text("That was not saved")
        page.unroute("**/editing/**")
        page.goto(second.get_absolute_url())
        page.locator("#strays [name=text]").press("Enter")
        expect(page.locator("#answer")).to_have_text("Saved.")
        expect(page.locator("#strays")).to_be_hidden()

        page.locator(".words summary").click()
        words.fill("Engano")
        press(page, "Cancel")
        expect(words).to_have_value(STRIKE)
    assert (said(stories()[0]), stories()[0].summary, said(stories()[1])) == (typed, "Sem vítimas.", STRIKE)


@pytest.mark.parametrize("size", SIZES)
def test_a_figure_of_speaking_time_opens_its_turns_to_confirm_and_move(site, size):
    for number, text in enumerate((QUAKE, STRIKE, MATCH)):
        air(story(text, T0 + 60_000 * number, name="Ana Sá"))
    editor = client("editor")
    with serving(site) as address, page_of(editor, address) as page:
        page.set_viewport_size(SIZES[size])
        page.goto("/archive/speaking-time/")
        assert fits(page)
        page.get_by_role("row", name="Ana Sá").get_by_role("link").last.click()
        page.wait_for_url("**unconfirmed*")
        turns = page.locator(".spoken")
        turns.first.get_by_role("button", name="Confirm").click()
        expect(turns).to_have_count(2)
        turns.first.get_by_text("Somebody else").click()
        expect(turns.first.locator(".reach")).to_contain_text("Stories: 2.")
        assert fits(page)
        turns.first.locator("[name=name]").fill("Rui Paz")
        page.keyboard.press("Enter")
        expect(turns).to_have_count(1)
        page.locator(".byline").get_by_role("link", name="Speaking time").click()
        expect(page.get_by_role("row", name="Rui Paz")).to_contain_text("0:07")
    assert [one.change["name"] for one in Correction.objects.order_by("id")] == ["Ana Sá", "Rui Paz"]


def test_on_a_phone_the_menu_and_pause_are_in_view_and_a_stale_page_says_so(site):
    site(channels={"rtp1": {"source": "http://127.0.0.1:9/a/rather/long/address/of/a/stream/index.m3u8"}})
    operator = client(profile(person("operator"), "Palavra" * 14, text="sismo").user)
    with serving(site) as address, page_of(operator, address) as page:
        page.set_viewport_size(SIZES["phone"])
        for path in ("/", "/profiles/"):
            page.goto(path)
            expect(page.get_by_text("Palavra" * 14).first).to_be_visible()
            assert fits(page)
        page.goto("/channels/settings/")
        expect(page.get_by_role("link", name="Accounts")).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("button", name="Pause recording")).to_be_in_viewport(ratio=1)

        page.clock.install()
        page.goto("/channels/")
        page.get_by_role("link", name="Channel settings").focus()
        page.route("**/channels/", lambda route: route.abort())
        page.clock.fast_forward(60_000)
        expect(page.get_by_text("This page is out of date")).to_be_visible()
        page.unroute("**/channels/")
        page.clock.fast_forward(10_000)
        expect(page.get_by_text("This page is out of date")).to_be_hidden()
        expect(page.get_by_role("link", name="Channel settings")).to_be_focused()


def test_on_a_phone_a_profile_s_error_is_in_view_enter_saves_and_unfollowing_asks(site):
    (row,) = air(story(QUAKE, vector=embed([QUAKE])[0]))
    reader, questions = client("subscriber"), []
    with serving(site) as address, page_of(reader, address) as page:
        page.set_viewport_size(SIZES["phone"])
        page.goto("/profiles/new/")
        page.get_by_label("Name of the profile").fill("Sismos")
        page.get_by_label("Words or phrases").fill("sismo")
        press(page, "Preview")
        page.wait_for_url("**#preview")
        page.get_by_label("Words or phrases").fill("")
        press(page, "Save")
        expect(page.get_by_text("Say what to look for")).to_be_in_viewport()
        page.get_by_label("Words or phrases").fill("sismo")
        page.keyboard.press("Enter")
        expect(page.get_by_text("The profile is saved.")).to_be_visible()

        page.goto(f"/events/{row.event}/")
        with page.expect_navigation():
            press(page, "Follow")
        page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
        press(page, "Stop following")
    assert len(questions) == 1 and Profile.objects.count() == 2


def test_the_desk_s_pages_fit_in_portuguese_and_a_day_is_played_by_keyboard(site):
    tape(0, 4)
    (row,) = air(story(QUAKE, name="Conceição Albuquerque"))
    operator = person("operator", language="pt")
    report, _ = collected(operator, row)
    day = f"/archive/rtp1/{clock.local(T0).date()}/"
    paths = ["/search/mentions/?q=sismo", "/search/?q=sismo&view=list", "/search/coverage/?q=sismo&q=ilha"]
    paths += ["/clips/", "/archive/compliance/", "/archive/speaking-time/", report.get_absolute_url(), day]
    browser = client(operator)
    with serving(site) as address, page_of(browser, address) as page:
        page.goto("/archive/")
        assert page.locator(".me").bounding_box()["y"] == page.locator(".brand").bounding_box()["y"]
        page.set_viewport_size(SIZES["phone"])
        for path in paths:
            page.goto(path)
            assert fits(page) and page.evaluate(CRAMPED) == [], path
        page.get_by_label("Dia e hora").press("Enter")
        page.wait_for_url(f"**/watch/rtp1/{T0}/")


def test_a_programme_is_downloaded_between_its_jingles_and_put_on_hold(site):
    programme = storage.programme(tape(0, 4), "Jornal", T0, T0 + 8000)
    for start, jingle in ((1000, "opening"), (5000, "closing")):
        span = {"start": T0 + start, "end": T0 + start + 1000}
        Sound.objects.create(channel=programme.channel, kind="jingle", jingle=jingle, **span)
    storage.trim_programme(programme.channel, T0, T0 + 8000)
    url, editor = programme.get_absolute_url(), client("editor")
    with serving(site) as address, page_of(editor, address) as page:
        page.goto(url)
        page.get_by_role("link", name="Download").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="MP4").click()
        assert heard(download.value.path().read_bytes()) == [1, 2, 3, 4, 5]
        page.locator("[name=reason]").fill("Queixa 12")
        press(page, "Put on hold")
        expect(page.get_by_role("button", name="Release")).to_be_visible()
    assert Hold.objects.values_list("start", "end").get() == (T0 + 1000, T0 + 6000)
