"""What the XML formats share."""

import codecs
import html
import re
import unicodedata
from contextlib import suppress
from typing import TypeAlias

from lxml import etree

from appliance.formats.text import code_page
from appliance.formats.text import decode as decode_text

Element: TypeAlias = etree._Element
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,99}encoding\s*=\s*["']([\w.-]+)""")
DECLARED_ENTITY = re.compile(r"<!ENTITY\s+([\w.-]+)")
# A section that XML takes as it stands; or else an ampersand with any name after it, or a < that opens no tag.
SLIP = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?:(#?[\w.-]{1,40});)?|<(?![^\W\d]|[/!?])", re.DOTALL)
# What Windows means by the names that it declares.
SUPERSETS = {"iso8859-1": "cp1252", "ascii": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030"}


def decode(data: bytes, language: str | None = None) -> str:
    """Editors save a file anew and leave its declaration, so that is believed only of text that is not Unicode."""
    legacy = code_page(language)
    if declared := DECLARED_ENCODING.match(data):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(declared[1].decode()).name
            if not name.startswith("utf") and declared[0].decode(name, "replace") == declared[0].decode("latin-1"):
                legacy = SUPERSETS.get(name, name)
    return decode_text(data, legacy).lstrip()


def mend(source: str) -> str:
    """XML with the slips of those who write it as HTML put right: a bare & or <, &nbsp;, control characters."""
    declared = set(DECLARED_ENTITY.findall(source))

    def mended(slip: re.Match[str]) -> str:
        cdata, entity = slip.groups()
        return slip[0] if cdata or entity in declared else html.escape(html.unescape(slip[0]))

    return unicodedata.normalize("NFC", FORBIDDEN.sub(" ", SLIP.sub(mended, source)))


def child(parent: Element, tag: str, attributes: dict[str, object] | None = None, text: str | None = None) -> Element:
    """A new last child. Attributes that are None are left out."""
    element = etree.SubElement(parent, tag, {k: legal(v) for k, v in (attributes or {}).items() if v is not None})
    element.text = None if text is None else legal(text)
    return element


def legal(value: object) -> str:
    """A value without the characters that XML cannot hold in any form."""
    return str(value).lower() if isinstance(value, bool) else FORBIDDEN.sub("", str(value))


def serialise(root: Element, doctype: str | None = None) -> str:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True, doctype=doctype).decode()
