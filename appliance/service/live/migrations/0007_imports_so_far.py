"""Apart from the new tables, since PostgreSQL cannot alter one that its transaction has written to."""

from django.db import migrations

STORIES_SO_FAR = """INSERT INTO archive_journalentry (channel_id, instant)
    SELECT DISTINCT channel_id, (start + "end") / 2 FROM archive_story WHERE kind <> 'open' ORDER BY 2"""
IMPORTED_SO_FAR = """UPDATE archive_mediafile SET imported = TRUE
    WHERE id NOT IN (SELECT file_id FROM live_watchedfile WHERE file_id IS NOT NULL)"""


class Migration(migrations.Migration):
    dependencies = [("live", "0006_sidecars")]

    operations = [migrations.RunSQL([STORIES_SO_FAR, IMPORTED_SO_FAR], migrations.RunSQL.noop)]
