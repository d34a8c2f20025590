from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0009_teams"),
    ]

    operations = [
        migrations.AlterField(
            model_name="correction",
            name="kind",
            field=models.CharField(
                choices=[
                    ("words", "Words"),
                    ("boundaries", "Boundaries"),
                    ("details", "Details"),
                    ("voice", "Voice"),
                    ("turn", "Turn"),
                    ("pin", "Pinned"),
                    ("withdrawal", "Withdrawn"),
                ],
                max_length=16,
            ),
        ),
    ]
