from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("profiles", "0003_teams"),
    ]

    operations = [
        migrations.AddField(
            model_name="profile",
            name="review",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
