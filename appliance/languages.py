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


def codes(text: str) -> tuple[str, ...]:
    """As people type them: `pt`, `pt_PT`, `gl, es` or `auto`."""
    typed = text.lower().replace("_", "-").replace(",", " ").split()
    return tuple(dict.fromkeys(code if code in OWN_SPELLING else code.partition("-")[0] for code in typed))


def refusal(listed: Iterable[str]) -> str:
    """Why these codes cannot be recognised, if they cannot."""
    unknown = {code.partition("-")[0] for code in listed} - KNOWN - {"auto"}
    return f"{min(unknown)} is not a language that we know: use a code such as pt, en, es, gl or ja" if unknown else ""
