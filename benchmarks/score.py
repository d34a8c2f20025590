"""Score an installed `newswatch` from outside, through its command line and its JSON.

usage: python -m benchmarks.score MEASURE DATA      prints the figures as JSON
MEASURE: speed words vocabulary show stories topics names

NEWSWATCH is the command to run (default: newswatch). `speed` and `words` also need PEER, the folder that
peer/export.py wrote. Needs peer/requirements.txt; torch and transformers only for the export.
"""

import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import jiwer
import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import roc_auc_score

from benchmarks import material
from benchmarks.material import RATE
from models.recordings import plain

HERE = Path(__file__).parent
THREADS = "2"


def run(verb, inputs, *options):
    """The product's result for each input."""
    with tempfile.TemporaryDirectory() as out:
        command = shlex.split(os.environ.get("NEWSWATCH", "newswatch"))
        subprocess.run([*command, verb, *inputs, "--out", out, *options], check=True, stdout=sys.stderr)
        return [json.loads((Path(out) / f"{path.stem}.json").read_text("utf-8")) for path in inputs]


def words_of(result):
    return [word for turn in result["turns"] for word in turn["words"]]


def heard(result):
    return plain(" ".join(word["text"] for word in words_of(result)))


def percent(x):
    return round(100 * float(x), 2)


def f1(hits, found, wanted):
    return round(2 * hits / (found + wanted), 3)


def matches(found, wanted, tolerance):
    """How many of the wanted times have a found time of their own within the tolerance."""
    near = np.abs(np.subtract.outer(found, wanted)).reshape(len(found), len(wanted)) <= tolerance
    return int(near[linear_sum_assignment(near, maximize=True)].sum())


def peer(variant, clips, tmp, longest, threads=THREADS):
    """(seconds, text) from the peer, which gets the clips ready joined into pieces of up to `longest` seconds."""
    pieces = [[]]
    for clip in clips:
        if pieces[-1] and sum(map(len, pieces[-1])) + len(clip) > longest * RATE:
            pieces.append([])
        pieces[-1].append(clip)
    files = [material.save(tmp / f"piece{n}.wav", piece) for n, piece in enumerate(pieces)]
    command = [sys.executable, HERE / "peer/transcribe.py", Path(os.environ["PEER"]) / variant, threads, *files]
    reply = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return reply["seconds"], plain(" ".join(reply["texts"].values()))


def speed(data, tmp):
    """Times real time on continuous English speech, less start-up; the best of two alternating rounds."""
    clips, text = material.reading(data, "en")
    whole, brief = material.save(tmp / "whole.wav", clips), material.save(tmp / "brief.wav", [clips[0][:RATE]])
    seconds, times, errors = sum(map(len, clips)) / RATE, {}, {}

    def timed(name, verb, path):
        start = time.perf_counter()
        (result,) = run(verb, [path], "--language", "en", "--threads", THREADS)
        times.setdefault(name, []).append(time.perf_counter() - start)
        return result

    for _ in range(2):
        for variant in ("stock", "tuned"):
            spent, said = peer(variant, clips, tmp, longest=20)  # its fastest
            times.setdefault(variant, []).append(spent)
            errors[variant] = jiwer.wer(plain(text), said)
        for verb in ("transcribe", "process"):
            timed(f"{verb} start", verb, brief)
            errors[verb] = jiwer.wer(plain(text), heard(timed(verb, verb, whole)))
    best = {name: min(values) for name, values in times.items()}
    rate = {name: seconds / (best[name] - best.get(f"{name} start", 0)) for name in errors}
    return {
        **{f"{name}_xrt": round(value, 1) for name, value in rate.items()},
        **{f"{name}_wer": percent(value) for name, value in errors.items()},
        "transcribe_vs_tuned": round(rate["transcribe"] / rate["tuned"], 2),
        "process_vs_tuned": round(rate["process"] / rate["tuned"], 2),
        "start_seconds": round(best["process start"], 1),
    }


def words(data, tmp):
    """Error rates on long recordings, the longest run of lost words, and how well confidence finds errors."""
    figures, right, confidence, lost = {}, [], [], 0
    music = [material.load(row["path"]) for row in material.rows(data, "music")]
    for name, lang in (("pt", "pt"), ("es", "es"), ("en", "en"), ("en_over_music", "en"), ("ja", "ja")):
        clips, text = material.reading(data, lang)
        if name == "en_over_music":  # 6 dB under the speech
            rng = random.Random(0)
            clips = [clip + 0.5 * material.bed(music, len(clip), rng) for clip in clips]
        try:
            (result,) = run("transcribe", [material.save(tmp / f"{name}.wav", clips)], "--language", lang)
        except subprocess.CalledProcessError:
            figures[name] = 100.0
            continue
        if lang == "ja":  # characters, not words
            figures[name] = percent(jiwer.cer(plain(text).replace(" ", ""), heard(result).replace(" ", "")))
            continue
        aligned = jiwer.process_words(plain(text), heard(result))
        figures[name] = percent(aligned.wer)
        if name == lang:
            figures[f"{name}_peer"] = percent(
                jiwer.wer(plain(text), peer("fp32", clips, tmp, longest=0)[1])
            )  # its most accurate
        confidence += [word["confidence"] for word in words_of(result) for _ in plain(word["text"]).split()]
        for span in aligned.alignments[0]:
            right += [span.type == "equal"] * (span.hyp_end_idx - span.hyp_start_idx)
            lost = max(lost, span.ref_end_idx - span.ref_start_idx if span.type == "delete" else 0)
    (result,) = run("transcribe", [material.save(tmp / "music.wav", music)], "--language", "en")
    tenths = np.minimum(np.array(confidence) * 10, 9).astype(int)
    return figures | {
        "longest_loss": lost,
        "confidence_auc": round(roc_auc_score(right, confidence), 3),
        "calibration_error": percent(np.abs(np.bincount(tenths, np.subtract(confidence, right))).sum() / len(right)),
        "words_in_music": len(words_of(result)),
    }


def vocabulary(data, tmp):
    """Rare words missed at first: the share recovered when they are listed among 2,000 other names."""
    clips, text = material.reading(data, "en")
    path, truth = material.save(tmp / "en.wav", clips), plain(text)
    before = heard(run("transcribe", [path], "--language", "en")[0])
    missed = {w for w, n in Counter(truth.split()).items() if n <= 2 and len(w) >= 5} - set(before.split())
    known = {
        e["text"] for file in data.glob("text/ner-uner-*") for row in material.records(file) for e in row["entities"]
    }
    others = random.Random(0).sample(sorted(name for name in known if plain(name) not in truth), 2000)
    scores = {}
    for name, listed in (("with", sorted(missed) + others), ("others_only", others)):
        (tmp / "list.txt").write_text("\n".join(listed), "utf-8")
        scores[name] = heard(run("transcribe", [path], "--language", "en", "--vocabulary", tmp / "list.txt")[0])
    return {
        "missed": len(missed),
        "recovered": percent(len(missed & set(scores["with"].split())) / len(missed)),
        "gain": percent(jiwer.wer(truth, before) - jiwer.wer(truth, scores["with"])),
        "harm": percent(jiwer.wer(truth, scores["others_only"]) - jiwer.wer(truth, before)),
    }


def track(spans, key, length):
    """A label every 10 ms from a list of spans."""
    labels = np.full(length, "", dtype=object)
    for span in spans:
        labels[round(span["start"] * 100) : round(span["end"] * 100)] = span.get(key) or ""
    return labels.astype(str)


def speaker_errors(truth, found):
    """(wrong, spoken) frames under the best pairing of speakers, leaving out 0.25 s around each change."""
    scored = np.convolve(np.r_[False, truth[1:] != truth[:-1]], np.ones(51), "same") == 0
    truth, found = truth[scored], found[scored]
    overlap = np.array([[((truth == a) & (found == b)).sum() for b in set(found) - {""}] for a in set(truth) - {""}])
    agreed = overlap[linear_sum_assignment(overlap, maximize=True)].sum()
    return np.array([((truth != "") | (found != "")).sum() - agreed, (truth != "").sum()])


def show(data, tmp):
    """Sound classes, speakers and jingles on three assembled bulletins, and speakers on real broadcasts."""
    shows = [material.show(data, seed, tmp) for seed in range(3)]
    results = run("process", [path for path, _ in shows], "--language", "en", "--jingles", tmp / "jingles")
    agree, errors, jingles, anchor = {"speech": [], "sound": [], "gender": [], "background": []}, 0, 0, 0
    for (_, labels), result in zip(shows, results):
        kind, speaker, gender, background = labels.T
        speakers = {s["id"]: s for s in result["speakers"]}
        turns = [speakers[turn["speaker"]] | turn for turn in result["turns"]]
        found, spoken = track(result["segments"], "kind", len(kind)), kind == "speech"
        agree["speech"] += list(((found == "speech") == spoken)[kind != "gap"])
        agree["sound"] += list((found == kind)[np.isin(kind, ("music", "noise", "silence"))])
        in_turn = spoken & (track(turns, "speaker", len(kind)) != "")
        agree["gender"] += list((track(turns, "gender", len(kind)) == gender)[in_turn])
        agree["background"] += list((track(turns, "background", len(kind)) == background)[in_turn])
        errors += speaker_errors(speaker, track(turns, "speaker", len(kind)))
        said = track(turns, "role", len(kind)) == "anchor"
        anchor += np.array([(said & (speaker == "anchor")).sum(), said.sum(), (speaker == "anchor").sum()])
        wanted = np.flatnonzero((kind[1:] == "jingle") & (kind[:-1] != "jingle")) / 100
        starts = [s["start"] for s in result["segments"] if s["kind"] == "jingle"]
        jingles += np.array([matches(starts, wanted, 0.2), len(starts), len(wanted)])
    figures = {name: percent(np.mean(values)) for name, values in agree.items()}
    figures |= {"der": percent(errors[0] / errors[1]), "anchor_f1": f1(*anchor), "jingle_f1": f1(*jingles)}
    real, errors = (
        [row["path"] for row in material.rows(data, "broadcast") if row["path"].with_suffix(".rttm").exists()],
        0,
    )
    for path, result in zip(real, run("process", real, "--language", "en") if real else []):
        lines = [line.split() for line in path.with_suffix(".rttm").read_text().splitlines()]
        spans = [{"start": float(f[3]), "end": float(f[3]) + float(f[4]), "speaker": f[7]} for f in lines]
        length = round(result["duration"] * 100)
        errors += speaker_errors(track(spans, "speaker", length), track(result["turns"], "speaker", length))
    return figures | ({"der_broadcast": percent(errors[0] / errors[1])} if real else {})


def stories(data, tmp):
    """F1 of story changes within 5 s, from the transcripts of real programmes."""
    figures = {}
    for file in sorted(data.glob("text/broadcast-*.jsonl")):
        programmes, lang = material.records(file), file.stem[-2:]
        paths = [tmp / f"{lang}{n}.vtt" for n in range(len(programmes))]
        changes = [material.subtitles(programme, path) for programme, path in zip(programmes, paths)]
        counts = 0
        for wanted, result in zip(changes, run("process", paths, "--language", lang)):
            pairs = list(zip(result["stories"], result["stories"][1:]))
            found = [b["start"] for _, b in pairs]
            plain_cuts = [b["start"] for a, b in pairs if "advert" not in (a["kind"], b["kind"])]
            hits = matches(found, wanted, 5)
            false = len(plain_cuts) - matches(plain_cuts, wanted, 5)  # the sources leave most adverts unmarked
            adverts = sum(s["end"] - s["start"] for s in result["stories"] if s["kind"] == "advert")
            if lang == "pt" or adverts > 0.4 * result["duration"]:  # no adverts there; too many to believe
                false = len(found) - hits
            counts += np.array([hits, hits + false, len(wanted)])
        figures |= {lang: f1(*counts), f"{lang}_changes": int(counts[2])}
    return figures


def indexed(items, tmp):
    """Up to 600 of a set's texts, each with the story that the product makes of it."""
    items = random.Random(0).sample(items, min(len(items), 600))
    paths = [tmp / f"{n}.txt" for n in range(len(items))]
    for row, path in zip(items, paths):
        path.write_text(f"{row['title']}.\n{row['text']}" if "title" in row else row["text"], "utf-8")
    return zip(items, (r["stories"][0] for r in run("process", paths, "--language", items[0]["lang"][:2])))


def topics(data, tmp):
    """How often the best top-level topic is the set's label, and how many top-level topics a text gets."""
    figures, counts, deeper = {}, [], []

    def labelled(name):
        return [row for row in material.records(data / f"text/topics-{name}.jsonl") if row["iptc"]]

    def top(story):
        return [topic["id"] for topic in story["topics"] if topic["id"].endswith("000000")]

    for name in sorted(file.stem.removeprefix("topics-") for file in data.glob("text/topics-*.jsonl")):
        results = list(indexed(labelled(name), tmp))
        figures[name] = percent(np.mean([top(story)[:1] == [row["iptc"]] for row, story in results]))
        counts += [len(top(story)) for _, story in results]
        deeper += [len(story["topics"]) > len(top(story)) for _, story in results]
    rng, events = random.Random(0), labelled("wikipedia-events-en")
    pairs = [(a, b) for a, b in (rng.sample(events, 2) for _ in range(400)) if a["iptc"] != b["iptc"]]
    joined = [{"lang": "en", "text": f"{a['text']} {b['text']}", "iptc": {a["iptc"], b["iptc"]}} for a, b in pairs]
    return figures | {
        "topics_a_text": round(float(np.mean(counts)), 2),
        "with_subtopic": percent(np.mean(deeper)),
        "both_of_two": percent(np.mean([row["iptc"] <= set(top(story)) for row, story in indexed(joined, tmp)])),
    }


def names(data, tmp):
    """F1 of the people, places and organisations of a sentence: text and type must both match."""
    types, figures = {"PER": "person", "LOC": "place", "ORG": "organisation"}, {}
    for name, source in (
        ("pt", "uner-bosque-pt"),
        ("en", "uner-pud-en"),
        ("gl", "sli-gl"),
        ("en_upper", "uner-pud-en"),
    ):
        counts, items = 0, material.records(data / f"text/ner-{source}.jsonl")
        if name == "en_upper":
            items = [row | {"text": row["text"].upper()} for row in items]
        for row, story in indexed(items, tmp):
            wanted = {(plain(e["text"]), types[e["type"]]) for e in row["entities"] if e["type"] in types}
            found = {(plain(e["text"]), e["type"]) for e in story["entities"]}
            counts += np.array([len(wanted & found), len(found), len(wanted)])
        figures[name] = f1(*counts)
    return figures


MEASURES = {f.__name__: f for f in (speed, words, vocabulary, show, stories, topics, names)}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(MEASURES[sys.argv[1]](Path(sys.argv[2]), Path(scratch))))
