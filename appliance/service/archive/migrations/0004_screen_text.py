import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0003_mediafile_stored"),
    ]

    operations = [
        migrations.AddField(
            model_name="speaker",
            name="description",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="speaker",
            name="on_screen",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="ScreenText",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("headline", "Headline"),
                            ("name", "Name"),
                            ("ticker", "Ticker"),
                            ("other", "Other text"),
                            ("subtitle", "Subtitle"),
                        ],
                        max_length=8,
                    ),
                ),
                ("text", models.TextField()),
                ("counted", models.BigIntegerField(null=True)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["channel", "start", "end"], name="screentext_time")],
            },
        ),
    ]
