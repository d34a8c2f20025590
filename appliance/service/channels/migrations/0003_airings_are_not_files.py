from django.db import migrations, models

REASONS = [
    ("unrecorded", "Nothing was recorded"),
    ("gaps", "Missing from the recording"),
    ("faults", "Recorded but not processed"),
    ("wordless", "No words were found"),
    ("unclosed", "The closing jingle was not heard"),
    ("behind", "Processing was behind air"),
    ("overdue", "It began after its time"),
]


class Migration(migrations.Migration):
    dependencies = [("channels", "0002_what_the_file_said"), ("live", "0003_move_files_and_totals")]

    operations = [
        migrations.RemoveField("airing", "file"),
        migrations.RemoveField("airing", "attempts"),
        migrations.AlterField("airing", "reason", models.CharField(blank=True, choices=REASONS, max_length=16)),
    ]
