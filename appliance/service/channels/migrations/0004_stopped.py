from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("channels", "0003_airings_are_not_files"),
    ]

    operations = [
        migrations.AlterField(
            model_name="airing",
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
