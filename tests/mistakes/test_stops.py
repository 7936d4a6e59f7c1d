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
@on_both("a captured view a column short", "captured", "col 299) is outside a view of 200x299")
@on_both("200 + 200 into a byte", "byte", "cannot hold 400;")
@on_both("a negative result into an unsigned word", "negative", "cannot hold -2;")
@on_both("1e5 into a half", "half", "cannot hold 100000;")
@on_both("the same from a filter", "filter", "cannot hold 100000;")
@on_both("from a few pixels of a large frame", "frame", "cannot hold 100000;")
@on_both("a total beyond an int", "total", "cannot hold 3355443200;")
@on_both("a row's sum beyond 16 bits", "rows", "cannot hold 128000;")
@on_both("a row's maximum beyond a byte", "maxima", "cannot hold 300;")
@on_both("a bin beyond an int", "bins", "cannot hold 3355443200;")
@on_both("a bin beyond 64 bits", "long-bins", "cannot hold 1.08e+19;")
@on_both("a scan beyond a byte", "byte-scan", "the output's type cannot hold")
@on_both("a scan beyond an int", "scan", "a running sum of the scan is beyond")
@on_both("an exclusive one", "exclusive-scan", "a running sum of the scan is beyond")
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
    result = run(UNCHECKED, "gpu", mistake)
    check(result.returncode != 0, "the program went on")
    message = f"go up to {index}, but the function's parameter holds only up to {most};"
    check_equal(result.stdout.count(message), 1)


@on_both("a count beyond its room", "overflowed", "the total is 257, but there is room for only 2 ")
@on_both("the same through a lazy map", "overflowed-lazy", "room for only 2 items")
@on_both("the same for points", "overflowed-points", "room for only 2 items")
@on_both("a count without any room", "no-room", "room for only 0 items")
@on_both("more labels than blobs", "blobs", "but 'blobs' has room for only 10;")
@on_both("512 blobs in bytes", "labels", "has 512 blobs, but the type of 'labels' counts only to")
@on_both("a sum beyond 64 bits", "sum", "cannot hold 1.08e+19;")
@on_both("a predicate that changes its mind", "partition", "held for 300 items and then for 0")
@case("two executables at once <gpu>", "gpu", "executables", "two executables of one captured")
def stops_in_any_build(where, mistake, message):
    result = run(UNCHECKED, where, mistake)
    check(result.returncode != 0, "the program went on")
    check(message in result.stdout + result.stderr, result.stdout + result.stderr)


@on_both("without a mistake, nothing stops")
def runs(where):
    for program in (PROGRAM, UNCHECKED):
        check_equal(run(program, where, "none").returncode, 0)


main()
