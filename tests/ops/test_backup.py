"""Backups, restores and upgrades, by the real commands, on the installations that earlier versions stored."""

import hmac
import json
import sqlite3
import threading
import zipfile
from contextlib import closing, contextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path

import psycopg
import pytest

from appliance.capture.tape import Tape
from tests.capture.rack import until
from tests.ops.harness import PATIENCE, newswatch, sql
from tests.service import servers
from tests.service.live.boxes import Installation, postgresql

STORED = sorted(Path(__file__).with_name("stored").glob("*.zip"))
LATEST = Path(__file__).with_name("stored") / f"{version('newswatch')}.zip"
TOKEN = "nw_stored"


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    """The stored installation, with whatever migrations have been written since."""
    box = Installation(folder := tmp_path_factory.mktemp("current"))
    for arguments in (("restore", LATEST), ("user", "list"), ("backup", folder / "current.zip")):
        box.run(*arguments)
    return folder / "current.zip"


def rows(backup, folder):
    """Every table, but for the record of migrations and the inner tables of the word index."""
    with (
        zipfile.ZipFile(backup) as archive,
        closing(sqlite3.connect(archive.extract("newswatch.sqlite", folder))) as db,
    ):
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        kept = [name for name in tables if not name.startswith(("django_migrations", "search_words", "sqlite_"))]
        return {name: sorted(map(repr, db.execute(f"SELECT * FROM {name}"))) for name in kept}


def assert_it_serves_what_was_stored(box):
    with box.start("serve"):
        until(box.serves, PATIENCE)
        (found,) = box.api(TOKEN, "search?q=%22ilha+terceira%22")["results"]
        assert found["title"].startswith("Um sismo")
        assert len(box.api(TOKEN, "alerts")["results"]) == 1
        assert "rtp1" in box.api(TOKEN, "settings")["text"]
        assert box.api(TOKEN, "profiles", {"name": "New", "text": "greve"})["id"] == 2
        assert "stop it first" in newswatch("restore", LATEST, "--replace", "--config", box.file)[1]


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_what_any_version_stored_opens(stored, tmp_path):
    box = Installation(tmp_path)
    assert "Restored 3 stories and 1 accounts" in box.run("restore", stored)
    assert (box.data / "secret").read_text().startswith("the key of a stored installation")
    assert (box.data / "secret").stat().st_mode & 0o077 == 0
    assert_it_serves_what_was_stored(box)


def test_from_sqlite_into_postgresql_and_back_while_it_is_written_to(current, tmp_path):
    with postgresql() as url, psycopg.connect(url, autocommit=True) as other:
        box = Installation(tmp_path, database=url)
        box.run("restore", current)
        done = threading.Event()

        def write():
            """Rows of two tables that appear together, so a copy that is not of one instant has them unequal."""
            while not done.wait(0.002):
                with other.transaction():
                    other.execute("INSERT INTO accounts_attempt (key, expires) VALUES ('x', now())")
                    other.execute("INSERT INTO django_session VALUES (md5(random()::text), '', now())")

        (writer := threading.Thread(target=write)).start()
        try:
            box.run("backup", tmp_path / "back.zip")
        finally:
            done.set()
            writer.join()
        before, after = rows(current, tmp_path / "before"), rows(tmp_path / "back.zip", tmp_path / "after")
        assert len(after.pop("accounts_attempt")) == len(after.pop("django_session")) > 0
        assert after == {table: before[table] for table in after} and len(after) == len(before) - 2
        assert "now in the schema replaced_" in box.run("restore", LATEST, "--replace")
        assert_it_serves_what_was_stored(box)


@contextmanager
def restored(tmp_path, backup, kind):
    """An installation, and a function that runs SQL in its database."""
    with postgresql() if kind == "postgresql" else nullcontext() as url:
        box = Installation(tmp_path, **({"database": url} if url else {}))
        box.run("restore", backup)

        def run(statement):
            if not url:
                return sql(box, statement)
            with psycopg.connect(url) as database:
                return list(cursor) if (cursor := database.execute(statement)).description else []

        yield box, run


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_restore_keeps_what_was_hidden_pinned_deleted_or_sent_since(current, tmp_path, kind):
    with restored(tmp_path, current, kind) as (box, run):
        story = "FROM archive_story ORDER BY id LIMIT 1"
        for statement in (
            *(
                f"""INSERT INTO archive_correction (channel_id, start, "end", kind, change, before, made)
                SELECT channel_id, start, "end", '{mark}', '{{}}', '', '2027-01-01' {story}"""
                for mark in ("withdrawal", "pin")
            ),
            f"""INSERT INTO archive_hold (channel_id, start, "end", reason, made)
            SELECT channel_id, start, "end", 'A complaint', '2027-01-01' {story}""",
            "UPDATE accounts_user SET wants_mail = false, role = 'editor', password = 'new', feed_key = 'new'",
            "UPDATE profiles_profile SET paused = true",
            "DELETE FROM accounts_token",
            "DELETE FROM archive_knownvoice",
            "DELETE FROM alerts_delivery",
            "UPDATE alerts_alert SET id = 7, instant = instant + 60000",
        ):
            run(statement)
        assert "withdrawals and pins: 2; holds: 1; changed accounts: 1; revoked tokens: 1" in box.run(
            "restore", LATEST, "--replace"
        )
        assert run(f"SELECT withdrawn, pinned {story}") == [(True, True)]
        assert run("SELECT wants_mail, role, password, feed_key FROM accounts_user") == [
            (False, "editor", "new", "new")
        ]
        assert run("SELECT paused FROM profiles_profile") == [(True,)]
        assert run("SELECT id FROM accounts_token UNION SELECT id FROM archive_knownvoice") == []
        assert run("SELECT id FROM alerts_alert ORDER BY id") == [(1,), (7,)]


def test_a_released_webhook_is_still_called_and_a_restore_mails_nobody_who_has_left(current, tmp_path):
    with restored(tmp_path, current, "sqlite") as (box, run), servers.receiver() as (address, calls):
        box.change(webhooks={"allow": ["127.0.0.1/32"]})
        run(f"UPDATE accounts_user SET webhook = '{address}'")
        run("UPDATE alerts_delivery SET way = 'webhook', due = created, sent = NULL")
        with box.start("serve"):
            until(lambda: calls and box.serves(), PATIENCE)
            secret = box.api(TOKEN, "account")["webhook_secret"]
            for name in ("removed", "left", "stays"):
                box.api(TOKEN, "profiles/1/destinations", {"kind": "mail", "address": f"{name}@example.org"})
        _, headers, body = calls[0]
        signed = hmac.new(secret.encode(), f"{headers['Newswatch-Timestamp']}.".encode() + body, "sha256")
        assert headers["Newswatch-Signature"] == f"sha256={signed.hexdigest()}" and json.loads(body)["id"] == 1

        run("UPDATE alerts_destination SET consent = 'given'")
        run("UPDATE alerts_alert SET user_id = NULL, profile_id = 1, review = 'held'")
        box.run("backup", tmp_path / "before.zip")
        run("UPDATE alerts_alert SET review = 'dropped'")
        run("DELETE FROM alerts_delivery")
        run("DELETE FROM alerts_destination WHERE id = 1")
        run("UPDATE alerts_destination SET consent = 'withdrawn' WHERE id = 2")
        box.run("restore", tmp_path / "before.zip", "--replace")
        assert run("SELECT id, consent FROM alerts_destination ORDER BY id") == [(2, "withdrawn"), (3, "given")]
        assert run("SELECT review FROM alerts_alert") == [("dropped",)]


def test_a_restore_gives_nobody_a_team_or_a_channel_back(current, tmp_path):
    with restored(tmp_path, current, "sqlite") as (box, run):
        for name in ("Left", "Narrowed", "Deleted"):
            run(f"""INSERT INTO accounts_team (name, limited, channels) VALUES ('{name}', true, '["a", "b"]')""")
        run("INSERT INTO accounts_team_members (team_id, user_id) SELECT id, 1 FROM accounts_team")
        box.run("backup", tmp_path / "teams.zip")
        run("DELETE FROM accounts_team_members WHERE team_id != 2")
        run("DELETE FROM accounts_team WHERE id = 3")
        run("""UPDATE accounts_team SET channels = '["b", "c"]' WHERE id = 2""")
        assert "limits of teams: 3" in box.run("restore", tmp_path / "teams.zip", "--replace")
        assert run("SELECT team_id FROM accounts_team_members") == [(2,)]
        assert run("SELECT channels FROM accounts_team ORDER BY id") == [('["a", "b"]',), ('["b"]',)]


def test_a_removed_recording_stays_removed_unless_it_was_imported_again(current, tmp_path):
    with restored(tmp_path, current, "sqlite") as (box, run):
        columns = 'channel_id, start, "end", checksum, path, stored, house_id'
        add = (
            f"INSERT INTO archive_mediafile ({columns}) VALUES " + "(1, {1}, {1} + 5000, '{0}', 'media/{0}', 0, '{0}')"
        )
        (box.data / "media").mkdir(exist_ok=True)
        for name, start in (("gone", 10**12), ("back", 10**12 + 10**6)):
            run(add.format(name, start))
            (box.data / "media" / name).touch()
        box.run("backup", tmp_path / "both.zip")
        run("DELETE FROM archive_mediafile WHERE house_id != ''")
        run(add.format("back", 10**12 + 10**9))
        assert "moved or removed recordings: 2" in box.run("restore", tmp_path / "both.zip", "--replace")
        assert run("SELECT house_id, start FROM archive_mediafile WHERE house_id != ''") == [("back", 10**12 + 10**9)]
        assert (box.data / "media/back").exists() and not (box.data / "media/gone").exists()


def test_a_deleted_account_stays_deleted_unless_the_restore_is_exact(current, tmp_path):
    with restored(tmp_path, current, "sqlite") as (box, _):
        box.run("user", "add", "rui@example.org", "--role", "operator")
        box.run("user", "remove", "ana@example.org")
        assert "and 0 accounts" in box.run("restore", current, "--replace")
        assert "and 1 accounts" in box.run("restore", current, "--replace", "--exact")


def test_a_database_that_was_started_afresh_deletes_nobody(current, tmp_path):
    with restored(tmp_path, current, "sqlite") as (box, run):
        (box.data / "newswatch.sqlite").unlink()
        box.run("user", "add", "rui@example.org")
        assert "Carried over" not in box.run("restore", current, "--replace")
        assert run("SELECT role FROM accounts_user JOIN accounts_token") == [("operator",)]


def test_a_default_backup_holds_the_media_of_pinned_stories_for_its_owner_alone(current, tmp_path):
    with restored(tmp_path, current, "sqlite") as (box, run):
        (other, _), (start, end), _ = run('SELECT start, "end" FROM archive_story ORDER BY id')
        tape = Tape(box.data, "rtp1")
        for folder in (tape.folder, box.data / "clips/rtp1"):
            folder.mkdir(parents=True)
        for begins in (other, start):
            (tape.folder / "draft").touch()
            tape.add(tape.folder / "draft", begins, begins + 4000)
            (box.data / f"clips/rtp1/{begins}-{begins + end - start}-small.mp4").touch()
        box.run("backup", tmp_path / "pinned.zip")
    assert (tmp_path / "pinned.zip").stat().st_mode & 0o077 == 0
    (tmp_path / "new").mkdir()
    with restored(tmp_path / "new", tmp_path / "pinned.zip", "sqlite") as (box, _):
        assert [segment.start for segment in Tape(box.data, "rtp1").scan()] == [start]
        assert [path.name for path in box.data.glob("clips/*/*")] == [f"{start}-{end}-small.mp4"]


def test_an_upgrade_backs_up_first_and_a_downgrade_is_refused(current, tmp_path):
    box = Installation(tmp_path)
    box.run("restore", current)
    sql(box, "DROP TABLE django_session")  # as a version that had no such table left it
    sql(box, "DELETE FROM django_migrations WHERE app = 'sessions'")
    assert "ana@example.org" in box.run("user", "list")
    assert sql(box, "SELECT COUNT(*) FROM django_session") == [(0,)]
    kept = rows(min(box.data.glob("backups/before-upgrade-*.zip")), tmp_path)
    assert "django_session" not in kept and len(kept["archive_story"]) == 3

    sql(box, "INSERT INTO django_migrations (app, name, applied) VALUES ('archive', '9999_later', '2099-01-01')")
    status, said = newswatch("user", "list", "--config", box.file)
    assert status == 1 and "written by a later version" in said


def test_a_restore_loses_nothing_that_was_there(tmp_path):
    box = Installation(tmp_path)
    box.data.mkdir()
    (box.data / "newswatch.sqlite").write_bytes(b"corrupt")
    damaged = bytearray(LATEST.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "damaged.zip").write_bytes(damaged)
    assert "is damaged" in newswatch("restore", tmp_path / "damaged.zip", "--replace", "--config", box.file)[1]
    assert "add --replace" in newswatch("restore", LATEST, "--config", box.file)[1]
    assert (box.data / "newswatch.sqlite").read_bytes() == b"corrupt"
    assert "its accounts cannot be read" in newswatch("restore", LATEST, "--replace", "--config", box.file)[1]
    assert [path.read_bytes() for path in box.data.glob("backups/replaced_*/newswatch.sqlite")] == [b"corrupt"]
