"""What only a browser shows: the Enter key, the menu on a phone, and a page that goes stale."""

from playwright.sync_api import expect

from appliance.service.accounts import links
from tests.service.builders import QUAKE, STRIKE, air, bulletin, person
from tests.service.test_browser import SIZES, WAIT, aside, chromium, served  # noqa: F401


def test_enter_saves_and_a_stale_page_says_so(served, chromium):  # noqa: F811
    address, paths = served[0], []
    aside(
        lambda: paths.extend([links.to_sign_in(person("operator")), air(bulletin(QUAKE, STRIKE))[0].get_absolute_url()])
    )
    page = chromium.new_page(viewport=SIZES["phone"], locale="en-GB")
    page.set_default_timeout(WAIT)
    page.goto(address + paths[0])
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url(address + "/")

    page.goto(f"{address}/editing{paths[1]}")
    page.get_by_label("Words 1").fill(QUAKE.replace("Terceira", "Graciosa"))
    page.get_by_label("Title").fill("Terra treme")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Terra treme")).to_be_visible()
    assert "Graciosa" in page.get_by_label("Words 1").input_value()
    expect(page.get_by_role("link", name="Accounts")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.clock.install()
    page.goto(f"{address}/channels/")
    page.get_by_role("link", name="Channel settings").focus()
    page.route("**/channels/", lambda route: route.abort())
    page.clock.fast_forward(60_000)
    expect(page.get_by_text("This page is out of date")).to_be_visible()
    page.unroute("**/channels/")
    page.clock.fast_forward(10_000)
    expect(page.get_by_text("This page is out of date")).to_be_hidden()
    expect(page.get_by_role("link", name="Channel settings")).to_be_focused()
