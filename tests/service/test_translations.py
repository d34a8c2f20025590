"""Every text of every page and message has its Portuguese."""

import ast
import re

import polib
from django.utils.translation.template import templatize

from appliance.service import setup, translations

CALLS = {"_", "gettext", "gettext_lazy", "ngettext", "ngettext_lazy", "pgettext"}
STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""


def texts():
    for path in setup.HERE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in CALLS:
                yield getattr(node.args[node.func.id == "pgettext"], "value", None)
    for path in (*setup.HERE.rglob("*.html"), *setup.HERE.rglob("*.txt")):
        for text in re.findall(rf"(?:pgettext\({STRING}, |gettext\(|_\()({STRING})", templatize(path.read_text())):
            yield ast.literal_eval(text)


def entries():
    return polib.pofile(str(translations.PORTUGUESE))


def test_every_text_is_translated():
    assert {text for text in texts() if isinstance(text, str)} - {e.msgid for e in entries() if e.translated()} == set()


def test_translations_keep_their_placeholders():
    def placeholders(text):
        return sorted(re.findall(r"%\(\w+\)[sd]|\{\w+\}", text))

    for entry in entries():
        for translated in entry.msgstr_plural.values() or [entry.msgstr]:
            assert placeholders(translated) == placeholders(entry.msgid)
