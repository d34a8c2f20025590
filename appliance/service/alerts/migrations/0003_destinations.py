import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import appliance.service.accounts.models


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0002_news_and_feedback"),
        ("archive", "0009_teams"),
        ("profiles", "0004_review"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Destination",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("mail", "Email"),
                            ("slack", "Slack"),
                            ("teams", "Teams"),
                            ("webhook", "Webhook"),
                            ("folder", "Folder"),
                        ],
                        max_length=8,
                    ),
                ),
                ("address", models.TextField()),
                (
                    "secret",
                    models.CharField(default=appliance.service.accounts.models.new_key, max_length=64, unique=True),
                ),
                (
                    "consent",
                    models.CharField(
                        choices=[("asked", "Not confirmed yet"), ("given", "Confirmed"), ("withdrawn", "Unsubscribed")],
                        default="given",
                        max_length=16,
                    ),
                ),
                (
                    "schedule",
                    models.CharField(
                        choices=[
                            ("immediate", "At once"),
                            ("hourly", "Hourly"),
                            ("daily", "Daily"),
                            ("weekly", "Weekly, on Monday"),
                        ],
                        default="immediate",
                        max_length=16,
                    ),
                ),
                ("hour", models.PositiveSmallIntegerField(default=8)),
                ("language", models.CharField(blank=True, max_length=8)),
                ("zone", models.CharField(blank=True, max_length=64)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="alert",
            name="profile",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="profiles.profile"
            ),
        ),
        migrations.AddField(
            model_name="alert",
            name="review",
            field=models.CharField(
                blank=True,
                choices=[("held", "Waiting for review"), ("sent", "Sent"), ("dropped", "Dropped")],
                db_default="",
                default="",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="alert",
            name="reviewer",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AlterField(
            model_name="alert",
            name="user",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="alerts",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="alert",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="alerts.alert"
            ),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="way",
            field=models.CharField(
                choices=[
                    ("mail", "Mail"),
                    ("digest", "Digest"),
                    ("webhook", "Webhook"),
                    ("slack", "Slack"),
                    ("teams", "Teams"),
                    ("folder", "Folder"),
                ],
                max_length=8,
            ),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("user", None)), fields=("channel", "instant", "profile"), name="passed_on_once"
            ),
        ),
        migrations.AddField(
            model_name="destination",
            name="profile",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="destinations", to="profiles.profile"
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="destination",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="deliveries",
                to="alerts.destination",
            ),
        ),
    ]
