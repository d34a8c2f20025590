"""`newswatch train`: topic weights from the site's own archive, kept only if they are better."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from appliance.commands.site import open_site
from appliance.errors import NewswatchError
from appliance.files import replacing
from appliance.stories import topics
from appliance.stories.thesaurus import Thesaurus
from appliance.stories.topics import archive, training
from appliance.stories.topics.examples import Example


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=("topics",))
    parser.add_argument(
        "archives",
        nargs="*",
        type=Path,
        metavar="ARCHIVE",
        help="a table or JSON Lines with 'text' and 'topics'; editors' corrections are used as well",
    )
    parser.add_argument("--dry-run", action="store_true", help="report the figures and change nothing")


def run(args: argparse.Namespace) -> None:
    settings = open_site(args.config)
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
    if not outcome.better:
        print("The new weights are no better, so nothing was changed.")
    elif args.dry_run:
        print("The new weights are better. Nothing was changed, as asked.")
    else:
        with replacing(target) as draft:
            draft.write_bytes(outcome.weights)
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
