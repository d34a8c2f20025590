from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("archive", "0001_initial")]

    operations = [migrations.AddField("channel", "unheard", models.BigIntegerField(default=0))]
