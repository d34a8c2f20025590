"""Making a backup: a zip file of the database and of the files that cannot be made again."""

import json
import logging
import os
import sqlite3
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from django.db import DatabaseError, connection

from appliance.config import Settings
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.ops.backup import snapshot

log = logging.getLogger(__name__)

DATABASE = "newswatch.sqlite"
SETTINGS = "settings.yaml"
MASTERS = "masters.json"  # where each lies. They are the house's to back up
# `secret` signs the links in alerts that were already sent.
KEPT = ("secret", "topics.npz", "boundaries", "jingles", "texts")
RECORDINGS = ("recordings", "media")
MEDIA = (*RECORDINGS, "clips")
UPGRADES_KEPT = 3


def save(host: Settings, target: Path, pinned: Callable[[], Iterable[Path]] = tuple, media: bool = False) -> None:
    """The file is whole or absent, and only its owner can read it. `pinned` gives media to hold in any case."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft, tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as scratch:
            snapshot.export(Path(scratch, DATABASE))
            draft.touch(0o600)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                archive.write(Path(scratch, DATABASE), DATABASE)
                if host.file:
                    archive.write(host.file, SETTINGS)
                links = {path for path in host.data.glob("media/*/*") if path.is_symlink()}
                places = {str(link.relative_to(host.data)): str(link.readlink()) for link in sorted(links)}
                if places:
                    archive.writestr(MASTERS, json.dumps(places))
                for path in sorted({*_files(host.data, KEPT + RECORDINGS if media else KEPT), *pinned()} - links):
                    with suppress(FileNotFoundError):  # retention goes on meanwhile
                        archive.write(path, f"data/{path.relative_to(host.data)}", zipfile.ZIP_STORED)
            with draft.open("rb") as written:
                os.fsync(written.fileno())
    except (OSError, DatabaseError, sqlite3.Error) as error:
        raise NewswatchError(f"cannot back up to {target}: {error}") from error


def before_upgrade(host: Settings) -> None:
    """Named by the state of the tables, so that an upgrade which keeps failing cannot push the good one out."""
    if migrations := snapshot.applied(connection):
        target = host.data / "backups" / f"before-upgrade-{len(migrations):04}.zip"
        log.warning("upgrading the database, after a backup to %s", target)
        save(host, target)
        for old in sorted(target.parent.glob("before-upgrade-*.zip"))[:-UPGRADES_KEPT]:
            old.unlink()


def _files(data: Path, names: tuple[str, ...]) -> Iterator[Path]:
    for name in names:
        found = [data / name, *(data / name).rglob("*")]
        yield from (path for path in found if path.is_file() and path.suffix != ".part")
