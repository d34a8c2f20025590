"""How well, and at what cost, the screen is read. See docs/benchmarks/screen.md.

usage: python -m benchmarks.screen CACHE [--part development] [--real DIR] [--clips N] [--bulletins N] [--seed N]
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import jiwer

from appliance import batch
from appliance.job import Job
from appliance.timeline import ScreenText
from benchmarks.screen import bulletins, clips
from benchmarks.screen.layouts import FONTS, Layout
from benchmarks.screen.programmes import Strap
from examples import BULLETIN, JINGLES

MOST_ERRORS = 0.02  # of a strap's characters


def score_clip(found: tuple[ScreenText, ...], straps: list[Strap], items: list[str], language: str) -> Counter[str]:
    def plain(text: str) -> str:
        return ("" if language == "ja" else " ").join(text.casefold().split())

    counts, unused = Counter({"straps": len(straps), "items": len(items)}), set(found)
    for strap in straps:
        during = [text for text in found if text.start < 1000 * strap.end and text.end > 1000 * strap.start]
        errors = {text: jiwer.cer(plain(strap.text), plain(text.text)) for text in during}
        if errors and errors[best := min(errors, key=errors.__getitem__)] < 0.5:
            unused.discard(best)
            counts["read"] += errors[best] <= MOST_ERRORS
            counts["of the right kind"] += best.kind == strap.kind
    crawled = {plain(text.text) for text in found if text.kind == "ticker"}
    counts["items read whole"] = sum(plain(item) in crawled for item in items)
    counts["false straps"] = sum(text.kind in ("headline", "name") for text in unused)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("cache", type=Path, help="where the generated programmes are kept")
    parser.add_argument("--part", choices=FONTS, default="held-out")
    parser.add_argument("--real", type=Path, help="real MP4s, as scenes; those with a .txt have their ticker checked")
    parser.add_argument("--clips", type=int, default=16)
    parser.add_argument("--bulletins", type=int, default=4)
    parser.add_argument("--seed", type=int, default=4200, help="the number of the first layout")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)

    for truth in sorted(args.real.glob("*.txt")) if args.real else ():
        items = [one.text for one in clips.read_screen(truth.with_suffix(".mp4"), "en").texts if one.kind == "ticker"]
        print(f"{truth.stem}: {items}, character errors {jiwer.cer(truth.read_text().strip(), ' | '.join(items)):.1%}")

    counts = Counter[str]()
    for number in range(args.seed, args.seed + args.clips):
        language = clips.LANGUAGES[number % len(clips.LANGUAGES)]
        layout, script = Layout.draw(number, args.part, language), clips.script(number, args.part, language)
        straps = clips.made(path := args.cache / f"{args.part}-{number}.ts", layout, script, args.real)
        items = list(script.ticker) if layout.ticker else []
        counts.update(score_clip(clips.read_screen(path, language).texts, straps, items, language))
    print(f"{args.clips} clips: {json.dumps(counts)}")

    counts = Counter[str]()
    for number in range(args.seed, args.seed + args.bulletins):
        layout, (script, names) = Layout.draw(600 + number, args.part, "pt"), bulletins.script(number, args.part)
        clips.made(path := args.cache / f"{args.part}-bulletin-{number}.mkv", layout, script, args.real, BULLETIN)
        counts.update(bulletins.score(batch.process(path, Job(jingles=JINGLES), threads=1), names))
        _, *costs = clips.read_screen(path, "pt")
        decoding, reading = (1000 * cost / script.seconds for cost in costs)
        kind = f"{layout.height} lines, {layout.codec}, {'a' if layout.ticker else 'no'} ticker"
        print(f"{kind}: decoding {decoding:.1f} and reading {reading:.1f} ms a second")
    print(f"{args.bulletins} bulletins: {json.dumps(counts)}")


if __name__ == "__main__":
    main()
