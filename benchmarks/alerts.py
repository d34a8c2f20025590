"""From audio to mail: speaks the bulletins of alerts.toml, ingests them, and reads what 20 subscribers were sent.

usage: python -m benchmarks.alerts CACHE [BULLETIN ...]      (needs piper-tts; CACHE keeps the speech)
"""

import email
import email.policy
import functools
import hashlib
import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from appliance import config
from appliance.ops import upgrade
from benchmarks.score import f1, matches
from examples import JINGLES
from examples.making.music import jingle
from examples.making.voices import RATE, piper, sentences

SCRIPTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
TOLERANCE = 5000
# Seconds of silence are drawn from one range everywhere, so that no pause gives a story's start away.
PAUSES = 0.3, 0.8


class Item(NamedTuple):
    start: int
    about: str
    wanted: list[str]


@functools.cache
def voice(name: str):
    return piper(f"en/en_US/{name}/medium/en_US-{name}-medium.onnx")


def spoken(name: str, sentence: str, cache: Path) -> np.ndarray:
    kept = cache / f"{name}-{hashlib.sha256(sentence.encode()).hexdigest()[:16]}.npy"
    if not kept.exists():
        np.save(kept, voice(name)(sentence))
    return np.load(kept)


def record(script: list[dict], path: Path, aired: int, cache: Path) -> list[Item]:
    """Writes the bulletin. An item starts at its first word."""
    random, parts, items = np.random.default_rng(0), [], []
    for item in script:
        starts = []
        for name, text in item["lines"]:
            for sentence in sentences(text):
                if name != "jingle":
                    starts.append(aired + sum(map(len, parts)) * 1000 // RATE)
                sound = jingle(text) if name == "jingle" else spoken(name, sentence, cache)
                parts.append(np.pad(sound, (0, round(random.uniform(*PAUSES) * RATE))))
        items.append(Item(starts[0], item.get("about") or item["kind"], item.get("wanted", [])))
    sound = np.concatenate(parts)
    soundfile.write(path, sound + random.normal(0, 0.0003, len(sound)), RATE)
    return items


def subscribe() -> None:
    from appliance.service.accounts.models import User
    from appliance.service.profiles.forms import ProfileForm
    from appliance.service.profiles.models import Profile

    for name, wishes in SCRIPTS["profiles"].items():
        typed = {"name": name, "topics_join": "any", "join": "all", "delivery": "immediate"} | wishes
        user = User.objects.add(f"{name}@example.org")
        ProfileForm(typed, instance=Profile(user=user), user=user).save()


def letters(folder: Path) -> Iterator[tuple[str, int]]:
    """Takes the mail out of the folder: whom each is for, and the instant that its link names."""
    for path in sorted(folder.glob("*.eml")):
        message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        instant = re.search(r"/(\d{13})/?\?key=", message.get_body(("plain",)).get_content())[1]
        yield message["To"].addresses[0].username, int(instant)
        path.unlink()


def changes(channel: str) -> list[int]:
    """Where the archive's stories change. A break is one item, however many adverts it has."""
    from appliance.service.archive.models import Story

    stories = Story.objects.filter(channel__name=channel).order_by("start")
    return [b.start for a, b in pairwise(stories) if not a.kind == b.kind == "advert"]


def judge(name: str, items: list[Item], mail: list[tuple[str, int]]) -> np.ndarray:
    """Prints the faults. A second mail about one story is one of them, and so is one about a headline or an advert."""
    owed = [(profile, item) for item in items for profile in item.wanted]
    wanted = len(owed)
    for profile, instant in mail:
        item = items[max(sum(item.start - 300 <= instant for item in items) - 1, 0)]  # words are timed to about 0.3 s
        if (profile, item) in owed:
            owed.remove((profile, item))
        else:
            print(f"{name}: {profile} was wrongly sent {item.about}")
    for profile, item in owed:
        print(f"{name}: {profile} was not sent {item.about}")
    found, starts = changes(name), [item.start for item in items[1:]]
    for item in items[1:]:
        if not matches(found, [item.start], TOLERANCE):
            print(f"{name}: no cut before {item.about}")
    cuts = matches(found, starts, TOLERANCE), len(found), len(starts)
    return np.array([wanted - len(owed), len(mail), wanted, *cuts])


def figures(name: str, counts: np.ndarray) -> str:
    right, sent, wanted, *cuts = counts.tolist()
    alerts = {"recall": round(right / wanted, 3), "precision": round(right / max(sent, 1), 3)}
    counted = {"alerts_right_sent_wanted": [right, sent, wanted], "changes_right_found_wanted": cuts}
    return json.dumps({"bulletin": name} | alerts | {"changes_f1": f1(*cuts)} | counted)


def main(cache: Path, names: list[str]) -> None:
    """Each bulletin has a channel of its own, so that none is helped by having heard another."""
    cache.mkdir(parents=True, exist_ok=True)
    aired, counts = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1), []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "newswatch.yaml")
        channels = {name: {"source": f"{folder}/{name}", "language": "en", "jingles": str(JINGLES)} for name in names}
        file.write_text(json.dumps({"data": f"{folder}/data", "threads": 1, "channels": channels}))
        settings = config.load(file)
        upgrade.start(settings)
        subscribe()
        for name in names:
            path = Path(folder, f"{name}.flac")
            items = record(SCRIPTS["bulletins"][name], path, int(aired.timestamp()) * 1000, cache)
            options = "--config", file, "--channel", name, "--aired", aired.isoformat(), "--alert"
            subprocess.run([Path(sys.executable).with_name("newswatch"), "ingest", path, *options], check=True)
            counts.append(judge(name, items, list(letters(settings.data / "mail"))))
            print(figures(name, counts[-1]), flush=True)
    print(figures("all", sum(counts)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(SCRIPTS["bulletins"]))
