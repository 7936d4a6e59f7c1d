"""Usage: test_corners.py PROGRAM"""

import sys
from pathlib import Path

import png_codec as png
from harness import check, check_equal, lines_of, main, on_both

PROGRAM = Path(sys.argv[1]).resolve()


@on_both("a chessboard has a corner wherever four squares meet")
def chessboard(executor):
    check_equal(lines_of(PROGRAM, f"--{executor}")[1], "corners: 49")


@on_both("the corners of a rectangle in a file are marked, and its sides are not")
def rectangle(executor):
    rows = [[200 if 10 <= r < 30 and 15 <= c < 50 else 0 for c in range(61)] for r in range(43)]
    Path("in.png").write_bytes(png.encode(rows))
    check_equal(lines_of(PROGRAM, f"--{executor}", "in.png")[1], "corners: 4")
    picture = png.decode(Path("out/corners.png").read_bytes())
    red = [(r, c) for r, row in enumerate(picture) for c, x in enumerate(row) if x == (255, 0, 0)]
    corners = [(10, 15), (10, 49), (29, 15), (29, 49)]
    check_equal(len(red), 4 * 13)
    check(
        all(any(max(abs(r - y), abs(c - x)) <= 4 for y, x in corners) for r, c in red),
        "a mark lies away from every corner",
    )
    lines = lines_of(PROGRAM, f"--{executor}", "in.png", "--threshold", 1_000_000)
    check_equal(lines[1], "corners: 0")


if __name__ == "__main__":
    main()
