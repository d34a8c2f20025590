"""`newswatch train`: weights for topics or for story boundaries from the site's own archive, kept only if better."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from appliance.commands.site import open_site
from appliance.config import Settings
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.stories import topics
from appliance.stories.boundaries import calibration, hindsight
from appliance.stories.thesaurus import Thesaurus
from appliance.stories.topics import archive, training
from appliance.stories.topics.examples import Example

if TYPE_CHECKING:
    from appliance.service.archive.models import Channel


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=("topics", "boundaries"))
    parser.add_argument(
        "archives",
        nargs="*",
        type=Path,
        metavar="ARCHIVE",
        help="for topics: a table or JSON Lines with 'text' and 'topics'; editors' corrections are used as well",
    )
    parser.add_argument("--channel", metavar="NAME", help="for boundaries: this channel alone")
    parser.add_argument("--dry-run", action="store_true", help="report the figures and change nothing")


def run(args: argparse.Namespace) -> None:
    if args.what == "boundaries" and args.archives:
        raise NewswatchError("boundaries are learnt from the site's own channels: give no file, or --channel NAME")
    if args.what == "topics" and args.channel:
        raise NewswatchError("topics are learnt for all channels together: leave out --channel")
    settings = open_site(args.config)
    if args.what == "topics":
        _train_topics(args, settings)
        return
    from appliance.service.archive.models import Channel

    channels = Channel.objects.filter(name=args.channel) if args.channel else Channel.objects.all()
    if not channels:
        raise NewswatchError(f"the archive has no channel {args.channel}" if args.channel else "the archive is empty")
    for channel in channels:
        _train_boundaries(channel, args.dry_run)


def _train_boundaries(channel: "Channel", dry_run: bool) -> None:
    from appliance.service.channels import jobs
    from appliance.service.editing import labels

    target = jobs.calibration(channel.name)
    stretches = [
        calibration.Labelled(calibration.drafted(stretch.timeline), stretch.cuts, stretch.known)
        for stretch in tqdm(labels.stretches(channel), channel.name, unit=" stretches", disable=None)
    ]
    cuts = sum(len(stretch.cuts) for stretch in stretches)
    print(f"{channel.name}: {len(stretches):,} stretches with editors' boundaries or headline straps, {cuts:,} cuts")
    if len(stretches) < calibration.FOLDS:
        print(f"It takes {calibration.FOLDS} stretches, so nothing was changed.")
        return
    try:
        current = hindsight.load(target if target.exists() else None)
    except NewswatchError:
        print(f"{target} is damaged, so the new weights are compared with the shipped ones.", file=sys.stderr)
        current = hindsight.shipped()
    before = calibration.tally(stretches, current)
    after = calibration.cross_validate(stretches, hindsight.shipped())
    print(f"{'':16}{'cuts found':>12}{'missed':>12}{'false':>12}")
    for name, (right, found, wanted) in (("in use", before), ("new, held out", after)):
        print(f"{name:16}{right:12,}{wanted - right:12,}{found - right:12,}")
    if _is_to_be_saved(after.is_better_than(before), dry_run):
        weights = calibration.fit(stretches, hindsight.shipped())
        target.parent.mkdir(exist_ok=True)
        _save(target, calibration.as_toml(weights, "Written by `newswatch train boundaries`.").encode())


def _train_topics(args: argparse.Namespace, settings: Settings) -> None:
    target = settings.data / "topics.npz"
    shipped = topics.load(settings.thesaurus)
    stories = [story for path in args.archives for story in _archived(path, shipped.thesaurus)]
    corrected = _corrected()
    print(f"{len(stories):,} stories from archives, {len(corrected):,} corrected by editors")
    if len(stories) + len(corrected) > training.MOST_STORIES:
        print(f"Only the last {training.MOST_STORIES:,} are used.")
    try:
        current = topics.load(settings.thesaurus, target)
    except NewswatchError:
        print(f"{target} is damaged, so the new weights are compared with the shipped ones.", file=sys.stderr)
        current = shipped
    outcome = training.train(
        stories + corrected, shipped, current, lambda all: tqdm(all, unit=" stories", disable=None)
    )
    print(f"Learnt from {outcome.learnt:,}. On {outcome.held_out:,} others, held out:")
    print(f"{'':8}{'best topic':>12}{'precision':>12}{'recall':>12}{'F1':>12}")
    for name, figures in (("in use", outcome.before), ("new", outcome.after)):
        print(f"{name:8}" + "".join(f"{figure:12.1%}" for figure in (*figures, figures.f1)))
    if _is_to_be_saved(outcome.better, args.dry_run):
        _save(target, outcome.weights)


def _is_to_be_saved(is_better: bool, dry_run: bool) -> bool:
    if not is_better:
        print("The new weights are no better, so nothing was changed.")
    elif dry_run:
        print("The new weights are better. Nothing was changed, as asked.")
    return is_better and not dry_run


def _save(target: Path, weights: bytes) -> None:
    with replacing(target) as draft:
        draft.write_bytes(weights)
    print(f"Saved {target}. New stories use it; delete it to go back to the shipped weights.")


def _archived(path: Path, thesaurus: Thesaurus) -> list[Example]:
    found = archive.read(path, thesaurus)
    if found.unknown:
        first = ", ".join(f"{name[:60]!r} (line {line})" for name, line in list(found.unknown.items())[:5])
        print(f"{path}: unknown or ambiguous topics left out ({len(found.unknown):,}): {first}", file=sys.stderr)
    if found.skipped:
        print(f"{path}: rows left out for want of a text or a known topic: {found.skipped:,}", file=sys.stderr)
    return found.examples


def _corrected() -> list[Example]:
    from appliance.service.editing.corrections import corrected_topics

    return [Example(text, tuple(ids)) for text, _, ids in corrected_topics()]
