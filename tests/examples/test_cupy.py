"""Runs the CuPy example, which compares its kernel with CuPy's own operators."""

import importlib.util
import os
import re
import sys

from harness import ROOT, SkipError, case, check, main, scratch_folder, succeed

# CuPy's cache does not notice a change to the headers that a kernel includes.
os.environ["CUPY_CACHE_DIR"] = str(scratch_folder())


@case("a RawKernel finds the peaks that CuPy does <gpu>")
def raw_kernel():
    if importlib.util.find_spec("cupy") is None:
        raise SkipError("no cupy")
    printed = succeed(sys.executable, ROOT / "examples/cupy/peaks.py")
    found = re.fullmatch(r"(\d+) peaks, the same as CuPy finds\n", printed)
    # A fifth of 1,501,500 random pixels are the highest of five.
    check(found and 295_000 < int(found[1]) < 305_000, printed)


main()
