from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_edited(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    stories, corrections = (
        apps.get_model("archive", name).objects.using(editor.connection.alias) for name in ("Story", "Correction")
    )
    for correction in corrections.filter(kind="details", undone=None):
        middle = (correction.start + correction.end) // 2
        for field in {"title", "summary"} & correction.change.keys():
            edited = stories.filter(channel=correction.channel_id, start__lte=middle, end__gt=middle)
            edited.update(**{f"{field}_edited": True})


class Migration(migrations.Migration):
    dependencies = [("archive", "0004_screen_text")]

    operations = [
        migrations.AddField("story", "title_edited", models.BooleanField(default=False, db_default=False)),
        migrations.AddField("story", "summary_edited", models.BooleanField(default=False, db_default=False)),
        migrations.RunPython(mark_edited, migrations.RunPython.noop),
    ]
