"""Times every feature at a usual size and at ten times that, and prints a Markdown table.

    python -m benchmarks.features                        all of it
    python -m benchmarks.features export "process: SD"   a group, and the rows whose names start so

Inputs are generated, with the ffmpeg command for media. Commands are called with their models loaded, so
start-up is in the `start` rows alone.
"""

import argparse
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

from benchmarks.features.table import GROUPS, timings


def shown(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("names", nargs="*", metavar="ROW", help=f"the groups are {', '.join(GROUPS)}")
parser.add_argument("--cpu", action="store_true", help="processor time in place of elapsed time")
args = parser.parse_args()
if unknown := {name.partition(":")[0] for name in args.names} - set(GROUPS):
    parser.error(f"there is no group {min(unknown)}")
print("| Feature | Usual size | Usual | Ten times | Ratio |\n|---|---|--:|--:|--:|", flush=True)
for usual, large in timings(args.names or list(GROUPS)):
    one, ten = (timing.processor if args.cpu else timing.elapsed for timing in (usual, large))
    print(f"| {usual.name} | {usual.size} | {shown(one)} | {shown(ten)} | {ten / one:.1f} |", flush=True)
