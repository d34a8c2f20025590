"""Inserting thousands of rows, several times as quickly as `bulk_create`."""

from collections.abc import Sequence
from typing import Any

from django.db import models, transaction


def insert(model: type[models.Model], rows: Sequence[dict[str, Any]], **shared: Any) -> None:
    """Every row has the same keys. Other fields get what is `shared`, or their defaults."""
    if not rows:
        return
    database = transaction.get_connection()
    fields = {field.name: field for field in model._meta.concrete_fields}
    own = [fields.pop(name) for name in rows[0]]
    rest = [field for field in fields.values() if not field.primary_key]
    same = [field.get_db_prep_save(shared.get(field.name, field.get_default()), database) for field in rest]
    values = ([*(field.get_db_prep_save(row[field.name], database) for field in own), *same] for row in rows)
    columns = [database.ops.quote_name(str(field.column)) for field in own + rest]
    table = f"{model._meta.db_table} ({', '.join(columns)})"
    with database.cursor() as cursor, database.wrap_database_errors:
        if database.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(columns))})", values)
        else:
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)
