"""How much of the machine's processor is ours."""

import math
import os
from contextlib import suppress
from pathlib import Path

QUOTA = Path("/sys/fs/cgroup/cpu.max")  # "250000 100000" is two and a half cores, and "max 100000" is no limit


def cores() -> int:
    """Those that this process may run on, or fewer if its container has a quota."""
    allowed = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):
        quota, period = map(int, QUOTA.read_text().split())
        return min(allowed, math.ceil(quota / period))
    return allowed
