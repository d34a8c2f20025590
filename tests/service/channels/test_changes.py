"""Channels changed from afar, on the pages and through the API."""

import json
import re

import pytest

from appliance.config.loader import parse
from appliance.errors import NewswatchError
from appliance.service import clock
from appliance.service.accounts.models import Token
from appliance.service.channels import versions
from appliance.service.channels.models import Version
from appliance.service.scheduler.planner import Planner
from appliance.service.setup import host
from tests.service.builders import client, person

SOURCE, GUIDE = "http://ana:s3cret@tv.example/1", "https://tv.example/guide.xml?key=s3cret"
TEXT = f"""channels:
  rtp1:
    source: {SOURCE}
    guide: {GUIDE}
  sic: {{source: "udp://239.0.0.1:1234"}}
"""


@pytest.fixture
def api():
    browser = client(headers={"Authorization": f"Bearer {Token.issue(person('operator', 'rui@example.org'))}"})

    def call(method, path="", **body):
        response = getattr(browser, method)(f"/api/v1/settings{path}", body, content_type="application/json")
        assert "s3cret" not in response.text
        return response

    call("put", text=TEXT, note="first")
    return call


def channels():
    return versions.in_force(host()).channels


def faults(response):
    assert response.status_code == 422
    return "\n".join(fault["msg"] for fault in response.json()["detail"])


def test_add_pause_remove_and_roll_back_are_each_a_version_with_its_author(api):
    first = api("get").json()["version"]
    api("patch", "/channels/tvi", source="udp://239.0.0.2:1234", service=1101)
    api("patch", "/channels/rtp1", paused=True)
    api("delete", "/channels/sic")
    assert {name: channel.paused for name, channel in channels().items()} == {"rtp1": True, "tvi": False}
    assert channels()["rtp1"].source == SOURCE
    api("post", f"/versions/{first}/restore")
    assert list(channels()) == ["rtp1", "sic"] and channels()["rtp1"].guide.source == GUIDE
    history = api("get", "/versions").json()["results"]
    assert [(made["author"], made["origin"]) for made in history] == [("rui@example.org", "api")] * 5
    assert (history[0]["note"], history[-1]["note"]) == (f"Back to version {first}", "first")
    assert api("delete", "/channels/none").status_code == 404


def test_what_is_shown_can_be_sent_back_and_changes_nothing(api):
    shown = api("get").json()
    assert "ana:***@" in shown["text"]
    assert api("put", text=shown["text"]).json()["version"] == shown["version"]


def test_a_hidden_password_is_not_carried_to_another_address(api):
    moved = api("get").json()["text"].replace("tv.example/1", "other.example/1")
    assert "line 3: channels.rtp1.source: the address has changed" in faults(api("put", text=moved))


def test_a_new_password_is_a_change_that_shows_neither(api):
    lines = api("post", "/check", text=TEXT.replace("ana:s3cret", "ana:s3cret2")).json()["lines"]
    assert [line for line in lines if line[0] in "+-"] == [f"{s}    source: http://ana:***@tv.example/1" for s in "-+"]
    assert Version.objects.count() == 1


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (TEXT + "  tvi: {sorce: x}\n", "line 6: channels.tvi.sorce: unknown setting; did you mean source?"),
        (TEXT + "\ttvi: x\n", "line 6: not valid YAML"),
        ("", "channels: this is required"),
        ("channels:\n", "channels: this is required"),
        ("- a\n", "expected settings"),
        (TEXT + "commands: {x: [sh]}\n", "line 6: commands: only the host's own file"),
        (TEXT + "folders: [/]\n", "line 6: folders: only the host's own file"),
        ("channels:\n  a: {source: 'command:sh'}", "line 2: channels.a.source: the host's settings file has no such"),
        ("channels:\n  a: {source: 'file:///a.ts'}", "line 2: channels.a.source: an address has no spaces"),
        ("channels:\n  a: {source: 'concat:a.ts|b.ts'}", "line 2: channels.a.source: an address has no spaces"),
        ("channels:\n  a: {source: .}", "line 2: channels.a.source: this path is outside"),
        ("channels:\n  a: {source: 'udp://a:1', vocabulary: secret}", "channels.a.vocabulary: this path is outside"),
        ("channels:\n  a: {source: 'udp://a:1', guide: ../secret}", "channels.a.guide: this path is outside"),
        ("channels: !!python/object/apply:print [x]", "line 1: channels: expected settings"),
        ("#" * (2 << 20), "limited to 1 MB"),
        ("channels: " + "[" * 5000, "nested too deep"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_refused_with_its_line_and_the_last_good_channels_stay(api, text, fault):
    assert fault in faults(api("put", text=text))
    assert (Version.objects.count(), list(channels())) == (1, ["rtp1", "sic"])


def test_a_link_cannot_lead_out_of_an_allowed_folder(api, site, tmp_path):
    (allowed := tmp_path / "allowed").mkdir()
    (allowed / "out").symlink_to(tmp_path / "data")
    (allowed / "names.txt").write_text("Ovar")
    site(folders=[allowed])
    assert api("patch", "/channels/sic", vocabulary=str(allowed / "names.txt")).status_code == 200
    assert "sic.jingles: this path is outside" in faults(api("patch", "/channels/sic", jingles=str(allowed / "out")))


def test_two_operators_do_not_overwrite_each_other(api):
    base = api("get").json()["version"]
    api("patch", "/channels/sic", paused=True)
    assert api("put", text=TEXT, base=base).status_code == 409
    page = client("operator").post("/channels/settings/text/", {"text": TEXT, "base": base})
    assert "rui@example.org has changed the channels meanwhile" in page.text
    assert channels()["sic"].paused


def test_the_pages(api):
    first, browser = Version.objects.get().pk, client(person("operator", "eva@example.org"))

    def send(path, **fields):
        page = browser.post(f"/channels/settings/{path}", {"base": Version.objects.last().pk, **fields}, follow=True)
        assert "s3cret" not in page.text
        return page.text

    assert "&lt;b&gt;TVI" in send("channel/", name="tvi", source="udp://239.0.0.2:1", language="pt", title="<b>TVI")
    assert "with this name already" in send("channel/", name="tvi", source="udp://239.0.0.3:1", language="pt")
    assert "tvi.source: give the port" in send("channel/?name=tvi", source="udp://239.0.0.2", language="pt")
    send("channel/?name=rtp1", source="http://ana:***@tv.example/1", language="gl, es", note="Galician now")
    send("pause/", name="sic")
    rtp1 = channels()["rtp1"]
    assert (rtp1.source, rtp1.guide.source, rtp1.language, channels()["sic"].paused) == (SOURCE, GUIDE, "gl,es", True)
    send("pause/", name="sic", resume="")
    send("channel/?name=tvi", source="x", language="pt", remove="")
    assert {name: channel.paused for name, channel in channels().items()} == {"rtp1": False, "sic": False}
    assert "line 2: channels.a.source: this is required" in send("text/", text="channels:\r\n  a: {title: A}\r\n")
    for path in ("", "text/", "channel/?name=rtp1", f"versions/{first}/"):
        assert "ana:***@" in (page := browser.get(f"/channels/settings/{path}").text) and "s3cret" not in page
    send(f"versions/{first}/")
    last = Version.objects.last()
    assert (last.text, last.author, last.origin) == (Version.objects.get(pk=first).text, "eva@example.org", "page")


def test_tokens_in_paths_are_hidden_and_each_address_keeps_its_own(api):
    source, guide = "https://tv.example/s3cret-1", "https://tv.example/s3cret-2"
    api("patch", "/channels/sic", source=source, guide=guide)
    assert api("get").json()["text"].count("https://tv.example/***\n") == 2
    api("patch", "/channels/sic", paused=True)
    assert (channels()["sic"].source, channels()["sic"].guide.source) == (source, guide)
    assert "s3cret" not in client("operator").get("/channels/").text


@pytest.mark.parametrize(
    "changes", [{"title": "S\0IC"}, {"zone": "UTC", "programmes": [{"title": "Jor\0nal", "at": "20:00"}]}]
)
def test_a_title_that_postgresql_cannot_hold_is_refused(api, changes):
    assert "title: " in faults(api("patch", "/channels/sic", **changes))
    assert list(Planner(host()).plan(host(), {}, clock.now())) == ["rtp1", "sic"]


COMMENTED = """# The rack in Ovar
channels:
  # Public service
  rtp1:
    source: udp://239.0.0.1:1234  # from the head end
    title: "RTP #1"
    language: pt  # the default, which is not written
    zone: UTC
    programmes:
      # weekdays only
      - {title: Jornal, at: "20:00"}
  sic: {source: "udp://239.0.0.2:1234"}  # on loan
# was http://ana:s3cret@tv.example/1"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_are_kept_through_later_changes(api, newline):
    def kept():
        return [line.strip() for line in api("get").json()["text"].splitlines() if "# " in line]

    version = api("put", text=COMMENTED.replace("\n", newline)).json()["version"]
    assert (first := kept()) == [
        "# The rack in Ovar",
        "# Public service",
        "# the default, which is not written",
        "source: udp://239.0.0.1:1234  # from the head end",
        "# weekdays only",
        "# on loan",
        "# was http://ana:***@tv.example/1",
    ]
    assert api("put", text=api("get").json()["text"]).json()["version"] == version
    assert "# on loan" in client("operator").get("/channels/settings/text/").text
    api("patch", "/channels/rtp1", paused=True)
    api("delete", "/channels/sic")
    assert kept() == [line for line in first if line != "# on loan"]
    assert versions.settings("sic").source == "udp://239.0.0.2:1234" and channels()["rtp1"].title == "RTP #1"
    api("post", f"/versions/{version}/restore")
    assert kept() == first


def test_the_list_of_versions_says_what_each_changed(api):
    api("patch", "/channels/rtp1", paused=True, title="Um")
    api("delete", "/channels/sic")
    api("put", text=api("get").json()["text"] + "# why")
    listed = client("operator").get("/channels/settings/").context["listed"]
    assert [lines for _, lines in listed] == [
        ["Comments only"],
        ["Removed: sic"],
        ["rtp1: title, paused"],
        ["Added: rtp1, sic"],
    ]


WRONG = """{sorce: x}; {source: 127.0.0.1:1234}; {source: 'udp://a'}; {source: 'ftp://a'}; {source: 'http://a:b/c@d'};
    {source: /dev/video0}; {source: 'device:a'}; {source: /nowhere}; {source: [a]}; a;
    {source: a, source: b}; {at: 1}"""
WRONG_KEYS = """language: pr; language: portuguese; paused: talvez; zone: Lisboa; title: ''; programmes: x;
    programmes: [{}]; programmes: [title: a]; programmes: [{title: a, at: x}]; programmes: [{title: a, at: '25:00'}];
    programmes: [{title: a, at: '20:00'}]; programmes: [{title: a, length: 1h}]; programmes: [{title: a, days: x}];
    programmes: [{category: a, at: '20:00'}]; margins: {before: 3}; margins: {before: 3d}; title: "a\\tb" """


def test_a_portuguese_page_gives_each_refusal_in_portuguese():
    texts = [f"channels:\n  a: {one.strip()}" for one in WRONG.split(";")]
    texts += [f"channels:\n  a: {{source: 'udp://a:1', {one.strip()}}}" for one in WRONG_KEYS.split(";")]
    texts += ["channels:\n\ta: b", "channels: {a b: {source: 'udp://a:1'}}", "channels: [", "web: {}"]
    english, portuguese = (client(person("operator", language=language)) for language in ("en", "pt"))

    def causes(browser, text):
        page = browser.post("/channels/settings/text/", {"text": text, "base": 0})
        return {re.sub(r"^\w+ \d+: ", "", str(message)) for message in page.context["messages"]}

    for text in texts:
        said = causes(portuguese, text)
        assert said and said.isdisjoint(causes(english, text))


def test_the_host_s_file_cannot_give_two_channels_one_unicast_port(tmp_path):
    def read(*sources):
        return parse(json.dumps({"channels": {f"c{n}": {"source": one} for n, one in enumerate(sources)}}), tmp_path)

    assert read(
        "udp://239.0.0.1:1", "udp://239.0.0.1:1", "udp://a:2?localaddr=10.0.0.1", "udp://a:2?localaddr=10.0.0.2"
    )
    with pytest.raises(NewswatchError, match="source: c0 listens on this port"):
        read("udp://0.0.0.0:1", "rtp://127.0.0.1:1?localaddr=127.0.0.1")
