"""A subscriber's whole journey in Chromium, with the real pipeline, web server and SMTP server."""

import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from playwright.sync_api import expect, sync_playwright

import examples
from appliance.service.server import Server
from tests import material
from tests.service import servers
from tests.service.builders import ingested

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 375, "height": 740}}
# A headless browser has no voice of its own.
DEVICE_VOICE = """
    window.spoken = [];
    window.SpeechSynthesisUtterance = function (text) { this.text = text; };
    speechSynthesis.getVoices = () => [{ lang: "pt-PT", localService: true }];
    speechSynthesis.speak = (utterance) => spoken.push(utterance.text);
"""
# The button is pressed only while it records, which a slow test could miss.
NOTE_PRESSING = """button => new MutationObserver(() => {
    if (button.ariaPressed === "true") sessionStorage.pressed = true;
}).observe(button, { attributes: true })"""
WAIT = servers.PATIENCE_S * 1000


@pytest.fixture
def served(site):
    with servers.smtp() as (mail, inbox):
        web = {"listen": f"127.0.0.1:{servers.free_port()}", "language": "en"}
        address = site(web=web, mail=mail, access={"domains": ["example.org"]}).web.address
        server = Server()
        thread = threading.Thread(target=server.run)
        thread.start()
        yield address, inbox
        server.heartbeats.stopping.set()
        thread.join()


@pytest.fixture
def chromium(tmp_path):
    """Its microphone says one English sentence."""
    speech = material.save(tmp_path / "microphone.wav", material.sentences("ljspeech")[0].samples)
    microphone = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={speech}%noloop",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET + microphone)
        expect.set_options(timeout=WAIT)
        yield browser
        browser.close()


def link_in(message, part):
    return re.search(rf"http\S+{part}\S+", message.get_body(("plain",)).get_content())[0]


def aside(work):
    """Playwright runs an event loop in this thread, where Django will not touch the database."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()
        pool.submit(lambda: connection.close()).result()


@pytest.mark.parametrize("size", SIZES)
def test_from_signing_up_to_a_clip_that_plays(processed, served, chromium, size):
    address, inbox = served
    faults = []

    def visitor():
        context = chromium.new_context(viewport=SIZES[size], locale="en-GB", timezone_id="Asia/Tokyo")
        context.set_default_timeout(WAIT)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: message.type == "error" and faults.append(message.text))
        return context.new_page()

    def fits(page):
        return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page = visitor()
    page.goto(address)
    page.get_by_role("link", name="Create an account").click()
    page.get_by_label("Email address").fill("ana@example.org")
    page.wait_for_load_state()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Check your mail")).to_be_visible()
    page.goto(link_in(inbox.get(timeout=servers.PATIENCE_S), "/password/"))
    for field in page.locator("[type=password]").all():
        field.fill("seven blue herons")
    page.keyboard.press("Enter")

    page.get_by_role("link", name="New profile").click()
    page.wait_for_load_state()
    page.get_by_label("Name of the profile").fill("Quakes")
    page.get_by_label("Topics", exact=True).fill("natural disasters")
    page.locator(".offered [data-label='natural disaster']").click()
    page.get_by_label("Words or phrases").fill("sismo")
    page.get_by_label("Of topics, names, places and words").select_option("any")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The profile is saved.")).to_be_visible()
    assert page.locator(".chosen :checked").count() == 1 and fits(page)

    aside(lambda: ingested(examples.BULLETIN, processed, aired=None, alert=True))
    alert = inbox.get(timeout=servers.PATIENCE_S)
    assert "JST" in alert.get_body(("plain",)).get_content()

    reader = visitor()  # from the mail, with no session
    reader.goto(link_in(alert, "/stories/"))
    video = reader.locator("video")

    expect(reader.locator("#transcript .now")).to_be_visible()
    expect(reader.locator("#transcript [data-at]").first).not_to_have_class("now")
    state = video.evaluate("v => ({width: v.videoWidth, cues: v.textTracks[0].cues.length})")
    fetched = reader.evaluate("performance.getEntriesByType('resource').map(entry => entry.name).join()")
    assert state["width"] and state["cues"] and ("small.mp4" in fetched) == (size == "phone")
    assert "sismo" in reader.locator("#transcript mark").first.inner_text().lower()
    word = reader.locator("#transcript [data-at]").nth(-8)
    word.click()
    assert video.evaluate("v => v.currentTime") > 10
    assert fits(reader)

    if size == "desktop":
        page.goto(reader.url)
        page.get_by_role("link", name="bulletin").click()
        page.locator(".running [data-seek]").first.click()
        expect(page.locator(".running li").first).to_have_class("now")
        page.locator("video").evaluate("v => { v.playbackRate = v.defaultPlaybackRate = 8; }")
        expect(page.locator(".running li + li.now")).to_be_visible()  # it has gone on to the next clips
    else:
        page.add_init_script(DEVICE_VOICE)
        page.goto(f"{address}/search/?q=sismo")
        page.get_by_role("button", name="Read out").click()
        assert "sismo" in page.evaluate("spoken.join()").lower()
        page.goto(f"{address}/search/")
        speak = page.get_by_role("button", name="Speak the query")
        speak.evaluate(NOTE_PRESSING)
        speak.click()
        page.wait_for_url("**/search/?q=*")  # the recording ends by itself
        assert page.evaluate("sessionStorage.pressed")
        assert "welcome to the news" in page.locator("[name=q]").input_value().lower()
    assert faults == []
