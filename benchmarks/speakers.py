"""Pieces, speakers, gender, roles and known voices, without recognition: python -m benchmarks.speakers DATA [PART...]

PART is any of: show reports two_ways aired crowd gender known meetings changes speed.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from unittest import mock

import numpy as np
import soundfile
from msgspec import to_builtins
from msgspec.structs import replace
from scipy.signal import resample_poly

from appliance.audio import diarisation, pieces, sounds, voices
from appliance.audio.turns import Spoken
from appliance.timeline import RATE, Audio, Floats, Piece, Speaker, Timeline, join
from benchmarks import material, score
from models.voices import corpus, fit_scoring, station
from models.voices.programmes import HOP_SAMPLES, Programme, Studio, load


def cut(samples: Floats) -> list[Piece]:
    return pieces.step(pieces.State(), Audio(0, samples), final=True)[1]


def hear(samples: Floats) -> list[Spoken]:
    confirmed = [replace(piece, speech=sounds.classify(piece).speech) for piece in cut(samples)]
    return [Spoken(p.start, p.end, voices.measure(p), (), "en") for p in confirmed if p.speech]


def follow(spoken: Sequence[Spoken], known: Sequence[Speaker] = ()) -> Timeline:
    return join([diarisation.step(diarisation.State(), spoken, 0, known, final=True)[1]])


def track(timeline: Timeline, key: str, length: int) -> np.ndarray:
    people = {speaker.id: to_builtins(speaker) for speaker in timeline.speakers}
    turns = [people[str(t.speaker)] | {"start": t.start / 1000, "end": t.end / 1000} for t in timeline.turns]
    return score.track(turns, key, length)


def error_rate(programmes: Iterable[Programme]) -> float:
    found = ((p.speakers, track(follow(hear(p.samples)), "id", len(p.speakers))) for p in programmes)
    wrong, spoken = sum(
        score.speaker_errors(truth, ids) if (ids != "").any() else np.full(2, (truth != "").sum())
        for truth, ids in found
    )
    return score.percent(wrong / spoken)


def show(data: Path) -> dict[str, float]:
    """The scorer's bulletins, from the test voices alone."""
    tested, rows = {person.id for person in corpus.people(data, "test")}, material.rows
    errors, anchor, genders = np.zeros(2), np.zeros(3), []
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(
            material, "rows", lambda d, kind: [r for r in rows(d, kind) if kind != "speech" or r["speaker"] in tested]
        ),
    ):
        for seed in range(6):
            path, labels = material.show(data, seed, Path(folder))
            _, speaker, truth, _ = labels.T
            timeline = follow(hear(soundfile.read(path, dtype="float32")[0]))
            ids, found, roles = (track(timeline, key, len(labels)) for key in ("id", "gender", "role"))
            errors += score.speaker_errors(speaker, ids)
            genders += list((found == truth)[(speaker != "") & (ids != "")])
            said, wanted = roles == "anchor", speaker == "anchor"
            anchor += [(said & wanted).sum(), said.sum(), wanted.sum()]
    der = score.percent(errors[0] / errors[1])
    return {"der": der, "gender": score.percent(np.mean(genders)), "anchor_f1": score.f1(*anchor)}


def reports(data: Path) -> dict[str, float]:
    studio = Studio(data, "test")
    return {"der_reports": error_rate(studio.report() for _ in range(40))}


def two_ways(data: Path) -> dict[str, float]:
    studio = Studio(data, "test")
    return {"der_two_ways": error_rate(studio.two_way() for _ in range(30))}


def aired(data: Path) -> dict[str, float]:
    studio = Studio(data, "test")
    bulletins = (studio.bulletin(8) for _ in range(4))
    return {"der_aired": error_rate(Programme(station.aired(b.samples), b.speakers) for b in bulletins)}


def gender(data: Path) -> dict[str, float]:
    """The share of stretches of 1 to 5 s that are right, with each person, and each gender, counting equally."""
    studios = [Studio(data, part) for part in ("train", "tune", "test")]
    takes = [take for studio in studios for take in fit_scoring.sessions(studio) if take.person.gender]
    sample = fit_scoring.sample(takes, np.random.default_rng(0))
    vectors = np.column_stack([sample.embedded.encoded, sample.embedded.timbres, np.ones(len(sample.people))])
    _, people, counts = np.unique(sample.people, return_inverse=True, return_counts=True)
    librispeech, figures = np.char.find(sample.recordings, "librispeech") >= 0, {}
    for name, folds in (("speakers_left_out", people % 10), ("corpus_left_out", librispeech)):
        right = np.zeros(len(folds), bool)
        for fold in np.unique(folds):
            model = fit_scoring.gender(sample._replace(genders=np.where(folds == fold, "", sample.genders)))
            right |= (folds == fold) & ((vectors @ model > 0) == (sample.genders == "f"))
        for source, own in (("librispeech", librispeech), ("common_voice", ~librispeech)):
            shares = [np.average(right, weights=(own & (sample.genders == g)) / counts[people]) for g in "fm"]
            figures[f"{source}_{name}"] = score.percent(np.mean(shares))
    return figures


def crowd(data: Path) -> dict[str, float]:
    """An hour with 81 voices: each test voice but the anchor's is played at five speeds, and counts as five."""
    studio, parts = Studio(data, "test"), []
    anchor, *others = studio.people
    cast = studio.some([(person, speed) for person in others for speed in (16, 18, 20, 22, 25)], 80)
    for reporter, guest in zip(cast[::2], cast[1::2], strict=True):
        behind = studio.pick([[], [], studio.noise, studio.music])
        for who in [(anchor, 20), *[reporter] * 3, guest, guest, *[reporter] * 2, guest, reporter]:
            x = resample_poly(studio.clip(who[0]), 20, who[1])
            x = np.pad(
                studio.over(x, behind if who == reporter else [], 12, 18), (0, 20 * HOP_SAMPLES - len(x) % HOP_SAMPLES)
            )
            parts.append((f"{who[0].id} {who[1]}", x))
    return {"der_crowd": error_rate([studio.joined(parts)])}


def known(data: Path) -> dict[str, float]:
    """Half of the voices are enrolled from one chapter. All then speak from their other chapters, coded."""
    studio, counts = Studio(data, "test"), np.zeros(3)
    prints, heard = {}, {}
    for person in studio.people:
        chapter = person.paths[0].name.split("-")[1]
        samples = [path for path in person.paths if path.name.split("-")[1] == chapter][:4]
        rest = [path for path in person.paths if path.name.split("-")[1] != chapter] or person.paths[4:]
        prints[person.id] = voices.enrol(*(Audio(0, load(path)) for path in samples))
        heard[person.id] = hear(station.coded(np.concatenate([load(path) for path in rest[:3]])))
    # Training voices fill the gallery up to twenty. They never speak, so they can only add errors.
    extras = [person for person in corpus.people(data, "train") if "librispeech" in str(person.paths[0])]
    extras = [person for person in extras if len(load(person.paths[0])) > 10 * RATE][:12]
    prints |= {person.id: voices.enrol(Audio(0, load(person.paths[0]))) for person in extras}
    for _ in range(10):
        enrolled = [person.id for person in [*studio.some(studio.people, 8), *extras]]
        gallery = [Speaker(id, id, voiceprint=prints[id]) for id in enrolled]
        for id, spoken in heard.items():
            names = track(follow(spoken, gallery), "name", spoken[-1].end // 10)
            speaking = track(follow(spoken), "id", len(names)) != ""
            counts += [(names == id).sum(), (names != "").sum(), speaking.sum() * (id in enrolled)]
    return {"known_f": score.f1(*counts), "known_precision": round(counts[0] / counts[1], 3)}


def meetings(data: Path) -> dict[str, float]:
    """AMI excerpts: spontaneous, distant and overlapping speech."""
    programmes, genders = [], []
    for row in material.rows(data, "conversation"):
        samples = soundfile.read(row["path"], dtype="float32")[0][: 30 * RATE]
        lines = [line.split() for line in row["path"].with_suffix(".rttm").read_text().splitlines()]
        spans = [{"start": float(f[3]), "end": float(f[3]) + float(f[4]), "id": f[7]} for f in lines]
        programmes.append(Programme(samples, score.track(spans, "id", len(samples) // HOP_SAMPLES)))
        truth = programmes[-1].speakers.astype("U1")  # an id starts with F or M
        found = np.char.upper(track(follow(hear(samples)), "gender", len(truth)).astype("U1"))
        genders += list((found == truth)[(truth != "") & (found != "")])
    return {"der_meetings": error_rate(programmes), "gender_meetings": score.percent(np.mean(genders))}


def changes(data: Path) -> dict[str, float]:
    """Changes of voice with a piece's edge within half a second, and cuts in running speech where there is none."""
    studio, figures = Studio(data, "test"), {}
    sets = {"bulletins": [studio.bulletin(8) for _ in range(2)], "reports": [studio.report() for _ in range(20)]}
    for name, programmes in sets.items():
        hits, needless = [], 0
        for programme in programmes:
            found, truth = cut(programme.samples), 10 * programme.changes
            hits += [min(abs(piece.end - time) for piece in found) <= 500 for time in truth]
            running = [p.end for p in found[:-1] if p.speech and p.speech[-1][1] == p.end]
            needless += sum(np.abs(truth - time).min() > 500 for time in running)
        minutes = sum(len(programme.samples) for programme in programmes) / RATE / 60
        figures |= {f"{name}_found": score.percent(np.mean(hits)), f"{name}_needless": round(needless / minutes, 2)}
    return figures


def speed(data: Path) -> dict[str, float]:
    """Milliseconds of processor time for each second of a bulletin. Following is timed over four hours of it."""
    samples = Studio(data, "test").bulletin(8).samples
    follow(hear(samples[: 10 * RATE]))
    times, length = [time.process_time()], len(samples) // 16
    found = cut(samples)
    times.append(time.process_time())
    spoken = [Spoken(p.start, p.end, voices.measure(p), (), "en") for p in found if p.speech]
    times.append(time.process_time())
    shifts = range(0, 4 * 3_600_000, length)
    moved = [(s, d, tuple((a + d, b + d) for a, b in s.voice.spans)) for d in shifts for s in spoken]
    follow([replace(s, start=s.start + d, end=s.end + d, voice=replace(s.voice, spans=spans)) for s, d, spans in moved])
    spent = np.diff([*times, time.process_time()]) / [1, 1, len(shifts)] / length * 1e6
    return dict(zip(("pieces_ms", "voices_ms", "speakers_ms"), spent.round(2).tolist(), strict=True))


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (show, reports, two_ways, aired, crowd, gender, known, meetings, changes, speed)
    }
    for name in sys.argv[2:] or parts:
        print(json.dumps(parts[name](Path(sys.argv[1]))), flush=True)
