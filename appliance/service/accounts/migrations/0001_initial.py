import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import appliance.service.accounts.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("email", models.EmailField(max_length=254, unique=True, verbose_name="Email address")),
                (
                    "role",
                    models.CharField(
                        choices=[("subscriber", "Subscriber"), ("editor", "Editor"), ("operator", "Operator")],
                        default="subscriber",
                        max_length=16,
                    ),
                ),
                ("verified", models.BooleanField(default=False)),
                ("is_active", models.BooleanField(default=False)),
                ("joined", models.DateTimeField(default=django.utils.timezone.now)),
                ("language", models.CharField(blank=True, max_length=8, verbose_name="Language")),
                ("zone", models.CharField(blank=True, max_length=64, verbose_name="Time zone")),
                ("wants_mail", models.BooleanField(default=True, verbose_name="Send me alerts by email")),
                ("digest_hour", models.PositiveSmallIntegerField(default=8, verbose_name="Hour of the daily digest")),
                ("webhook", models.URLField(blank=True, max_length=500, verbose_name="Webhook address")),
                ("webhook_secret", models.CharField(default=appliance.service.accounts.models.new_key, max_length=64)),
                (
                    "feed_key",
                    models.CharField(default=appliance.service.accounts.models.new_key, max_length=64, unique=True),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(db_index=True, max_length=64)),
                ("expires", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("due", models.DateTimeField(db_index=True, default=django.utils.timezone.now, null=True)),
                ("sent", models.DateTimeField(null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.CharField(blank=True, max_length=300)),
                ("subject", models.CharField(max_length=300)),
                ("text", models.TextField()),
                ("action", models.CharField(blank=True, max_length=100)),
                ("link", models.TextField(blank=True)),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("hint", models.CharField(max_length=8)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
    ]
