from datetime import time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance import config
from appliance.config.loader import read_channels, write_channels
from appliance.errors import NewswatchError
from appliance.redaction import redact

LEAST = """\
data: /var/lib/newswatch          # database, media
web: {listen: "127.0.0.1:8080"}
metrics: {listen: "127.0.0.1:9464"}
channels:
  rtp1: {source: "udp://239.0.0.1:1234", language: pt}
"""
FULL = """\
folders: [site]
commands: {srt: [srt-live-transmit, "srt://:9000", "file://con"]}
channels:
  24: &usual
    source: command:srt
    language: NO
    zone: Europe/Lisbon
    jingles: jingles
    guide: site/guide.xml
    margins: {after: 1h 30 min}
    programmes:
      - {title: Edição da noite, at: 20:00, days: weekdays}
      - category: Informação
  other:
    <<: *usual
    language: [pt-PT, en-US]
    programmes:
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "site.yaml").write_text(text, encoding)
        return config.load(tmp_path / "site.yaml")

    return load


def test_the_least_that_a_site_writes(load):
    channel = load(LEAST).channels["rtp1"]
    assert (channel.source, channel.programmes) == ("udp://239.0.0.1:1234", ())
    assert (channel.margins.before, channel.margins.after) == (timedelta(minutes=1), timedelta(minutes=20))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_values_are_read_as_people_mean_them(load, tmp_path, encoding):
    first, other = load(FULL, encoding).channels.values()
    assert (first.language, other.language, other.programmes) == ("no", "pt,en-us", ())
    assert (first.programmes[0].title, first.programmes[0].at) == ("Edição da noite", time(20))
    assert other.margins.after == timedelta(minutes=90)
    assert first.jingles == tmp_path / "jingles"


def test_settings_pasted_from_a_web_page(load):
    assert load(FULL.replace(" ", "\xa0")).channels == load(FULL).channels


def test_an_empty_file_is_not_taken_for_the_defaults(load):
    with pytest.raises(NewswatchError, match=r"site\.yaml: the file is empty"):
        load("\n")


def test_channels_survive_being_written(load):
    host = load(FULL)
    assert read_channels(write_channels(host.channels), host) == host.channels


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("language: NO", "langauge: pt", "line 6: channels.24.langauge: unknown setting; did you mean language?"),
        ("1h 30 min", "20", "line 10: channels.24.margins.after: give a number and a unit"),
        ("20:00", "25:00", "line 12: channels.24.programmes.1.at: hour must be"),
        ("language: NO", "language: pr", "line 6: channels.24.language: pr is not a language that we know"),
        ("language: NO", "language: Português", "line 6: channels.24.language: give a two-letter code"),
        ("jingles: jingles", 'jingles: "a\\0b"', "line 8: channels.24.jingles: this is not a path"),
        ("Edição da noite", '"a\\0b"', "line 12: channels.24.programmes.1.title: write this on one line"),
        ("Europe/Lisbon", "Lisboa", "line 7: channels.24.zone: give the name of a time zone"),
        ("    zone: Europe/Lisbon\n", "", "line 4: channels.24: weekly programmes need the channel's zone"),
        ("  other:", "  24:", "line 14: channels.24: this is given twice"),
        ("  other:", "  ../x:", "line 14: channels.../x: a name has"),
        ("    zone", "\tzone", "line 7: not valid YAML"),
        ("command:srt", "command:rm", "line 5: channels.24.source: the host's settings file has no such entry"),
        ("command:srt", "ftp://ana:s3cret@x/y", "line 5: channels.24.source: an address has"),
        ("command:srt", "'http://ana:s3cret@x/y", "not valid YAML"),
        ("folders: [site]", "folders: &loop [*loop]", "12 levels"),
    ],
)
def test_a_fault_is_reported_with_its_line(load, old, new, fault):
    with pytest.raises(NewswatchError, match=r"site\.yaml") as raised:
        load(FULL.replace(old, new))
    assert fault in str(raised.value)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    "setting",
    ["source: /etc", "source: site/../..", "source: site/link", "source: 'file:/etc'", "source: 'device:x'"]
    + [f"source: 'udp://x:1', {key}: /etc/passwd" for key in ("guide", "vocabulary", "jingles")],
)
def test_a_change_from_afar_reaches_only_what_the_host_allows(load, tmp_path, setting):
    host = load(FULL)
    (tmp_path / "site").mkdir()
    (tmp_path / "site/link").symlink_to("/etc")
    assert read_channels("channels: {a: {source: site/inbox}}", host)["a"].folder == tmp_path / "site/inbox"
    with pytest.raises(NewswatchError, match=r"line 1: channels\.a\."):
        read_channels(f"channels: {{a: {{{setting}}}}}", host)
    with pytest.raises(NewswatchError, match="only the host's own"):
        read_channels("commands: {x: [sh]}", host)


@given(st.text("abc:@%!$", min_size=1))
def test_passwords_are_hidden(password):
    text = f"cannot open http://ana:{password}@tuner:9981/1?ticket={password}&profile=pass now"
    assert redact(text) == "cannot open http://ana:***@tuner:9981/1?ticket=***&profile=pass now"
