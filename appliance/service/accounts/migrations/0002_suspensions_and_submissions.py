from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]

    operations = [
        migrations.AddField("user", "suspended", models.BooleanField(db_default=False, default=False)),
        migrations.CreateModel(
            "Submission",
            [
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("location", models.TextField(blank=True)),
                ("expires", models.DateTimeField(db_index=True)),
            ],
        ),
    ]
