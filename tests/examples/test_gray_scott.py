"""Usage: test_gray_scott.py PROGRAM"""

import sys
from pathlib import Path

import png_codec as png
from harness import check, lines_of, main, on_both

PROGRAM = Path(sys.argv[1]).resolve()
SIDE = 48
CELLS = [(r, c) for r in range(SIDE) for c in range(SIDE)]


def laplacian(field, r, c):
    around = ((r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1))
    return sum(field[y % SIDE, x % SIDE] for y, x in around) - 4 * field[r, c]


def simulated(steps):
    u = {cell: 0.5 if max(cell) < 8 else 1.0 for cell in CELLS}
    v = {cell: 0.25 if max(cell) < 8 else 0.0 for cell in CELLS}
    for _ in range(steps):
        eaten = {at: u[at] * v[at] ** 2 for at in CELLS}
        u, v = (
            {
                at: u[at] + 0.16 * laplacian(u, *at) - eaten[at] + 0.037 * (1 - u[at])
                for at in CELLS
            },
            {at: v[at] + 0.08 * laplacian(v, *at) + eaten[at] - 0.097 * v[at] for at in CELLS},
        )
    return v


@on_both("its picture is that of a plain simulation, in which the drop crosses both edges")
def grows(executor):
    lines_of(PROGRAM, f"--{executor}", "--size", SIDE, "--steps", 60)
    picture = png.decode(Path("out/gray_scott.png").read_bytes())
    v = simulated(60)
    check(v[SIDE - 1, SIDE - 1] > 0.01, "the drop has not crossed the edges")
    for r, c in CELLS:
        expected = min(10 + 640 * v[r, c], 255)
        check(abs(picture[r][c][0] - expected) <= 1, f"row {r}, col {c} is not {expected}")


if __name__ == "__main__":
    main()
