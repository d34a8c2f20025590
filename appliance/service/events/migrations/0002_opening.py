from django.db import migrations, models

OPENINGS = """UPDATE events_event SET opening = (
    SELECT ("start" + "end") / 2 * 65536 + channel_id FROM archive_story WHERE event = events_event.id ORDER BY id + 0 LIMIT 1
)"""


class Migration(migrations.Migration):
    dependencies = [("events", "0001_initial"), ("archive", "0001_initial")]
    operations = [
        migrations.AddField("event", "opening", models.BigIntegerField(null=True, db_index=True)),
        migrations.RunSQL(OPENINGS),
    ]
