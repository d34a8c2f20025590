"""Copying a whole database, between SQLite and PostgreSQL too, at whatever version its tables are."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import islice
from pathlib import Path

from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper as SQLite
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor

from appliance.errors import NewswatchError

ROWS_AT_ONCE = 2000
SECOND = "backup"  # the alias of the database that is not the site's


def applied(database: BaseDatabaseWrapper) -> list[Migration]:
    """The migrations that made its tables, in order."""
    executor = MigrationExecutor(database)
    done, graph = executor.loader.applied_migrations, executor.loader.graph
    if unknown := sorted(".".join(key) for key in done if key not in graph.nodes):
        raise NewswatchError(
            f"the database was written by a later version of Newswatch (it has {unknown[0]}): install that version, "
            "or restore a backup from before the upgrade"
        )
    plan = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
    return [migration for migration, _ in plan if (migration.app_label, migration.name) in done]


def export(target: Path) -> None:
    """The site's database at one instant, while others go on writing to it."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(target)) as copy:
            connection.connection.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")
        return
    with sqlite_file(target) as file, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        copy_rows(connection, file)


def copy_rows(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Into an empty database, with the models as they were when the source was last migrated."""
    plan = [(migration, False) for migration in applied(source)]
    state = MigrationExecutor(target).migrate(None, plan=plan)
    models = state.apps.get_models(include_auto_created=True)
    with transaction.atomic(target.alias), target.cursor() as cursor:  # foreign keys are checked at its end
        for model in models:
            rows = model._base_manager.using(source.alias).order_by().iterator(ROWS_AT_ONCE)
            while batch := list(islice(rows, ROWS_AT_ONCE)):
                model._base_manager.using(target.alias).bulk_create(batch)
        for statement in target.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def sqlite_file(name: Path | str) -> AbstractContextManager[BaseDatabaseWrapper]:
    settings = {"ENGINE": "django.db.backends.sqlite3", "NAME": name}
    return _second(SQLite(connections.configure_settings({"default": settings})["default"], SECOND))


@contextmanager
def postgresql_schema(schema: str) -> Iterator[BaseDatabaseWrapper]:
    with _second(connection.copy(SECOND)) as database, database.cursor() as cursor:
        cursor.execute(f"SET search_path = {database.ops.quote_name(schema)}")
        yield database


@contextmanager
def _second(database: BaseDatabaseWrapper) -> Iterator[BaseDatabaseWrapper]:
    """A second database, for this thread alone."""
    connections[SECOND] = database
    try:
        yield database
    finally:
        database.close()
        del connections[SECOND]
