"""The one error that users see as a line of text and not as a traceback."""

import sys


class NewswatchError(Exception):
    """Something that the user can put right. The message names the cause."""


def report(error: NewswatchError | OSError) -> None:
    named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
    print(f"newswatch: {named or error}", file=sys.stderr)
