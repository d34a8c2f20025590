from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("live", "0005_stopped"), ("archive", "0012_journal")]

    operations = [
        migrations.CreateModel(
            "Sidecar",
            [
                ("file", models.OneToOneField("archive.mediafile", models.CASCADE, primary_key=True, serialize=False)),
                ("cues", models.JSONField()),
            ],
        ),
    ]
