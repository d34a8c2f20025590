"""The example bulletin, and someone who wants to hear of it."""

import dataclasses
from contextlib import closing

from django.template.loader import render_to_string

from appliance import batch
from appliance.driver.threads import local_batcher
from appliance.examples import BULLETIN, JINGLES
from appliance.service.accounts.models import Role, User
from appliance.service.alerts import content, sender
from appliance.service.archive.models import Story
from appliance.service.channels import jobs
from appliance.service.live import ingest
from appliance.service.profiles.models import Profile
from appliance.service.publishing import storage

PROFILES: dict[str, dict[str, object]] = {
    "Sismos": {"text": "sismo, terramoto"},
    "Desporto": {"topics": ["medtop:15000000"]},
}


def subscriber(email: str, language: str) -> User:
    """On a site that is in use, the demonstration makes no operator."""
    role = Role.SUBSCRIBER if User.objects.exists() else Role.OPERATOR
    user = User.objects.filter(email=email.lower()).first() or User.objects.add(email, role, language=language)
    for name, wishes in PROFILES.items():
        Profile.objects.get_or_create(user=user, name=name, defaults=wishes)
    return user


def air() -> list[Story]:
    channel = storage.channel("demo", "Demo")
    job = dataclasses.replace(jobs.job(channel), jingles=JINGLES)
    with closing(local_batcher()) as batcher:
        batch.prepare(job, [BULLETIN], batcher)
        options = ingest.Options(title="Jornal da Noite", alert=True)
        stories = ingest.ingest(BULLETIN, channel, job, batcher, options).stories
    sender.send_mail()
    return stories


def alert_text(user: User) -> str:
    alerts = list(content.gather(list(user.alerts.order_by("id"))).values())
    with user.localised():
        text = "".join(render_to_string("alerts/mail/alert.txt", {"told": told}) for told in alerts[:1])
    return f"Alerts for {user.email}: {len(alerts)}. The first:\n\n{text.strip()}"
