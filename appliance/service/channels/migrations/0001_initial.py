import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("archive", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                (
                    "origin",
                    models.CharField(
                        choices=[("file", "Settings file"), ("page", "Web page"), ("api", "API")], max_length=8
                    ),
                ),
                ("author", models.CharField(max_length=300)),
                ("note", models.CharField(blank=True, max_length=300)),
                ("made", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Airing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.CharField(max_length=300)),
                ("start", models.BigIntegerField(db_index=True)),
                ("end", models.BigIntegerField()),
                ("opens", models.BigIntegerField()),
                ("closes", models.BigIntegerField()),
                ("began", models.BigIntegerField(null=True)),
                ("ended", models.BigIntegerField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("due", "Due"),
                            ("running", "Under way"),
                            ("done", "Done"),
                            ("late", "Late"),
                            ("partial", "Partial"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="due",
                        max_length=8,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("unrecorded", "Nothing was recorded"),
                            ("gaps", "Missing from the recording"),
                            ("faults", "Recorded but not processed"),
                            ("wordless", "No words were found"),
                            ("unclosed", "The closing jingle was not heard"),
                            ("behind", "Processing was behind air"),
                            ("overdue", "It began after its time"),
                            ("unreadable", "The file could not be processed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("amount", models.BigIntegerField(default=0)),
                ("detail", models.TextField(blank=True)),
                ("behind", models.BigIntegerField(default=0)),
                ("file", models.TextField(blank=True)),
                ("attempts", models.IntegerField(default=0)),
                ("channel", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="archive.channel")),
                (
                    "programme",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="archive.programme",
                    ),
                ),
            ],
            options={
                "ordering": ["start", "id"],
            },
        ),
    ]
