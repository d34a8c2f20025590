from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    "sqlite": [
        """CREATE VIRTUAL TABLE search_words USING fts5(
            terms, content=search_entry, content_rowid=story_id, tokenize=ascii, columnsize=0)""",
        """CREATE TRIGGER search_added AFTER INSERT ON search_entry BEGIN
            INSERT INTO search_words(rowid, terms) VALUES (new.story_id, new.terms); END""",
        """CREATE TRIGGER search_removed AFTER DELETE ON search_entry BEGIN
            INSERT INTO search_words(search_words, rowid, terms) VALUES ('delete', old.story_id, old.terms); END""",
        "CREATE INDEX search_duration ON search_entry (story_id, duration)",
    ],
    "postgresql": [
        # Phrases are checked against the row, which is several times as quick when it is not compressed.
        "ALTER TABLE search_entry ALTER terms SET STORAGE MAIN, SET (toast_tuple_target = 8160)",
        "CREATE INDEX search_words ON search_entry USING gin (terms) WITH (gin_pending_list_limit = 1024)",
    ],
}


def create(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]
    operations = [migrations.RunPython(create)]
