"""The errors that users see as a line of text and not as a traceback.

Whoever meets a failure says whether it will pass, by raising Unavailable. Any other belongs to the input.
"""

import sys


class NewswatchError(Exception):
    """Something that the user can put right. The message names the cause."""


class Unavailable(NewswatchError):
    """A worker, the broker, the database or the disk is away. No input could succeed now, so none is blamed."""


class Crashed(NewswatchError):
    """A step died, hung or raised an error over this input."""


def report(error: NewswatchError | OSError) -> None:
    named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
    print(f"newswatch: {named or error}", file=sys.stderr)
