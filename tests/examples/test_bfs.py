"""Usage: test_bfs.py PROGRAM"""

import sys
from pathlib import Path

from harness import check, check_equal, lines_of, main, on_both

PROGRAM = Path(sys.argv[1]).resolve()


def figures_of(executor, side):
    """The program fails unless its distances are those of its plain search."""
    lines = lines_of(PROGRAM, f"--{executor}", "--side", side)[1:]
    return {name: int(value) for name, value in (line.split(": ") for line in lines)}


@on_both("it takes hundreds of steps to cross the square, and reaches nearly all of it")
def crosses(executor):
    for side in (2, 700):
        found = figures_of(executor, side)
        check_equal(found["vertices"], side * side)
        check(side / 2 <= found["farthest"] < 2 * side, found)
        check(found["unreached"] <= side * side / 50 + 1, found)


if __name__ == "__main__":
    main()
