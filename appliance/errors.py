"""The errors that users see as a line of text and not as a traceback.

Whoever meets a failure says whether it will pass, by raising Unavailable. Any other belongs to the input.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class NewswatchError(Exception):
    """Something that the user can put right. The message names the cause."""


class Unavailable(NewswatchError):
    """A worker, the broker, the database or the disk is away. No input could succeed now, so none is blamed."""


class Crashed(NewswatchError):
    """A step died, hung or raised an error over this input."""


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Whatever goes wrong in reading a user's file starts with that file's name."""
    try:
        yield
    except OSError as error:
        raise NewswatchError(f"{file}: {error.strerror or error}") from error
    except NewswatchError as error:
        raise NewswatchError(f"{file}: {error}") from error


def describe(error: NewswatchError | OSError) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)


def report(error: NewswatchError | OSError) -> None:
    print(f"newswatch: {describe(error)}", file=sys.stderr)
