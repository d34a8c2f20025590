from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("archive", "0007_clip")]

    operations = [
        migrations.AddField("mediafile", "house_id", models.CharField(blank=True, db_default="", max_length=100)),
        migrations.AddField(
            "mediafile", "origin", models.CharField(blank=True, db_default="", db_index=True, max_length=64)
        ),
        migrations.AddField("mediafile", "imported", models.BooleanField(db_default=False, default=False)),
    ]
