"""Score an installed `newswatch` on real broadcast sound: the recordings in DATA/audio/real, each one story.

usage: python -m benchmarks.real MEASURE DATA      prints the figures as JSON
MEASURE: words stories mentions

NEWSWATCH and PEER are as for score.py.
"""

import csv
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from itertools import pairwise
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import jiwer
import numpy as np

from benchmarks import material
from benchmarks.material import RATE, STEP
from benchmarks.score import HERE, THREADS, f1, matches, percent, plain, run, words_of

NUMBER = re.compile(
    r"\w*\d\w*|zero|oh|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen(th)?|ninth|hundred|thousand"
    r"|(twen|thir|for|fif|six|seven|eigh|nine)ty|point|percent|dollars",
    re.IGNORECASE,
)


def recordings(data):
    return sorted((data / "audio/real").glob("*.mp3"))


def spoken(text):
    """Words alone. Numbers are left out, since they can be written in several ways."""
    return " ".join(word for word in plain(text.replace("U.S.", "US")).split() if not NUMBER.fullmatch(word))


def written(text):
    """Words with their capitals, and the stops between sentences. Numbers are left out."""
    tokens = re.findall(r"\w+|[.?!](?!\d)", re.sub("['’]", "", text.replace("U.S.", "US")))
    return " ".join((plain(t) or ".") + "^" * t[0].isupper() for t in tokens if not NUMBER.fullmatch(t))


def figures_in(text):
    return {n for n in re.findall(r"\d+(?:\.\d+)?", text.replace(",", "")) if float(n) >= 10 or "." in n}


def blindly_cut(samples):
    """Pieces of 15 to 25 s, each ending in its quietest 0.6 s."""
    level = np.convolve((samples.reshape(-1, STEP) ** 2).mean(1), np.ones(60), "same")
    cuts = [0]
    while len(level) - cuts[-1] > 2500:
        cuts.append(cuts[-1] + 1500 + int(level[cuts[-1] + 1500 : cuts[-1] + 2500].argmin()))
    return [samples[a * STEP : b * STEP] for a, b in pairwise([*cuts, len(level)]) if b - a > 20]


def words(data, tmp):
    """Errors against the scripts, and speed, beside the tuned peer. Run it on an idle machine."""
    paths = [path for path in recordings(data) if path.with_suffix(".script").exists()]
    scripts = [path.with_suffix(".script").read_text("utf-8") for path in paths]
    sounds = [material.load(path) for path in paths]
    waves = [material.save(tmp / f"{path.stem}.wav", [sound]) for path, sound in zip(paths, sounds)]
    pieces = [
        [material.save(tmp / f"{n}-{k}.wav", [x]) for k, x in enumerate(blindly_cut(s))] for n, s in enumerate(sounds)
    ]
    command = [
        sys.executable,
        HERE / "peer/transcribe.py",
        Path(os.environ["PEER"]) / "tuned",
        THREADS,
        *sum(pieces, []),
    ]
    reply = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    theirs = [" ".join(reply["texts"][str(piece)] for piece in own) for own in pieces]

    def timed(inputs):
        start = time.perf_counter()
        return run("transcribe", inputs, "--language", "en-us", "--threads", THREADS), time.perf_counter() - start

    _, start_up = timed([material.save(tmp / "brief.wav", [sounds[0][:RATE]])])
    results, seconds = timed(waves)
    ours = [" ".join(word["text"] for word in words_of(result)) for result in results]
    figures = {"vs_tuned": round(reply["seconds"] / (seconds - start_up), 2)}
    for name, form in (("wer", spoken), ("written", written)):
        for suffix, texts in (("", ours), ("_peer", theirs)):
            figures[name + suffix] = percent(jiwer.wer([*map(form, scripts)], [*map(form, texts)]))
    chunks = sum(jiwer.process_words([*map(spoken, scripts)], [*map(spoken, ours)]).alignments, [])
    figures["longest_invention"] = max(
        (c.hyp_end_idx - c.hyp_start_idx for c in chunks if c.type == "insert"), default=0
    )
    figures["longest_loss"] = max((c.ref_end_idx - c.ref_start_idx for c in chunks if c.type == "delete"), default=0)
    figures["digits"] = percent(
        np.mean([n in figures_in(text) for s, text in zip(scripts, ours) for n in figures_in(s)])
    )
    return figures


def stories(data, tmp):
    """How many stories each recording is cut into, the changes found when all are joined, and the titles' length."""
    paths = recordings(data)
    sounds = [np.r_[material.load(path), material.pause(0.6)] for path in paths]
    *results, joined = run("process", [*paths, material.save(tmp / "joined.wav", sounds)], "--language", "en")
    found = [story for result in results for story in result["stories"]]
    wanted = np.cumsum([len(sound) for sound in sounds])[:-1] / RATE
    cuts = [story["start"] for story in joined["stories"][1:]]
    lengths = [len(story["title"]) for story in found]
    return {
        "stories_a_recording": round(len(found) / len(paths), 2),
        "joined_f1": f1(matches(cuts, wanted, 5), len(cuts), len(wanted)),
        "median_title": median(lengths),
        "longest_title": max(lengths),
    }


def mentions(data, tmp):
    """Of the things in mentions.tsv, how many that were said, and that were not, raise an alert and are found."""
    with open(data / "audio/real/mentions.tsv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        web, metrics = (f"127.0.0.1:{s.getsockname()[1]}" for s in (a, b))
    (tmp / "site.yaml").write_text(f'data: data\nweb: {{listen: "{web}"}}\nmetrics: {{listen: "{metrics}"}}\n')
    command, config = shlex.split(os.environ.get("NEWSWATCH", "newswatch")), ["--config", tmp / "site.yaml"]

    def newswatch(*args):
        return subprocess.run([*command, *args, *config], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def call(path, body=None):
        url = path if path.startswith("http") else f"http://{web}/api/v1/{path}"
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        with urllib.request.urlopen(urllib.request.Request(url, body and json.dumps(body).encode(), headers)) as reply:
            return json.load(reply)

    token = newswatch("user", "add", "reader@example.org", "--token")
    server = subprocess.Popen([*command, "serve", *config], stdout=sys.stderr)
    try:
        while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", int(web.split(":")[1]))):
            time.sleep(0.2)
        for name in dict.fromkeys(row["recording"] for row in rows):
            own = [row for row in rows if row["recording"] == name]
            for row in own:
                wish = row["query"] if row["field"] == "text" else [row["query"]]
                row["profile"] = call("profiles", {"name": f"{name} {row['query']}", row["field"]: wish})["id"]
            newswatch("ingest", data / f"audio/real/{name}.mp3", "--channel", name, "--language", "en", "--alert")
            page, alerted = {"next": "alerts"}, set()
            while page["next"]:
                page = call(page["next"])
                alerted |= {profile["id"] for alert in page["results"] for profile in alert["profiles"]}
            for row in own:
                key, query = {"text": "q", "names": "name", "places": "place"}[row["field"]], row["query"]
                asked = {key: f'"{query}"' if key == "q" and " " in query else query, "channel": name, "mode": "words"}
                row["alert"], row["search"] = (
                    row["profile"] in alerted,
                    bool(call("search?" + urlencode(asked))["results"]),
                )
    finally:
        server.terminate()
        server.wait()
    figures = {}
    for way in ("alert", "search"):
        figures[f"{way}_recall"] = percent(np.mean([row[way] for row in rows if row["said"] == "1"]))
        figures[f"{way}_false"] = sum(row[way] for row in rows if row["said"] == "0")
    wrong = [row for row in rows if {row["alert"], row["search"]} != {row["said"] == "1"}]
    return figures | {"wrong": [f"{row['query']} (alert {row['alert']:d}, search {row['search']:d})" for row in wrong]}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[2])
        print(
            json.dumps(
                {f.__name__: f for f in (words, stories, mentions)}[sys.argv[1]](folder.resolve(), Path(scratch))
            )
        )
