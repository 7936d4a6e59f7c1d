"""Usage: test_blobs.py PROGRAM"""

import sys
from pathlib import Path

import png_codec as png
from harness import check, check_equal, lines_of, main, on_both

PROGRAM = Path(sys.argv[1]).resolve()


@on_both("there are 24 coins, in four rows of six")
def coins(executor):
    lines = lines_of(PROGRAM, f"--{executor}")
    check_equal(lines[-2], "objects: 24")
    found = [line.replace(",", "").split() for line in lines[1:-2]]
    check(all(1000 < int(words[2]) < 3200 for words in found), found)
    check_equal([int(words[6]) // 76 for words in found], sorted([0, 1, 2, 3] * 6))


@on_both("a frame is filled, measured and outlined, and a speck only with a lower --area")
def square(executor):
    inside = {(r, c) for r in range(10, 31) for c in range(40, 61)}
    rows = [[200 * ((r, c) in inside or r == c == 3) for c in range(90)] for r in range(60)]
    rows[20][45:55] = [0] * 10
    Path("in.png").write_bytes(png.encode(rows))
    lines = lines_of(PROGRAM, f"--{executor}", "in.png")
    check_equal(lines[1:3], ["object 1: 441 pixels around row 20, col 50", "objects: 1"])
    shown = png.decode(Path("out/blobs.png").read_bytes())
    red = {(r, c) for r, row in enumerate(shown) for c, rgb in enumerate(row) if rgb[0] > rgb[1]}
    check_equal(red, {(r, c) for r, c in inside if r in (10, 30) or c in (40, 60)})
    check_equal(lines_of(PROGRAM, f"--{executor}", "in.png", "--area", 1)[3], "objects: 2")


if __name__ == "__main__":
    main()
