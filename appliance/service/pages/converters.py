"""Path converters."""

from datetime import date

from django.urls.converters import IntConverter


class Number(IntConverter):
    """An instant or an id, short enough for any database and calendar."""

    regex = "[0-9]{1,13}"


class Day:
    regex = "[12][0-9]{3}-[0-9]{2}-[0-9]{2}"

    def to_python(self, value: str) -> date:
        return date.fromisoformat(value)

    def to_url(self, value: date | str) -> str:
        return str(value)
