"""The one error that users see as a line of text and not as a traceback."""


class NewswatchError(Exception):
    """Something that the user can put right. The message names the cause."""
