"""Times CuPy's label on the masks of `./dev bench ^label`: the median of 5 runs by the wall clock.

Needs CuPy and a GPU. The masks are those of tests/label/shapes.hpp.
"""

import importlib
import statistics
import time
from typing import Any

Array = Any

SIDE = 8192
SQUARE = 128
RUNS = 5

cupy = importlib.import_module("cupy")
ndimage = importlib.import_module("cupyx.scipy.ndimage")


def scatter(row: Array, col: Array) -> Array:
    bits = (row << 32 ^ col).astype("uint64") + 1
    for _ in range(3):
        bits = (bits ^ bits >> 32) * cupy.uint64(0xD6E8FEB86659FD93)
    return (bits >> 32).astype("int64")


def discs(row: Array, col: Array) -> Array:
    bits = scatter(row // SQUARE, col // SQUARE)
    radius = SQUARE // 8 + bits % (SQUARE // 3)
    room = SQUARE - 2 * radius
    y = row % SQUARE - radius - (bits >> 10) % room
    x = col % SQUARE - radius - (bits >> 20) % room
    return y * y + x * x < radius * radius


def noise(row: Array, col: Array) -> Array:
    return scatter(row, col) % 100 < 50


def spiral(row: Array, col: Array) -> Array:
    ring = cupy.minimum(cupy.minimum(row, SIDE - 1 - row), cupy.minimum(col, SIDE - 1 - col))
    return (ring % 2 == 0) != ((row == ring + 1) & (col == ring))


def main() -> None:
    labels = cupy.empty((SIDE, SIDE), "int32")
    for pattern in (discs, noise, spiral):
        mask = pattern(*cupy.indices((SIDE, SIDE))).astype("uint8")
        for neighbours in (4, 8):
            structure = ndimage.generate_binary_structure(2, neighbours // 4).get()
            seconds = []
            for _ in range(1 + RUNS):
                start = time.perf_counter()
                count = ndimage.label(mask, structure, labels)
                cupy.cuda.get_current_stream().synchronize()
                seconds.append(time.perf_counter() - start)
            median = statistics.median(seconds[1:])
            name = f"label/{pattern.__name__}/{neighbours}"
            print(f"{name:<16} {median * 1e3:9.3f} ms {count:9} blobs", flush=True)


if __name__ == "__main__":
    main()
