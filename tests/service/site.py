"""One configured site for the whole test process, emptied after each test.

NEWSWATCH_TEST_DATABASE is the URL of a PostgreSQL server on which a scratch database may be made. Unset, it is SQLite.
"""

import atexit
import os
import shutil
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.conf import settings as django_settings
from django.db import connection, connections, transaction
from django.template import Template
from django.test.utils import instrumented_test_render
from django.utils import timezone, translation

from appliance.config import Settings
from appliance.config.loader import write_channels
from appliance.ops import upgrade
from appliance.service import setup

SERVER = os.environ.get("NEWSWATCH_TEST_DATABASE")


def _administer(sql):
    import psycopg

    with psycopg.connect(SERVER, autocommit=True) as server:
        server.execute(sql)


def _scratch_url():
    return SERVER and urlsplit(SERVER)._replace(path=f"/newswatch_{uuid.uuid4().hex}").geturl()


@contextmanager
def scratch_database(url=None):
    """The `database` setting for a new, empty database: None for SQLite."""
    url = url or _scratch_url()
    if url:
        _administer(f"CREATE DATABASE {urlsplit(url).path[1:]} TEMPLATE template0 ENCODING 'UTF8'")
    try:
        yield url
    finally:
        if url:
            _administer(f"DROP DATABASE {urlsplit(url).path[1:]} WITH (FORCE)")


# Test modules import models, so Django is configured on import; the database waits until a test needs it.
_DATA, _URL = Path(tempfile.mkdtemp(prefix="newswatch-")), _scratch_url()
atexit.register(shutil.rmtree, _DATA, ignore_errors=True)
_VALUES = {"data": _DATA, "database": _URL, "web": {"language": "en"}}
setup.configure(Settings.model_validate(_VALUES))
django_settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
Template._render = instrumented_test_render  # gives test responses their context


@pytest.fixture(scope="session")
def database():
    with scratch_database(_URL):
        upgrade.migrate()
        yield
        connections.close_all()


@pytest.fixture
def site(database, tmp_path):
    """An empty archive and data folder. Call it to change settings: site(mail={"host": ...})."""
    values = {**_VALUES, "data": tmp_path / "data"}
    values["data"].mkdir(exist_ok=True)

    def change(**changes):
        values.update(changes)
        django_settings.NEWSWATCH = Settings.model_validate(values)
        if "channels" in changes:
            from appliance.service.channels import versions

            versions.propose(write_channels(setup.host().channels), setup.host(), "api", "the test")
        return django_settings.NEWSWATCH

    change()
    translation.activate("en")
    yield change
    timezone.deactivate()
    with transaction.atomic(), connection.cursor() as cursor:
        for model in apps.get_models(include_auto_created=True):
            cursor.execute(f"DELETE FROM {model._meta.db_table}")
    _forget_vectors()


def _forget_vectors():
    """Those of earlier tests' stories would crowd out a later test's neighbours."""
    from appliance.service.events import linker
    from appliance.service.search import semantic

    linker._around.cache_clear()
    semantic.vectors.reload()
