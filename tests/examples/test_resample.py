"""Usage: test_resample.py PROGRAM"""

import math
import sys
from pathlib import Path

import png_codec as png
from harness import check, check_equal, lines_of, main, on_both

PROGRAM = Path(sys.argv[1]).resolve()
PHOTOGRAPH = Path(__file__).resolve().with_name("data") / "chelsea.png"


def picture():
    return png.decode(Path("out/resample.png").read_bytes())


def expected(image, side, degrees, row, col):
    rows, cols = len(image), len(image[0])
    middle_y, middle_x = (math.ceil(rows / side) - 1) / 2, (math.ceil(cols / side) - 1) / 2
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    y = middle_y + cos * (row - middle_y) + sin * (col - middle_x)
    x = middle_x + cos * (col - middle_x) - sin * (row - middle_y)
    total = [0, 0, 0]
    for r in (math.floor(y), math.floor(y) + 1):
        for c in (math.floor(x), math.floor(x) + 1):
            if not (0 <= r <= 2 * middle_y and 0 <= c <= 2 * middle_x):
                continue
            weight = (1 - abs(y - r)) * (1 - abs(x - c)) / side**2
            for i in range(side**2):
                line = image[min(r * side + i // side, rows - 1)]
                pixel = line[min(c * side + i % side, cols - 1)]
                total = [t + weight * value for t, value in zip(total, pixel, strict=True)]
    return total


@on_both("a photograph is shrunk by area and turned")
def photograph(executor):
    lines = lines_of(PROGRAM, f"--{executor}", PHOTOGRAPH, "--shrink", 4, "--angle", 33)
    check_equal(lines[1], "tensor: 3 x 75 x 113")
    image = png.decode(PHOTOGRAPH.read_bytes())
    for row, pixels in enumerate(picture()):
        for col, pixel in enumerate(pixels):
            exact = expected(image, 4, 33, row, col)
            check(all(abs(a - b) < 0.51 for a, b in zip(pixel, exact, strict=True)), (row, col))


@on_both("a quarter turn is counter-clockwise, and the test card needs no file")
def quarter_turn(executor):
    a, b, c, d = (255, 0, 0), (0, 255, 0), (0, 0, 255), (9, 8, 7)
    file = png.encode([[a, b], [c, d]], list, colour=png.RGB, interlaced=True)
    Path("in.png").write_bytes(file)
    lines_of(PROGRAM, f"--{executor}", "in.png", "--shrink", 1, "--angle", 90)
    check_equal(picture(), [[b, d], [a, c]])
    check_equal(lines_of(PROGRAM, f"--{executor}")[1], "tensor: 3 x 180 x 240")


if __name__ == "__main__":
    main()
