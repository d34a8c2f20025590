import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("archive", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Provenance",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("made_with", models.JSONField()),
                ("channel", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="archive.channel")),
            ],
        ),
        migrations.CreateModel(
            name="Fault",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("reason", models.CharField(max_length=300)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="archive.channel"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["channel", "start", "end"], name="fault_time")],
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField(null=True)),
                ("heard", models.BigIntegerField()),
                ("settled", models.BigIntegerField()),
                ("state", models.BinaryField(default=b"")),
                ("commits", models.BigIntegerField(default=0)),
                ("alerts", models.BooleanField(default=True)),
                ("unheard", models.BigIntegerField(default=0)),
                ("channel", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="archive.channel")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("end", None)), fields=("channel",), name="one_live_reading"
                    )
                ],
            },
        ),
    ]
