"""The machine: its clock, disk, processor and models. Both kinds of box need these."""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from difflib import SequenceMatcher

from appliance import hub
from appliance.capture.tape import Tape, now
from appliance.config import Settings
from appliance.native import mlp
from appliance.ops import integrity
from appliance.ops.doctor.diagnosis import Diagnosis, doubt, fault, good
from appliance.processor import cores
from appliance.service.clock import is_synchronised
from appliance.service.retention.disk import free_bytes, hours_left
from appliance.timeline import Audio

MOST_AHEAD_MS = 60_000
FEW_HOURS = 24
LEAST_MEMORY_GB = 3.5
LEAST_LIKENESS = 0.85


def clock(host: Settings) -> Iterator[Diagnosis]:
    stamp = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime())
    if not is_synchronised():
        yield doubt(f"{stamp}, not synchronised", "Schedules follow this clock: install chrony or systemd-timesyncd.")
    else:
        yield good(f"{stamp}, synchronised")
    for tape in Tape.all(host.data):
        if (ahead := tape.status().end - now()) > MOST_AHEAD_MS:
            advice = "The clock was set back. Once it is right, see ChannelAheadOfClock in docs/runbook.md."
            yield fault(f"the recording of {tape.channel} runs {ahead // 1000} s ahead of the clock", advice)


def disk(host: Settings) -> Iterator[Diagnosis]:
    folder = next(path for path in (host.data, *host.data.parents) if path.exists())
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
            trial.write(bytes(1 << 16))
    except OSError as error:
        yield fault(f"cannot write in {folder}: {error.strerror}", "Make room, or give the folder to this user.")
        return
    free = min(free_bytes(folder), shutil.disk_usage(folder).free) / 1e9
    hours = hours_left(host.data, now())
    text = f"{free:.1f} GB free in {folder}" + ("" if hours is None else f", for {hours:.0f} hours of recording")
    if free < host.retention.free_gb:
        yield fault(f"{text}: less than retention.free_gb", "Add disk, or delete what else is on it.")
    elif hours is not None and hours < FEW_HOURS:
        yield doubt(text, "After that the oldest recordings go early. Add disk, or shorten retention.recordings.")
    else:
        yield good(text)


def processor(host: Settings) -> Iterator[Diagnosis]:
    usable, kernels = cores(), mlp.current_kernels()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    text = f"{usable} cores, {memory:.0f} GB of memory, {kernels} kernels"
    if kernels == "portable":
        yield doubt(text, "Recognition is several times as quick with AVX2. In a virtual machine, pass the host's CPU.")
    elif memory < LEAST_MEMORY_GB:
        yield doubt(text, "Give it at least 4 GB.")
    elif host.threads > usable:
        yield doubt(f"{text}, and threads is {host.threads}", "Leave threads out: more than the cores is slower.")
    else:
        yield good(text)


def models(host: Settings) -> Iterator[Diagnosis]:
    damaged = list(integrity.damage())
    missing = [name for name in hub.usual() if not hub.location(name).is_dir()]
    yield from (fault(problem, "Recording goes on meanwhile, and is processed afterwards.") for problem in damaged)
    if missing:
        advice = "Each is downloaded at its first use. Run `newswatch models fetch` to have them now."
        yield doubt(f"not in {hub.store()} yet: {', '.join(missing)}", advice)
    elif not damaged:
        yield good(f"{len(hub.usual())} in {hub.store()}, with the right checksums")
    if not damaged and all(name.startswith("whisper") for name in missing):
        yield _known_answer()


def _known_answer() -> Diagnosis:
    """One turn of the example bulletin."""
    import numpy as np

    from appliance import pipeline
    from appliance.audio import pieces
    from appliance.examples import BULLETIN, TRUTH
    from appliance.media.decoding import Recording

    turn = json.loads(TRUTH.read_bytes())["turns"][1]
    start, end = round(turn["start"] * 1000) - 300, round(turn["end"] * 1000) + 300
    sound = []
    with Recording(BULLETIN) as recording:
        for audio in (part for part in recording.read() if isinstance(part, Audio)):
            if audio.start > end:
                break
            sound.append(audio.between(start, end))
    found = pieces.step(pieces.State(), Audio(0, np.concatenate(sound)), final=True)[1]
    heard = pipeline.hear([pipeline.Request(piece, ("pt",)) for piece in found])
    said = " ".join(word.text for piece in heard for word in piece.utterance.words)
    expected, words = (re.findall(r"\w+", text.lower()) for text in (turn["text"], said))
    if SequenceMatcher(None, expected, words).ratio() < LEAST_LIKENESS:
        advice = f"Delete {hub.store()} and run `newswatch models fetch`. If it stays wrong, test the memory."
        return fault(f"known speech was heard as {said!r}", advice)
    return good("known speech is recognised")
