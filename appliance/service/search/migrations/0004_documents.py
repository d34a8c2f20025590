"""Entries hold a document and terms of a new kind. Every story waits to be indexed again: see `search.index`."""

import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

DROP = {"sqlite": ["DROP TABLE search_words"], "postgresql": ["DROP FUNCTION search_keys CASCADE"]}
CREATE = {
    "sqlite": [
        """CREATE VIRTUAL TABLE search_words USING fts5(terms, content=search_entry, content_rowid=story_id,
                tokenize="ascii tokenchars '._'", detail=none, columnsize=0)""",
        """CREATE TRIGGER search_added AFTER INSERT ON search_entry BEGIN
                INSERT INTO search_words(rowid, terms) VALUES (new.story_id, new.terms); END""",
        """CREATE TRIGGER search_removed AFTER DELETE ON search_entry BEGIN
                INSERT INTO search_words(search_words, rowid, terms) VALUES ('delete', old.story_id, old.terms); END""",
        "CREATE INDEX search_duration ON search_entry (story_id, duration)",
    ],
    "postgresql": [
        # With narrow rows, counting a common word reads a small table.
        "ALTER TABLE search_entry ALTER document SET STORAGE EXTERNAL, SET (toast_tuple_target = 128)",
        """CREATE INDEX search_words ON search_entry USING gin (array_to_tsvector(string_to_array(terms, ' ')))
                WITH (gin_pending_list_limit = 1024)""",
    ],
}


def drop(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in DROP[editor.connection.vendor]:
        editor.execute(statement)


def create(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def story() -> models.Field:
    return models.OneToOneField(
        on_delete=django.db.models.deletion.CASCADE, primary_key=True, serialize=False, to="archive.story"
    )


class Migration(migrations.Migration):
    dependencies = [("search", "0003_postgresql_keys")]
    operations = [
        migrations.RunPython(drop),
        migrations.DeleteModel("Entry"),
        migrations.CreateModel(
            "Entry",
            [
                ("story", story()),
                ("duration", models.IntegerField()),
                ("document", models.BinaryField()),
                ("terms", models.TextField()),
            ],
        ),
        migrations.RunPython(create),
        migrations.CreateModel("Unindexed", [("story", story())]),
        migrations.RunSQL("INSERT INTO search_unindexed SELECT id FROM archive_story WHERE NOT withdrawn"),
    ]
