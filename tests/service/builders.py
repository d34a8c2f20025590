"""Timelines, people and mail for tests."""

import email
import email.policy

from django.test import Client
from msgspec.structs import replace

from appliance.service import clock
from appliance.service.accounts.models import User
from appliance.service.alerts import triggers
from appliance.service.profiles.models import Profile
from appliance.service.publishing import storage
from appliance.service.reports.models import Report
from appliance.service.reports.selection import Selection
from appliance.service.setup import host
from appliance.timeline import Entity, Speaker, Story, Timeline, Topic, Turn, Word, join, shifted

T0 = clock.now() // clock.DAY * clock.DAY - clock.DAY + 20 * clock.HOUR  # yesterday at 20:00 UTC
PACE = 400

QUAKE = "Um sismo de magnitude cinco abalou esta manhã a ilha Terceira, nos Açores. Várias casas ficaram destruídas."
STRIKE = "Os professores estão em greve por melhores salários. Muitas escolas fecharam hoje em Ovar e no Porto."
MATCH = "O Benfica venceu o clássico por dois golos. O treinador elogiou os jogadores no final da partida."


def turn(text, start, speaker="S1", language="pt", doubtful=(), spots=()):
    texts = text.split()
    words = [
        Word(w, start + n * PACE, start + (n + 1) * PACE, 0.35 if w in doubtful else 0.98) for n, w in enumerate(texts)
    ]
    words = [replace(word, spots=(spots[word.text],)) if word.text in spots else word for word in words]
    return Turn(start, words[-1].end, speaker, language, tuple(words))


def story(text, start=T0, kind="story", topics=(), entities=(), title=None, vector=(), name=None, **options):
    """A timeline of one finished story."""
    said = turn(text, start, **options)
    record = Story(
        said.start,
        said.end,
        kind,
        title or text.split(".")[0],
        text,
        tuple(Topic(id, id, 0.9) for id in topics),
        tuple(Entity(*entity) for entity in entities),
        tuple(map(float, vector)),
    )
    speaker = Speaker(said.speaker, name, "female", "anchor", (0.6, 0.8))
    return Timeline(said.end, speakers=(speaker,), turns=(said,), stories=(record,))


def words(text, start=T0, **options):
    """A live part: words, and no story yet."""
    said = turn(text, start, **options)
    return Timeline(said.end, turns=(said,))


def bulletin(*texts, start=T0, **options):
    parts = []
    for text in texts:
        parts.append(story(text, parts[-1].end if parts else start, **options))
    return join(parts)


def air(timeline, channel="rtp1", alert=True, run="run"):
    """Store a timeline as the live loop does. Returns the stories that changed."""
    row = storage.channel(channel)
    stories = storage.store(row, timeline, run)
    if alert and stories and (records := (*timeline.turns, *timeline.stories)):
        triggers.alert(row, min(record.start for record in records), stories[-1].end)
    return stories


def ingested(path, timeline, name="rtp1", aired=T0, alert=False):
    """Real media in the archive, under a timeline that was made beforehand."""
    from appliance.job import Job
    from appliance.service.live import ingest
    from appliance.service.live.models import Cursor

    with ingest.enqueued(path, storage.channel(name), Job(), ingest.Options(aired)) as file:
        air(shifted(timeline, file.start), name, alert)
        Cursor.of_file(file).delete()
        storage.trim_programme(file.channel, file.start, file.end)
    return ingest.Ingested(file)


def person(role="subscriber", address=None, **fields):
    return User.objects.add(address or f"{role}{User.objects.count()}@example.org", role, **fields)


def profile(user=None, name="Watch", **fields):
    return Profile.objects.create(user=user or person(), name=name, **fields)


def collected(user, *stories, name="Morning", **fields):
    """A report of some stories, and its items."""
    report = Report.objects.create(owner=user, name=name, **fields)
    return report, [item for story in stories for item in Selection(story, None, None).add_to(report)]


def client(user=None, **options):
    """Signed in as the user, or as a new one with that role; or else a stranger."""
    browser = Client(**options)
    if user:
        browser.force_login(person(user) if isinstance(user, str) else user)
    return browser


def mailbox():
    """Send what is due, and read the mail folder."""
    from appliance.service.alerts import sender

    sender.send_mail()
    files = sorted((host().data / "mail").glob("*.eml"))
    return [email.message_from_bytes(path.read_bytes(), policy=email.policy.default) for path in files]
