"""Bringing the database up to this version, after a backup."""

from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from appliance.config import Settings
from appliance.errors import NewswatchError
from appliance.ops.backup import dump, snapshot
from appliance.service import setup

REINDEXED_AT_START = 500  # the latest stories; the server does the rest, so that recording does not wait for them


def start(settings: Settings) -> None:
    """Make the service usable in this process, with its database up to date."""
    setup.configure(settings)
    migrate()


def pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate() -> None:
    from appliance.service.profiles.models import Profile
    from appliance.service.search import index

    try:
        with setup.start_lock(setup.host()):
            snapshot.applied(connection)  # refuses what a later version wrote
            if pending_migrations():
                dump.before_upgrade(setup.host())
                call_command("migrate", verbosity=0, skip_checks=True)
                index.rebuild_some(REINDEXED_AT_START)
            Profile.compile_new()
    except DatabaseError as error:
        raise NewswatchError(f"cannot use the database {connection.settings_dict['NAME']}: {error}") from error
