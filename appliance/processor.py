"""How much of the machine's processor is ours, and how not to waste it."""

import ctypes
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


def keep_freed_memory() -> None:
    """Each layer frees a few megabytes that the next asks for. glibc would give them back, to be cleared afresh."""
    trim_threshold, mmap_threshold = -1, -3  # as in malloc.h
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, 128 << 20)
        mallopt(mmap_threshold, 32 << 20)
