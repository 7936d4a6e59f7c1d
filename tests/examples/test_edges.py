"""Usage: test_edges.py PROGRAM"""

import math
import sys
from pathlib import Path

import png_codec as png
from harness import check, check_equal, lines_of, main, on_both, run

PROGRAM = Path(sys.argv[1]).resolve()


def marked():
    picture = png.decode(Path("out/edges.png").read_bytes())
    return [(r, c) for r, row in enumerate(picture) for c, value in enumerate(row) if value == 255]


@on_both("the edges of the disc lie all around its rim")
def disc(executor):
    lines = lines_of(PROGRAM, f"--{executor}")
    offsets = [(r - 128, c - 128) for r, c in marked()]
    check_equal(lines[1], f"edge pixels: {len(offsets)}")
    check(all(abs(math.hypot(*offset) - 80) < 3 for offset in offsets), "an edge is off the rim")
    check_equal(len({math.atan2(*offset) % math.tau // (math.tau / 90) for offset in offsets}), 90)


@on_both("a step in a file is an edge only above the threshold")
def step(executor):
    Path("in.png").write_bytes(png.encode([[0] * 20 + [100] * 20] * 9))
    lines_of(PROGRAM, f"--{executor}", "in.png", "--threshold", 200)
    check_equal(marked(), [(r, c) for r in range(9) for c in (19, 20)])
    lines = lines_of(PROGRAM, f"--{executor}", "in.png", "--threshold", 300)
    check_equal(lines[1], "edge pixels: 0")


@on_both("--low adds the faint edges that lead to a strong one, and no others")
def hysteresis(executor):
    # The left step fades from 120 to 42 on its way down. The right one is 42 all along.
    rows = [[0] * 10 + [120 - 2 * r] * 20 + [162 - 2 * r] * 10 for r in range(40)]
    Path("in.png").write_bytes(png.encode(rows))

    def edges(*options):
        lines_of(PROGRAM, f"--{executor}", "in.png", *options)
        return marked()

    strong, faint = edges("--threshold", 250), edges("--threshold", 90)
    followed = edges("--threshold", 250, "--low", 90)
    check_equal(followed, [(r, c) for r, c in faint if c < 20])
    check(0 < len(strong) < len(followed) < len(faint), "the picture does not tell them apart")
    check_equal(run(PROGRAM, "--threshold", 100, "--low", 101).returncode, 1)


if __name__ == "__main__":
    main()
