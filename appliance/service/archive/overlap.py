"""The condition that nearly every query of the archive has: a row shares time with some spans of channel time."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import models

ChannelSpan = tuple[int, int, int]  # a channel's id, a start and an end


class Overlap(models.Func):
    """Written as lookups, it takes Django longer to compile than the database takes to answer."""

    output_field = models.BooleanField()

    def __init__(self, spans: Iterable[ChannelSpan], longest_ms: int) -> None:
        super().__init__("channel", "start", "end")
        self._bounds = [(channel, int(start) - longest_ms, int(end), int(start)) for channel, start, end in spans]

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **options: Any) -> Any:
        if not self._bounds:
            raise EmptyResultSet
        channel, start, end = (compiler.compile(column)[0] for column in self.get_source_expressions())
        one = f"({channel} = %s AND {start} > %s AND {start} < %s AND {end} > %s)"
        return f"({' OR '.join([one] * len(self._bounds))})", [bound for bounds in self._bounds for bound in bounds]
