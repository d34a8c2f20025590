"""Kinds of value that several commands take."""

import re
from argparse import ArgumentTypeError

from appliance import languages


def language_list(text: str) -> tuple[str, ...]:
    if not (codes := languages.codes(text)):
        raise ArgumentTypeError("name a language, such as pt")
    return codes


def channel_name(text: str) -> str:
    from appliance.config.values import NAME, NAME_RULE

    if not re.fullmatch(NAME, text):
        raise ArgumentTypeError(NAME_RULE)
    return text


def positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise ArgumentTypeError(f"{text} is not a whole number from 1 to 1024")
    return int(text)
