from django.db import migrations, models

from appliance.service import clock


class Migration(migrations.Migration):
    dependencies = [("archive", "0002_channel_unheard")]

    operations = [
        migrations.AddField("mediafile", "stored", models.BigIntegerField(default=0)),
        migrations.AlterField("mediafile", "stored", models.BigIntegerField(default=clock.now)),
    ]
