"""Where a row of letters is more than one text: a flag and its headline, a name and its role, or two ticker items."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

import numpy as np
from msgspec.structs import replace

from appliance.screen import grid
from appliance.screen.networks import Letter

PLATE_STEP = 30  # in levels of luma
PLATE_SHARE = 0.6  # of the rows just above and below a line, which its letters leave bare
# In pitches:
WIDE_GAP = 3.6
PARTING_GAP, PARTING_BLANK = 2.4, 1.5  # less will do, if so much of it is seen to be blank
PARTING_DASH = 5.2  # with its spaces. A dash within an item takes less


def pitch(letters: Sequence[Letter]) -> float:
    """The usual distance from one letter to the next."""
    distances = sorted(after - before for _, before, after in _steps(letters))
    return fmean(distances[: len(distances) * 4 // 5 + 1]) if distances else 0


def wide(body: np.ndarray, letters: Sequence[Letter]) -> list[int]:
    """The letters that come after more room than a space takes, or after a mark that was not read."""
    width, usual = body.shape[1], pitch(letters)
    is_blank = np.ptp(body, axis=0) < PLATE_STEP
    found = []
    for number, before, after in _steps(letters):
        may_part = after - before > PARTING_GAP * usual and not letters[number].text.islower()
        blank = is_blank[round(before * width) : round(after * width)].sum() / width if may_part else 0
        if after - before > WIDE_GAP * usual or blank > PARTING_BLANK * usual:
            found.append(number)
    return found


def new_plate(body: np.ndarray, letters: Sequence[Letter]) -> list[int]:
    """The letter at which one even plate gives way to another. Each has some room around its letters."""
    height, width = body.shape
    usual = pitch(letters)
    least = usual + 0.4 * height / width
    steps = [step for step in _steps(letters) if step[2] - step[1] > least and not letters[step[0]].text.islower()]
    contrasts = {}
    for number, before, after in sorted(steps, key=lambda step: step[1] - step[2])[:4]:
        left_end, right_start = round(before * width), round(after * width)
        left = body[[0, -1], round(letters[0].place * width) : left_end + 1]
        right = body[[0, -1], right_start : round(letters[-1].place * width) + 1]
        (one, one_share), (other, other_share) = grid.commonest(left), grid.commonest(right)
        between = np.median(body[:, left_end:right_start], axis=0)
        is_one, is_other = (np.abs(between - shade) < PLATE_STEP / 2 for shade in (one, other))
        is_padded = min(is_one.sum(), is_other.sum()) > 0.15 * height
        is_clear = is_padded and min(one_share, other_share) > PLATE_SHARE and abs(one - other) > grid.CONTRAST
        # Where there is more room than a space takes, it is enough that one plate ends.
        is_roomy = after - before > usual + 0.8 * height / width
        plate_ends = any(
            share > PLATE_SHARE and 0.15 * height < min(is_plate.sum(), len(is_plate) - is_plate.sum() - height)
            for share, is_plate in ((one_share, is_one), (other_share, is_other))
        )
        if is_clear or (is_roomy and plate_ends and abs(one - other) > PLATE_STEP / 2):
            contrasts[number] = one_share + other_share + 2 * (after - before) * width / height
    return [max(contrasts, key=contrasts.__getitem__)] if contrasts else []


def with_bars(crawl: np.ndarray, top: int, bottom: int, letters: Sequence[Letter]) -> list[Letter]:
    """With a | for whatever parts two items, though it was read as something else or not at all."""
    marked, usual = list(letters), pitch(letters)
    below = crawl[bottom + 1 : round(bottom + 1 + 0.2 * (bottom - top))]
    for match in re.finditer(r"(?<=. )[-–—Il1](?= .)", "".join(letter.text[:1] for letter in letters)):
        number = match.start()
        if match[0].isalnum():  # a bar reaches below the line
            left, right = (round(letters[number + side].place * crawl.shape[1]) for side in (-1, 1))
            is_bar = len(below) > 0 and np.ptp(below[:, left : right + 1].mean(axis=0)) > grid.CONTRAST
        else:
            is_bar = letters[number + 2].place - letters[number - 2].place > PARTING_DASH * usual
        if is_bar:
            marked[number] = replace(letters[number], text="|")
    for number in reversed(wide(crawl[max(top - 2, 0) : bottom + 2], marked)):
        marked.insert(number, Letter("|", (marked[number - 1].place + marked[number].place) / 2, 1))
    return marked


def _steps(letters: Sequence[Letter]) -> list[tuple[int, float, float]]:
    """Each letter but the first, with the place of the one before it and its own. Spaces are left out."""
    inked = [(number, letter.place) for number, letter in enumerate(letters) if not letter.text.isspace()]
    return [(number, before, after) for (_, before), (number, after) in pairwise(inked)]
