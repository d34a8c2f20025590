"""SQLite's word index: an FTS5 table that follows the entries."""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = [
    """CREATE VIRTUAL TABLE search_words USING fts5(
            terms, content=search_entry, content_rowid=story_id, tokenize=ascii, columnsize=0)""",
    """CREATE TRIGGER search_added AFTER INSERT ON search_entry BEGIN
            INSERT INTO search_words(rowid, terms) VALUES (new.story_id, new.terms); END""",
    """CREATE TRIGGER search_removed AFTER DELETE ON search_entry BEGIN
            INSERT INTO search_words(search_words, rowid, terms) VALUES ('delete', old.story_id, old.terms); END""",
    "CREATE INDEX search_duration ON search_entry (story_id, duration)",
]


def create(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        for statement in STATEMENTS:
            editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]
    operations = [migrations.RunPython(create)]
