"""`newswatch process`: recordings and transcripts in, a file of each format out."""

import argparse
import os
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from appliance import batch
from appliance.commands.inputs import expand
from appliance.commands.options import language_list, positive
from appliance.commands.progress import Progress
from appliance.driver.batcher import Batcher
from appliance.driver.threads import local_batcher
from appliance.errors import NewswatchError, report
from appliance.files import replacing
from appliance.formats import WRITERS
from appliance.job import Job
from appliance.timeline import Timeline


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="audio, video, a transcript, a text or a folder of them")
    add("--out", required=True, type=Path, metavar="DIR", help="where the results go, named after their inputs")
    add("--language", type=language_list, default=("pt",), help="pt (the default), en, es, gl, ja, …; gl,es; or auto")
    add("--format", type=_formats, default=["json"], help=f"any of {','.join(WRITERS)}, or all; the default is json")
    add("--vocabulary", type=Path, metavar="FILE", help="names and phrases to listen for, one a line")
    add("--jingles", type=Path, metavar="DIR", help="samples named opening*, closing*, filler* or break*")
    add("--thesaurus", type=Path, metavar="FILE", help="SKOS or CSV, in place of the IPTC Media Topics")
    add("--service", help="the number or name of a multiplex's service")
    add("--track", help="the number or language of the audio track, or left or right")
    add("--no-screen", action="store_true", help="leave the text in the picture, and any subtitles, unread")
    add("--threads", type=positive, metavar="N", help="the default is one a core")


def run(args: argparse.Namespace, words_only: bool = False) -> int:
    paths = expand(args.inputs)
    job, batcher = _job_and_batcher(args)
    targets = _targets(paths, args.out, args.format, lists=[job.vocabulary, job.thesaurus])
    with suppress(OSError):
        args.out.mkdir(parents=True, exist_ok=True)
    if not (args.out.is_dir() and os.access(args.out, os.W_OK)):
        raise NewswatchError(f"{args.out}: --out must be a folder that you may write to")
    failed = False
    with closing(Progress()) as progress, closing(batcher):
        for path, outcome in batch.run(paths, job, words_only=words_only, batcher=batcher, watch=progress):
            progress.close()
            try:
                if isinstance(outcome, NewswatchError):
                    raise outcome
                _write(outcome, path, targets[path])
                print(f"{path}: {_account(outcome, words_only)}")
            except NewswatchError as error:
                report(error)
                failed = True
    return int(failed)


def _targets(paths: list[Path], out: Path, formats: list[str], lists: list[Path | None]) -> dict[Path, dict[str, Path]]:
    """Each input's result in each format. None of them is a file that the job reads."""
    inputs = {_identity(path) for path in (*paths, *lists) if path} - {None}
    targets: dict[Path, dict[str, Path]] = {path: {} for path in paths}
    for path, stem in _stems(paths).items():
        for name in formats:
            target = out / (stem + WRITERS[name][0])
            if _identity(target) not in inputs:
                targets[path][name] = target
            elif name != "txt" or formats != list(WRITERS):  # `all` on a text, in its own folder, has that one already
                raise NewswatchError(f"{target}: a result would replace this input; choose another --out")
    return targets


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of a file, as on a share that ignores case."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _write(timeline: Timeline, source: Path, targets: dict[str, Path]) -> None:
    for name, target in targets.items():
        try:
            with replacing(target) as draft:
                draft.write_text(WRITERS[name][1](timeline, source.name), "utf-8")
        except OSError as error:
            raise NewswatchError(f"{target}: cannot write this result: {error.strerror}") from error


def _job_and_batcher(args: argparse.Namespace) -> tuple[Job, Batcher]:
    """An option comes before the site's settings."""
    job = Job(args.language, args.vocabulary, args.jingles, args.thesaurus, service=args.service, track=args.track)
    job = replace(job, screen=not args.no_screen)
    if not args.config:
        return job, local_batcher(args.threads)
    from appliance import config
    from appliance.commands.workers import open_batcher

    settings = config.load(args.config)
    vocabulary, thesaurus = job.vocabulary or settings.vocabulary, job.thesaurus or settings.thesaurus
    job = replace(job, vocabulary=vocabulary, thesaurus=thesaurus, gender=settings.gender)
    return job, open_batcher(settings, args.threads)


def _formats(text: str) -> list[str]:
    names = list(WRITERS) if text.lower() == "all" else text.lower().replace(",", " ").split()
    if not names or set(names) - set(WRITERS):
        raise argparse.ArgumentTypeError(f"the formats are {', '.join(WRITERS)}")
    return names


def _stems(paths: list[Path]) -> dict[Path, str]:
    """What the results are called. Namesakes keep their suffix, then their folders, so none replaces another."""
    stems = {path: path.stem for path in paths}
    parts = {path: path.resolve().parts for path in paths}
    for depth in range(1, max(map(len, parts.values())) + 1):
        counts = Counter(stem.casefold() for stem in stems.values())
        for path in [path for path in paths if counts[stems[path].casefold()] > 1]:
            stems[path] = "-".join(parts[path][1:][-depth:])
    if len(set(stems.values())) < len(paths):
        raise NewswatchError("two inputs would get results of the same name: process them into different folders")
    return stems


def _account(timeline: Timeline, words_only: bool) -> str:
    counts = {"words": len(timeline.words)}
    if not words_only:
        counts |= {"speakers": len(timeline.speakers), "stories": sum(s.kind == "story" for s in timeline.stories)}
    if unheard := round(sum(end - start for start, end in timeline.unheard) / 1000):
        counts["seconds of speech without words"] = unheard
    return ", ".join(f"{what} {count}" for what, count in counts.items())
