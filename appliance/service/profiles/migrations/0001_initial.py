import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Profile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("topics", models.JSONField(default=list)),
                (
                    "topics_join",
                    models.CharField(
                        choices=[("any", "any of them"), ("all", "all of them")], default="any", max_length=3
                    ),
                ),
                ("names", models.JSONField(default=list)),
                ("places", models.JSONField(default=list)),
                ("text", models.TextField(blank=True)),
                (
                    "join",
                    models.CharField(
                        choices=[("any", "any of them"), ("all", "all of them")], default="all", max_length=3
                    ),
                ),
                ("exclude", models.TextField(blank=True)),
                ("channels", models.JSONField(default=list)),
                ("event", models.BigIntegerField(null=True)),
                (
                    "delivery",
                    models.CharField(
                        choices=[("immediate", "At once"), ("digest", "In a daily digest"), ("none", "No email")],
                        default="immediate",
                        max_length=16,
                    ),
                ),
                ("paused", models.BooleanField(default=False)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("compiled", models.BinaryField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="profiles",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Key",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("term", models.CharField(max_length=100)),
                ("profile", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.profile")),
            ],
            options={
                "indexes": [models.Index(fields=["term", "profile"], name="profiles_by_term")],
            },
        ),
    ]
