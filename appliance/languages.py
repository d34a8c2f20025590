"""Languages by their codes."""

from collections.abc import Iterable

_RECOGNISED = """
af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy id is it
ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa sd si sk sl sn
so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo zh
"""
KNOWN = frozenset(_RECOGNISED.split())  # by Parakeet or by Whisper
UNSPACED = ("ja", "zh")  # written with no spaces between words
OWN_SPELLING = ("en-us", "pt-br")  # any other region is the same as its language
# Broadcasters use the three-letter codes, and some withdrawn ones still.
ISO_639_2 = {
    "pt": ("por",),
    "en": ("eng",),
    "es": ("spa", "esl"),
    "gl": ("glg", "gag"),
    "ja": ("jpn",),
    "ca": ("cat",),
    "eu": ("eus", "baq"),
    "fr": ("fra", "fre"),
    "de": ("deu", "ger"),
    "it": ("ita",),
    "nl": ("nld", "dut"),
}


def codes(text: str) -> tuple[str, ...]:
    """As people type them: `pt`, `pt_PT`, `gl, es` or `auto`."""
    typed = text.lower().replace("_", "-").replace(",", " ").split()
    return tuple(dict.fromkeys(code if code in OWN_SPELLING else code.partition("-")[0] for code in typed))


def refusal(listed: Iterable[str]) -> str:
    """Why these codes cannot be recognised, if they cannot."""
    unknown = {code.partition("-")[0] for code in listed} - KNOWN - {"auto"}
    return f"{min(unknown)} is not a language that we know: use a code such as pt, en, es, gl or ja" if unknown else ""


def iso_639_1(label: str) -> str:
    """The two-letter code for a track's label, such as `por` or `pt-PT`. Any other label stays as it is."""
    code = label.lower().partition("-")[0]
    return next((short for short, long in ISO_639_2.items() if code in long), code)
