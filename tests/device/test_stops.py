"""Mistakes in a kernel that stop it, and what they print.

Usage: test_stops.py CHECKED_PROGRAM UNCHECKED_PROGRAM
"""

import sys
from pathlib import Path

from harness import case, check, lines_of, main, run

CHECKED, UNCHECKED = (Path(name).resolve() for name in sys.argv[1:])


def stops(program, mistake, message):
    result = run(program, mistake)
    check(result.returncode == 1, "the program went on")
    check(message in result.stdout, result.stdout + result.stderr)


@case("calls at their very limits do not stop <gpu>")
def limits():
    check(lines_of(CHECKED, "none") == lines_of(UNCHECKED, "none") == [], "one has printed")


for name, mistake, message in (
    ("a pixel beyond the halo", "tile", "(row 6, col -2) with a radius of (0, 0) reaches beyond"),
    ("a window beyond the halo", "window", "(row 0, col 9) with a radius of (1, 1) reaches beyond"),
    ("a running sum beyond a byte", "scan", "cannot hold 256;"),
):
    case(f"{name} stops a checked build <gpu>", CHECKED, mistake, message)(stops)

for name, mistake, message in (
    ("shapes that differ", "shape", "furrow::copy: the output has another shape"),
    ("a zip of different shapes", "zip", "furrow::zip: 'rest' has another shape than 'first'"),
    ("lists that overlap", "overlap", "furrow::copy: an output overlaps"),
    ("rectangles that overlap", "interleaved", "furrow::copy: an output overlaps"),
    ("cuboids that overlap", "cuboids", "furrow::copy: an output overlaps"),
    ("a short output", "room", "furrow::compact: 'out' has room for 299 items, but needs 300"),
    ("a short second output", "rejected", "furrow::split: 'no' has room for 299 items"),
    ("a narrow index", "index", "furrow::for_each: the function's parameter cannot hold"),
    ("narrow positions", "positions", "furrow::where: the output's type cannot number 257 items"),
    ("256 filled into bytes", "fill", "cannot hold 256;"),
    ("an enumerator of 256 filled into bytes", "enumerator", "cannot hold 256;"),
    ("256 as the init of bytes", "init", "cannot hold 256;"),
    ("a total beyond a byte", "total", "cannot hold 256;"),
    ("256 as the constant of bytes", "constant", "cannot hold 256;"),
    ("two totals", "appender", "'total' has 2 elements"),
    ("a total among the items", "total-in-items", "'total' overlaps 'items'"),
    ("an array of each thread", "local-array", "each thread has its own copy of this array"),
    ("a tile of each thread", "local-tile", "declare the tile __shared__"),
):
    case(f"{name} stops any build <gpu>", UNCHECKED, mistake, message)(stops)

main()
