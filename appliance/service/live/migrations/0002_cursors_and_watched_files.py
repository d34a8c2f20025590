import django.db.models.deletion
from django.db import migrations, models

STATES = [
    ("due", "Due"),
    ("running", "Under way"),
    ("done", "Done"),
    ("late", "Late"),
    ("partial", "Partial"),
    ("failed", "Failed"),
]
REASONS = [
    ("unreadable", "The file could not be processed"),
    ("wordless", "No words were found"),
    ("faults", "Recorded but not processed"),
]


class Migration(migrations.Migration):
    dependencies = [("live", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("reading", "one_live_reading"),
        migrations.RenameModel("Reading", "Cursor"),
        migrations.AddConstraint(
            "cursor", models.UniqueConstraint(condition=models.Q(end=None), fields=["channel"], name="one_live_cursor")
        ),
        migrations.AddField("cursor", "path", models.CharField(blank=True, max_length=300)),
        migrations.AddField("cursor", "language", models.CharField(blank=True, max_length=64)),
        migrations.AddField("cursor", "unalerted", models.BigIntegerField(null=True)),
        migrations.AddField("cursor", "deaths", models.IntegerField(default=0)),
        migrations.AddField("fault", "detail", models.TextField(blank=True)),
        migrations.CreateModel(
            name="WatchedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("channel", models.ForeignKey("archive.channel", django.db.models.deletion.CASCADE)),
                ("name", models.CharField(db_index=True, max_length=300)),
                ("signature", models.TextField()),
                ("seen", models.BigIntegerField()),
                (
                    "file",
                    models.ForeignKey(
                        "archive.mediafile", django.db.models.deletion.SET_NULL, null=True, related_name="+"
                    ),
                ),
                ("length", models.BigIntegerField(default=0)),
                ("ending", models.CharField(blank=True, max_length=64)),
                ("state", models.CharField(choices=STATES, db_index=True, default="due", max_length=8)),
                ("reason", models.CharField(blank=True, choices=REASONS, max_length=16)),
                ("detail", models.TextField(blank=True)),
                ("attempts", models.IntegerField(default=0)),
            ],
            options={"ordering": ["seen", "id"]},
        ),
    ]
