"""Putting a backup into the database and the data folder that the settings name."""

import json
import os
import shutil
import socket
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import filelock
from django.db import DatabaseError, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from appliance.config import Settings
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.ops.backup import dump, snapshot

# Migrations make functions as well as tables. Those of extensions stay where they are.
OWN_FUNCTIONS = """SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace = current_schema()::regnamespace
    AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')"""


class Aside(NamedTuple):
    """The database that a restore has replaced."""

    place: Path | str  # a folder, or a PostgreSQL schema
    same_secret: bool  # as the backup has

    def __str__(self) -> str:
        return f"the {'folder' if isinstance(self.place, Path) else 'schema'} {self.place}"

    def open(self) -> AbstractContextManager[BaseDatabaseWrapper]:
        if isinstance(self.place, Path):
            return snapshot.sqlite_file(f"{(self.place / dump.DATABASE).absolute().as_uri()}?mode=ro")
        return snapshot.postgresql_schema(self.place)


def restore(host: Settings, backup: Path, replace: bool = False) -> Aside | None:
    """Nothing is changed until the backup has been found sound."""
    try:
        with (
            _stopped(host),
            zipfile.ZipFile(backup) as archive,
            tempfile.TemporaryDirectory(prefix=".restore-", dir=host.data) as scratch,
        ):
            if dump.DATABASE not in archive.namelist() or archive.testzip():
                raise zipfile.BadZipFile
            file = Path(archive.extract(dump.DATABASE, scratch))
            with snapshot.sqlite_file(file) as database:
                if not snapshot.applied(database):
                    raise NewswatchError(f"{backup}: its database is empty")
            kept = (_into_postgresql if host.database else _into_sqlite)(file, replace)
            secret = (host.data / "secret").read_bytes()
            _unpack(archive, host.data)
            _link_masters(archive, host.data)
            return Aside(kept, secret == (host.data / "secret").read_bytes()) if kept else None
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise NewswatchError(f"{backup} is damaged, or is not a Newswatch backup") from error
    except DatabaseError as error:
        raise NewswatchError(f"cannot restore {backup}: {error}") from error


def _into_sqlite(file: Path, replace: bool) -> Path | None:
    """What was there is moved and not read, as it may well be corrupt."""
    connection.close()
    target, kept = Path(connection.settings_dict["NAME"]), None
    if target.exists() and target.stat().st_size:
        aside = target.parent / "backups" / _aside(replace)
        aside.mkdir(mode=0o700, parents=True)
        for part in list(target.parent.glob(f"{target.name}*")):
            part.rename(aside / part.name)
        kept = aside
    for journal in target.parent.glob(f"{target.name}-*"):  # left by a deleted database, it would corrupt this one
        journal.unlink()
    file.rename(target)
    return kept


def _into_postgresql(file: Path, replace: bool) -> str | None:
    kept = None
    with snapshot.sqlite_file(file) as database, transaction.atomic(), connection.cursor() as cursor:
        if tables := connection.introspection.table_names():
            cursor.execute(f"CREATE SCHEMA {(aside := _aside(replace))}")
            for table in tables:
                cursor.execute(f"ALTER TABLE {connection.ops.quote_name(table)} SET SCHEMA {aside}")
            cursor.execute(OWN_FUNCTIONS)
            for (function,) in cursor.fetchall():
                cursor.execute(f"ALTER ROUTINE {function} SET SCHEMA {aside}")
            kept = aside
        snapshot.copy_rows(database, connection)
        cursor.execute("ANALYZE")
    return kept


def _aside(replace: bool) -> str:
    if not replace:
        raise NewswatchError("there is a database already: add --replace, which puts it aside")
    return datetime.now(UTC).strftime("replaced_%Y%m%d_%H%M%S_%f")


def _unpack(archive: zipfile.ZipFile, data: Path) -> None:
    for member in archive.infolist():
        top, *parts = Path(member.filename).parts
        if top == "data" and parts and parts[0] in dump.KEPT + dump.MEDIA and ".." not in parts:
            target = data.joinpath(*parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as draft, archive.open(member) as source:
                draft.touch(member.external_attr >> 16 & 0o644 or 0o600)
                with draft.open("wb") as copy:
                    shutil.copyfileobj(source, copy)


def _link_masters(archive: zipfile.ZipFile, data: Path) -> None:
    places = json.loads(archive.read(dump.MASTERS)) if dump.MASTERS in archive.namelist() else {}
    for name, master in places.items():
        link = data / name
        if name.startswith("media/") and ".." not in link.parts[len(data.parts) :] and not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(master)


@contextmanager
def _stopped(host: Settings) -> Iterator[None]:
    web = urlsplit(f"//{host.web.listen}")
    with closing(socket.socket(socket.AF_INET6 if ":" in str(web.hostname) else socket.AF_INET)) as probe:
        if probe.connect_ex((web.hostname, web.port)) == 0:
            raise NewswatchError(f"a site is running at {host.web.listen}: stop it first")
    try:
        with filelock.FileLock(host.data / ".capture.lock", timeout=0), filelock.FileLock(host.data / ".start.lock"):
            yield
    except filelock.Timeout:
        raise NewswatchError(f"capture is running on {host.data}: stop it first") from None
