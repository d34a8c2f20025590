from typing import Any

from django.db import migrations, models


def forget_titles(apps: Any, editor: Any) -> None:
    """Those that follows had for names."""
    alias = editor.connection.alias
    follows = dict(apps.get_model("profiles", "Profile").objects.using(alias).filter(name="").values_list("id", "user"))
    for user in set(follows.values()):
        for alert in apps.get_model("alerts", "Alert").objects.using(alias).filter(user=user):
            if any(id in follows for id, _ in alert.profiles):
                alert.profiles = [[id, "" if id in follows else name] for id, name in alert.profiles]
                alert.save(update_fields=["profiles"])


class Migration(migrations.Migration):
    dependencies = [("alerts", "0001_initial"), ("profiles", "0002_cues")]
    operations = [
        migrations.AddField("alert", "news", models.JSONField(default=list, db_default=[])),
        migrations.AddField("alert", "relevant", models.BooleanField(default=True, db_default=True)),
        migrations.RunPython(forget_titles),
    ]
