"""The channels that the work in hand may see. Every query of a table with a `Scoped` manager keeps to them.

A request has its user's scope, so a view needs to do nothing. Background work sees all, unless it sets one.
"""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from django.core.exceptions import EmptyResultSet, FullResultSet
from django.db import models
from django.db.models.sql import Query

Channels = frozenset[int] | None  # their ids, or None for all
Row = TypeVar("Row", bound=models.Model)

_channels: ContextVar[Channels] = ContextVar("channels", default=None)


def channels() -> Channels:
    return _channels.get()


def has(channel: int) -> bool:
    ids = channels()
    return ids is None or channel in ids


@contextmanager
def limited(to: Channels) -> Iterator[None]:
    """It replaces the scope around it."""
    before = _channels.set(to)
    try:
        yield
    finally:
        _channels.reset(before)


@contextmanager
def unlimited() -> Iterator[None]:
    """For what must reach all channels whoever set it off, such as a withdrawal. Nothing read here may be shown."""
    with limited(None):
        yield


class InScope(models.Func):
    """Reads the scope when the query runs, so a queryset that was made earlier, as a form's is, keeps to it too."""

    output_field = models.BooleanField()
    conditional = True

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **options: Any) -> Any:
        ids = channels()
        if ids is None:
            raise FullResultSet
        if not ids:
            raise EmptyResultSet
        column, parameters = compiler.compile(self.get_source_expressions()[0])
        # "+ 0" keeps the planner off the indexes by channel, so a query is run as it would be with no limit.
        return f"{column} + 0 IN ({', '.join(f'{id:d}' for id in ids)})", parameters


class Scoped(models.Manager[Row]):
    """The manager of the channels, and of every table whose rows belong to a channel."""

    def get_queryset(self) -> models.QuerySet[Row]:
        rows = super().get_queryset()
        rows.query = _in_scope(self.model).chain()
        return rows


@functools.cache
def _in_scope(model: type[models.Model]) -> Query:
    """A copy costs far less than building it, and every query starts here."""
    return models.QuerySet(model).filter(InScope("channel" if hasattr(model, "channel") else "pk")).query
