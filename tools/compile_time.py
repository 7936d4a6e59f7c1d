"""`./dev compile-time`: how long nvcc takes over one call of furrow, and over one of its peers."""

import statistics
import tempfile
import time
from pathlib import Path

from tools import needs
from tools.shell import ROOT, output_of

_FLAGS = ("-std=c++20", "--extended-lambda", "-O2", "-DNDEBUG", "-arch=sm_90", "-c")
_RUNS = 3
_FILTERS = ("gaussian", "correlate", "erode", "median", "lbp")
# A file of bench/compile, and the macros that it takes.
_BUILDS = {
    "thrust::transform": ("transform_thrust.cu",),
    "transform": ("transform_furrow.cu",),
    "thrust::copy_if": ("compact_thrust.cu",),
    "compact": ("compact_furrow.cu",),
    "cub::BlockScan": ("block_scan_cub.cu",),
    "a block's scan": ("block_scan_furrow.cu",),
    "blur, Sobel, where": ("chain.cu",),
    **{
        f"{name}, {pixel}": ("filter.cu", f"-DPIXEL={pixel}", f"-D{name.upper()}")
        for name in _FILTERS
        for pixel in ("uint8_t", "float")
    },
}


def run() -> int:
    nvcc = needs.nvcc()
    # In turn, so that a busy spell of the machine slows all.
    rounds = [[_seconds(nvcc, *build) for build in _BUILDS.values()] for _ in range(_RUNS)]
    for name, times in zip(_BUILDS, zip(*rounds, strict=True), strict=True):
        print(f"{name:<20} {statistics.median(times):5.1f} s")
    return 0


def _seconds(nvcc: Path, name: str, *macros: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        files = (ROOT / "bench/compile" / name, "-o", Path(folder, "call.o"))
        start = time.monotonic()
        output_of(nvcc, *_FLAGS, *macros, f"-I{ROOT / 'include'}", *files)
        return time.monotonic() - start
