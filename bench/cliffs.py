"""Finds the cliffs among the sweep's filters of frames."""

import re
from collections.abc import Iterator
from itertools import permutations

from results import Measurement, Results

FRAME = re.compile(r"sweep/frame/(\w+)/([a-z]\d+)(?:x(\d))?/([\d.]+)")
MOST_FOR_TWICE_THE_SIZE = 2.6
MOST_OVER_A_LARGER_SIZE = 1.25
MOST_FOR_EACH_CHANNEL = 1.2
# Their time is to grow no faster than their size. The others' sizes step from kernel to kernel.
LADDERS = ("gaussian", "disk")


def cliffs(results: Results) -> list[str] | None:
    """A line for each; None if there is no frame among the results."""
    frames = [
        (found, row)
        for row in results.rows
        if isinstance(row, Measurement) and (found := FRAME.fullmatch(row.name))
    ]
    lines = [
        f"{ours.name}: {ours.seconds / theirs.seconds:.2f}x {theirs.name}, over {limit:g}x"
        for (a, ours), (b, theirs) in permutations(frames, 2)
        for limit in _limits(a, b)
        if ours.seconds > limit * theirs.seconds
    ]
    return lines if frames else None


def _limits(ours: re.Match[str], theirs: re.Match[str]) -> Iterator[float]:
    """How many times as long as the second workload the first may take."""
    if ours.group(1, 2) != theirs.group(1, 2):
        return
    size, other = float(ours[4]), float(theirs[4])
    if size == other and theirs[3] is None:
        yield MOST_FOR_EACH_CHANNEL * int(ours[3])
    elif ours[3] == theirs[3] and ours[1] in LADDERS and size <= 2 * other:
        yield MOST_FOR_TWICE_THE_SIZE if size > other else MOST_OVER_A_LARGER_SIZE
