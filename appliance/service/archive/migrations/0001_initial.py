import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64, unique=True)),
                ("title", models.CharField(blank=True, max_length=200)),
                ("language", models.CharField(default="pt", max_length=64)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="KnownVoice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("voiceprint", models.BinaryField()),
                ("enrolled", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("words", "Words"),
                            ("boundaries", "Boundaries"),
                            ("details", "Details"),
                            ("voice", "Voice"),
                            ("pin", "Pinned"),
                            ("withdrawal", "Withdrawn"),
                        ],
                        max_length=16,
                    ),
                ),
                ("change", models.JSONField(default=dict)),
                ("before", models.TextField(blank=True)),
                ("made", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone", models.DateTimeField(null=True)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
                (
                    "editor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "undone_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["channel", "start", "end"], name="correction_time")],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("story", "Story"),
                            ("filler", "Filler"),
                            ("advert", "Advert"),
                            ("open", "Unfinished"),
                        ],
                        default="story",
                        max_length=8,
                    ),
                ),
                ("title", models.TextField(blank=True)),
                ("summary", models.TextField(blank=True)),
                ("topics", models.JSONField(default=list)),
                ("entities", models.JSONField(default=list)),
                ("vector", models.BinaryField(default=b"")),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["channel", "start", "end"], name="finding_time")],
            },
        ),
        migrations.CreateModel(
            name="MediaFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("checksum", models.CharField(max_length=64)),
                ("path", models.CharField(blank=True, max_length=300)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["channel", "start", "end"], name="mediafile_time")],
                "constraints": [models.UniqueConstraint(fields=("channel", "checksum"), name="one_file_once")],
            },
        ),
        migrations.CreateModel(
            name="Programme",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("title", models.CharField(max_length=300)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["channel", "start", "end"], name="programme_time")],
            },
        ),
        migrations.CreateModel(
            name="Repeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("first", models.BigIntegerField()),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["channel", "start", "end"], name="repeat_time")],
            },
        ),
        migrations.CreateModel(
            name="Sound",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("kind", models.CharField(max_length=8)),
                ("jingle", models.CharField(blank=True, max_length=8)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["channel", "start", "end"], name="sound_time")],
            },
        ),
        migrations.CreateModel(
            name="Speaker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("run", models.CharField(max_length=64)),
                ("label", models.CharField(max_length=100)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("gender", models.CharField(blank=True, max_length=8)),
                ("role", models.CharField(default="other", max_length=16)),
                ("voiceprint", models.BinaryField(default=b"")),
                ("corrected", models.JSONField(default=dict)),
                ("last_heard", models.BigIntegerField(default=0)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("channel", "run", "label"), name="one_label_a_run")],
            },
        ),
        migrations.CreateModel(
            name="Story",
            fields=[
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("story", "Story"),
                            ("filler", "Filler"),
                            ("advert", "Advert"),
                            ("open", "Unfinished"),
                        ],
                        default="story",
                        max_length=8,
                    ),
                ),
                ("title", models.TextField(blank=True)),
                ("summary", models.TextField(blank=True)),
                ("topics", models.JSONField(default=list)),
                ("entities", models.JSONField(default=list)),
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("language", models.CharField(max_length=16)),
                ("event", models.BigIntegerField(db_index=True, null=True)),
                ("repeat_of", models.BigIntegerField(null=True)),
                ("pinned", models.BooleanField(default=False)),
                ("withdrawn", models.BooleanField(default=False)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["channel", "start", "end"], name="story_time")],
            },
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("run", models.CharField(max_length=64)),
                ("speaker", models.CharField(blank=True, max_length=100)),
                ("language", models.CharField(max_length=16)),
                ("background", models.CharField(default="clean", max_length=8)),
                ("words", models.BinaryField()),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["channel", "start", "end"], name="turn_time")],
            },
        ),
    ]
