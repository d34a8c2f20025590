from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("live", "0004_remove_cursor_unheard"),
    ]

    operations = [
        migrations.AlterField(
            model_name="watchedfile",
            name="state",
            field=models.CharField(
                choices=[
                    ("due", "Due"),
                    ("running", "Under way"),
                    ("stopped", "Stopped"),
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
    ]
