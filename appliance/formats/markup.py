"""What the XML formats share."""

import re
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
LANG = "{http://www.w3.org/XML/1998/namespace}lang"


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
