from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def fill(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    versions = apps.get_model("channels", "Version").objects.using(editor.connection.alias)
    versions.filter(origin="file").update(filed=models.F("text"))


class Migration(migrations.Migration):
    dependencies = [("channels", "0001_initial")]

    operations = [
        migrations.AddField("version", "filed", models.TextField(blank=True)),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
