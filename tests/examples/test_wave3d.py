"""Usage: test_wave3d.py PROGRAM"""

import itertools
import math
import sys
from pathlib import Path

import png_codec as png
from harness import check, lines_of, main, on_both

PROGRAM = Path(sys.argv[1]).resolve()


def error_of(executor, side, steps):
    lines = lines_of(PROGRAM, f"--{executor}", "--size", side, "--steps", steps)
    return float(dict(line.split(": ") for line in lines)["error"])


def pressure(side, steps, row, col):
    """In the middle layer, where every wave is upside down."""
    turn = 2 * math.pi / side
    waves = (
        math.cos(turn * n * row)
        * math.cos(turn * (n + 1) * col)
        * math.cos(turn * 0.5 * math.hypot(1, n, n + 1) * steps)
        for n in (1, 2, 3)
    )
    return -sum(waves) / 3


@on_both("halving the cells quarters the error, and the picture is the exact middle layer")
def converges(executor):
    coarse, fine = error_of(executor, 48, 21), error_of(executor, 96, 42)
    check(3.5 < coarse / fine < 4.5, (coarse, fine))
    picture = png.decode(Path("out/wave3d.png").read_bytes())
    for row, col in itertools.product(range(96), repeat=2):
        expected = min(255 - 400 * pressure(96, 42, row, col), 255)
        check(abs(picture[row][col][2] - max(expected, 0)) <= 3, (row, col, expected))


if __name__ == "__main__":
    main()
