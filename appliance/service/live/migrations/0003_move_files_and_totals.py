from typing import Any

from django.db import migrations


def move(apps: Any, editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model(model).objects.using(editor.connection.alias)

    for cursor in rows("live.Cursor").filter(end=None):
        rows("archive.Channel").filter(pk=cursor.channel_id).update(unheard=cursor.unheard)
    files = rows("channels.Airing").exclude(file="")
    for airing in files:
        rows("live.WatchedFile").create(
            channel_id=airing.channel_id,
            name=airing.title,
            signature=airing.file,
            seen=airing.start,
            file=rows("archive.MediaFile").filter(channel=airing.channel_id, start=airing.began or 0).first(),
            state="due" if airing.state == "running" else airing.state,
            reason=airing.reason,
            detail=airing.detail,
        )
    files.delete()


class Migration(migrations.Migration):
    dependencies = [
        ("live", "0002_cursors_and_watched_files"),
        ("archive", "0002_channel_unheard"),
        ("channels", "0002_what_the_file_said"),
    ]

    operations = [migrations.RunPython(move)]
