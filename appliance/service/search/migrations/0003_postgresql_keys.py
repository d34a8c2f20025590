"""PostgreSQL's word index: keys that it makes from each story's terms, kept out of the row, under a GIN index."""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = [
    # GIN holds no positions, so each two neighbouring words are a key as well. A tsvector holds 16,383 positions,
    # 256 of one term and 1 MB: a story that passes the first two is marked, and its pairs stop short of the last.
    """CREATE FUNCTION search_keys(terms text) RETURNS tsvector IMMUTABLE PARALLEL SAFE LANGUAGE sql AS $$
        WITH said AS (
            SELECT term COLLATE "C", place, lead(term COLLATE "C") OVER (ORDER BY place) AS following
            FROM unnest(string_to_array(terms, ' ')) WITH ORDINALITY AS placed (term, place)
        )
        SELECT string_agg(key, ' ')::tsvector FROM (
            SELECT term || ':' || string_agg(place::text, ',')
                || CASE WHEN count(*) > 255 OR max(place) > 16383 THEN ' _long' ELSE '' END
            FROM said GROUP BY term
            UNION ALL
            SELECT DISTINCT term || '_' || following FROM said WHERE left(term, 1) <> '0' AND place <= 30000
        ) AS keys (key)
    $$""",
    "ALTER TABLE search_entry ADD keys tsvector GENERATED ALWAYS AS (search_keys(terms)) STORED",
    # With narrow rows, counting a common word reads a small table.
    "ALTER TABLE search_entry ALTER keys SET STORAGE EXTERNAL, SET (toast_tuple_target = 128)",
    "CREATE INDEX search_words ON search_entry USING gin (keys) WITH (gin_pending_list_limit = 1024)",
]


def create(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        for statement in STATEMENTS:
            editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("search", "0002_word_index")]
    operations = [migrations.RunPython(create)]
