"""Languages by their codes."""

UNSPACED = ("ja", "zh")  # written with no spaces between words
OWN_SPELLING = ("en-us", "pt-br")  # any other region is the same as its language


def codes(text: str) -> tuple[str, ...]:
    """As people type them: `pt`, `pt_PT`, `gl, es` or `auto`."""
    typed = text.lower().replace("_", "-").replace(",", " ").split()
    return tuple(dict.fromkeys(code if code in OWN_SPELLING else code.partition("-")[0] for code in typed))
