"""Mistakes that stop a program, and what they print.

Usage: test_stops.py CHECKED_PROGRAM UNCHECKED_PROGRAM
"""

import sys
from pathlib import Path

from harness import case, check, check_equal, main, on_both, run

PROGRAM, UNCHECKED = (Path(name).resolve() for name in sys.argv[1:])


@on_both("rows and columns swapped", "swapped", "(row 2, col ")
@on_both("the layer given last", "layer-last", ") is outside a view of 2x1x3 (layers x rows x")
@on_both("an offset beyond a window3", "window3", "col 0) is beyond the radius (0, 1, 1)")
@on_both("an index past the end", "one-past", "index 31 is outside a view of size 31")
@on_both("an offset beyond the window", "window", "(row 0, col 2) is beyond the radius (1, 1)")
@on_both("an item beyond the type of init", "init", "'init' cannot hold the item 5000000000")
@on_both("an item beyond an operation's", "operation", "parameter cannot hold the item 5000000000")
@on_both("a fraction given to an int", "parameter", "parameter cannot hold the item 2.5")
@case("the same, in a __device__ lambda <gpu>", "gpu", "lambda", "cannot hold the item 2.5")
@on_both("a row beyond a band's halo", "halo", "is beyond the halo")
@on_both("a tap past the end", "tap", "tap 5 is outside a pattern of size 5")
@case(
    "spare threads of a block <gpu>",
    "gpu",
    "spare-threads",
    "index 31 is outside a view of size 31",
)
@case("a sub-view too long, in a kernel <gpu>", "gpu", "sub", "31 elements from 1 do not lie")
@case("a device view indexed on the host", "host", "index", "device view is touched in host code")
@case("a device image read on the host", "host", "pixel", "device view is touched in host code")
@case("a device volume read on the host", "host", "voxel", "device view is touched in host code")
@case("a device view iterated on the host", "host", "begin", "device view is touched in host code")
@case("a device sampler read on the host", "host", "sampler", "device view is touched in host code")
def stops(where, mistake, message):
    result = run(PROGRAM, where, mistake)
    output = result.stdout + result.stderr
    check(result.returncode != 0, "the program went on")
    check(message in output, output)
    if mistake == "swapped":
        check("is outside a view of 2x3 (rows x cols)" in output, output)


@case("for_each beyond an int <gpu>", "for_each", 2**31 + 9, 2**31 - 1)
@case("tabulate beyond a byte <gpu>", "tabulate", 299, 255)
@case("where beyond an int <gpu>", "where", 2**31 + 9, 2**31 - 1)
@case("where into an output, beyond a byte <gpu>", "where-into", 256, 255)
@case("a count beyond a byte <gpu>", "counted", 256, 255)
@case("more counts than a byte numbers <gpu>", "expand-i", 299, 255)
@case("more items of one count <gpu>", "expand-k", 256, 255)
def stops_unchecked(mistake, index, most):
    result = run(UNCHECKED, mistake)
    check(result.returncode != 0, "the program went on")
    message = f"go up to {index}, but the function's parameter holds only up to {most};"
    check_equal(result.stdout.count(message), 1)


@on_both("without a mistake, nothing stops")
def runs(where):
    check_equal(run(PROGRAM, where, "none").returncode, 0)


main()
