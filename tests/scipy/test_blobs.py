"""Compares label with SciPy's, and measure_blobs with regionprops, where those are installed.

Usage: test_blobs.py LIBRARY
"""

import ctypes
import sys
from pathlib import Path

from harness import SkipError, check, check_equal, main, on_both

try:
    import numpy as np
    from scipy import ndimage
    from skimage import data, measure
except ImportError:
    np = None

LIBRARY = Path(sys.argv[1]).resolve()


def furrow(executor, batch, eight):
    """The labels, and a row for each blob: its area, its bounds and its two sums."""
    labels, blobs = np.zeros(batch.shape, np.int32), np.zeros((batch.size, 7), np.int64)
    arrays = (np.ascontiguousarray(batch, np.uint8), np.array(batch.shape, np.int64), labels, blobs)
    mask, size, *outputs = (ctypes.c_void_p(array.ctypes.data) for array in arrays)
    find_blobs = ctypes.CDLL(LIBRARY).find_blobs
    find_blobs.restype = ctypes.c_int64
    count = find_blobs(mask, size, ctypes.c_bool(eight), *outputs, ctypes.c_bool(executor == "gpu"))
    return labels, blobs[:count]


def compare(executor, masks):
    if np is None:
        raise SkipError("needs SciPy and scikit-image")
    for number, mask in enumerate(masks()):
        batch = mask.reshape(-1, *mask.shape[-2:])
        for eight in (False, True):
            within_layers = np.zeros((3, 3, 3), bool)
            within_layers[1] = ndimage.generate_binary_structure(2, 1 + eight)
            expected, count = ndimage.label(batch, within_layers)
            labels, blobs = furrow(executor, batch, eight)
            check((labels == expected).all() and len(blobs) == count, (number, eight))
            for region in (each for layer in expected for each in measure.regionprops(layer)):
                top, left, bottom, right = region.bbox
                wanted = [region.area, top, left, bottom - top, right - left, *region.coords.sum(0)]
                check_equal(blobs[region.label - 1].tolist(), wanted)


def photographs():
    for image in (data.coins(), data.camera(), data.page()):
        yield image > 100
    yield np.stack([data.coins() > level for level in (60, 255, 130, 200)])


def patterns():
    rows, cols = np.indices((141, 301))
    ring = np.minimum.reduce([rows, cols, rows[::-1], cols[:, ::-1]])
    yield (ring % 2 == 0) != ((rows == ring + 1) & (cols == ring))  # a spiral
    comb = (cols % 2 == 0) | (rows == 0)
    yield from (comb, comb[::-1], comb.T, comb.T[:, ::-1])
    yield (rows + cols)[:40] % 2


def noise():
    values = np.random.default_rng(1).random((70, 280))
    for density in np.linspace(0, 1, 11):
        yield values < density
    yield from (values[:9].reshape(1, -1) < 0.6, values[:9].reshape(-1, 1) < 0.6)


on_both("photographs, and a batch of them", photographs)(compare)
on_both("a spiral, combs and a chequerboard", patterns)(compare)
on_both("noise of every density, one row and one column", noise)(compare)

if __name__ == "__main__":
    main()
