"""Text from the screen and subtitles, in the formats that carry them."""

import json

import lxml.html
from lxml import etree
from msgspec.structs import replace

from appliance.formats import xml
from appliance.timeline import Caption, ScreenText
from tests.formats.building import bulletin
from tests.formats.test_writers import written

HEADLINE, SUBTITLE = "Sismo <script>alert(1)</script> & réplicas", "A terra <b>tremeu</b>."
SCREEN = ScreenText(3000, 8000, "headline", HEADLINE), ScreenText(9000, 11_500, "name", "Ana Lima\nMoradora")
TIMELINE = replace(bulletin(), screen=SCREEN, captions=(Caption(3000, 5000, SUBTITLE),))


def test_html_shows_them_as_text():
    page = lxml.html.fromstring(written("html", TIMELINE))
    assert all(text in page.text_content() for text in (HEADLINE, "Ana Lima, Moradora", SUBTITLE))
    assert not page.xpath("//script")


def test_xml_has_them_and_stays_valid():
    root = etree.fromstring(written("xml", TIMELINE).encode())
    etree.XMLSchema(file=str(xml.SCHEMA)).assertValid(root)
    values = root.xpath("//text() | //@*")
    assert all(text in values for text in (HEADLINE, "Ana Lima\nMoradora", SUBTITLE))


def test_ninjs_gives_them_to_their_story():
    bodies = []
    json.loads(written("ninjs", TIMELINE), object_hook=lambda item: bodies.extend(item.get("bodies", ())) or item)
    (screen,), (subtitles,) = (
        [one["value"] for one in bodies if one["role"] == role] for role in ("screen", "subtitles")
    )
    assert HEADLINE in screen and "Ana Lima" in screen and SUBTITLE in subtitles
