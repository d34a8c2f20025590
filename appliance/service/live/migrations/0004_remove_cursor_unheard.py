from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("live", "0003_move_files_and_totals")]

    operations = [migrations.RemoveField("cursor", "unheard")]
