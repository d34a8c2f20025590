"""Queries are of a new kind, so every profile waits to be compiled again. A follow no longer copies a title."""

from typing import Any

from django.db import migrations, models


def forget(apps: Any, editor: Any) -> None:
    alias = editor.connection.alias
    profiles = apps.get_model("profiles", "Profile").objects.using(alias)
    stories = apps.get_model("archive", "Story").objects.using(alias)
    apps.get_model("profiles", "Key").objects.using(alias).all().delete()
    profiles.update(compiled=b"")
    for id, name, event in profiles.exclude(event=None).values_list("id", "name", "event"):
        if any(title[:100] == name for title in stories.filter(event=event).values_list("title", flat=True)):
            profiles.filter(id=id).update(name="")


class Migration(migrations.Migration):
    dependencies = [("profiles", "0001_initial"), ("archive", "0001_initial")]
    operations = [
        migrations.AddField("profile", "only_sure", models.BooleanField(default=False, db_default=False)),
        migrations.AddField("profile", "cues", models.TextField(default="", db_default="")),
        migrations.RunPython(forget),
    ]
