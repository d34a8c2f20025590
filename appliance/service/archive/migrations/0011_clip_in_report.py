from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0010_turn_corrections"),
    ]

    operations = [
        migrations.AddField(
            model_name="clip",
            name="in_report",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
