import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.redaction import hide_passwords, redact


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("https://cdn.example/hls/exp=17~hmac=9f2c/index.m3u8", "https://cdn.example/hls/***/index.m3u8"),
        ("http://iptv.example/live/ana/hunter/12.ts", "http://iptv.example/live/***/***/12.ts"),
        ("http://radio.example:8000/segredo.mp3", "http://radio.example:8000/***.mp3"),
        ("https://radio.example", "https://radio.example"),
        ("https://hooks.example/T024/B9/xoxb", "https://hooks.example/***/***/***"),
        (
            "https://guide.example/epg/483920.xml.gz?u=ana&c2VncmVkbw==",
            "https://guide.example/epg/***.xml.gz?u=***&***",
        ),
        ("HTTP://tv.example?segredo", "HTTP://tv.example?***"),
        ("http://ana:a/b@tuner:9981/stream/channelnumber/3", "http://ana:***@tuner:9981/stream/channelnumber/3"),
        ("udp://239.0.0.1:1234?localaddr=10.0.0.2", "udp://239.0.0.1:1234?localaddr=10.0.0.2"),
        ("http://127.0.0.1:8080/", "http://127.0.0.1:8080/"),
    ],
)
def test_only_what_is_known_to_be_no_secret_is_shown(address, shown):
    assert redact(f"cannot open '{address}': no") == f"cannot open '{shown}': no"
    assert redact(shown) == shown


@given(st.text("ab1/?&.;'#%~-", max_size=8), st.text("ab1/?&.;'#%~-", max_size=8))
def test_a_token_is_hidden_wherever_it_is(before, after):
    assert "Zq7" not in redact(f"lost https://tv.example/{before}Zq7{after} again")


def test_whoever_typed_an_address_gets_its_path_back():
    assert hide_passwords("https://ana:s3cret@tv.example/rtp1/a.m3u8") == "https://ana:***@tv.example/rtp1/a.m3u8"
