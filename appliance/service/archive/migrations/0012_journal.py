from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("archive", "0011_clip_in_report")]

    operations = [
        migrations.CreateModel(
            "Journal",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("last", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            "JournalEntry",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("instant", models.BigIntegerField()),
                ("number", models.BigIntegerField(db_index=True, null=True)),
                ("channel", models.ForeignKey("archive.channel", models.CASCADE, db_index=False)),
            ],
            {"constraints": [models.UniqueConstraint(fields=("channel", "instant"), name="one_entry_a_story")]},
        ),
    ]
