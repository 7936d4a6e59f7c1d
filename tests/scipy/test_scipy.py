"""Compares the filters with SciPy and scikit-image on photographs, where those are installed.

Usage: test_scipy.py LIBRARY
"""

import ctypes
import itertools
import sys
import warnings
from pathlib import Path

from harness import SkipError, check, main, on_both

try:
    import numpy as np
    from scipy import ndimage
    from skimage import data, feature, morphology
except ImportError:
    np = None

LIBRARY = Path(sys.argv[1]).resolve()
MODES = ("constant", "nearest", "wrap", "reflect", "mirror")  # in the order of fw::border
METHODS = ("default", "ror", "uniform", "nri_uniform")
INTEGERS = ("rows", "cols", "weight_rows", "weight_cols", "on_gpu", "border", "points", "method")


class Request(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_char_p) for name in ("filter", "type")),
        *((name, ctypes.c_void_p) for name in ("image", "out", "weights")),
        *((name, ctypes.c_int64) for name in INTEGERS),
        ("size", ctypes.c_double),
    )


def furrow(executor, name, image, mode, weights=((1,),), **numbers):
    weights = np.ascontiguousarray(weights, np.float64)
    code = np.uint32 if image.dtype == np.uint8 else np.uint64
    out = np.zeros(image.shape, code if name == "lbp" else image.dtype)
    request = Request(
        name.encode(),
        image.dtype.name.encode(),
        *(array.ctypes.data for array in (image, out, weights)),
        *image.shape,
        *weights.shape,
        executor == "gpu",
        MODES.index(mode),
        **numbers,
    )
    run_filter = ctypes.CDLL(LIBRARY).run_filter
    run_filter.restype = ctypes.c_bool
    check(run_filter(ctypes.byref(request)), f"{name} threw")
    return out


def photographs():
    if np is None:
        raise SkipError("needs SciPy and scikit-image")
    return data.coins(), (data.camera() / 3).astype(np.float32)


def check_rounds(found, exact, context):
    slack = 1e-3 + (0.5 if found.dtype == np.uint8 else 0)
    if found.dtype == np.uint8:
        exact = exact.clip(0, 255)
    check(np.abs(found - exact).max() <= slack, context)


@on_both("erode, dilate and median are equal")
def ranks(executor):
    for image, mode in itertools.product(photographs(), MODES):
        lopsided = np.tri(4, 5)
        for mask in (*(np.ones((n, n)) for n in (3, 5, 11)), morphology.disk(3), lopsided):
            for name, peer in ("erode", ndimage.minimum_filter), ("dilate", ndimage.maximum_filter):
                found = furrow(executor, name, image, mode, mask)
                check((found == peer(image, footprint=mask, mode=mode)).all(), (name, mode, mask))
        for radius in (1, 2):
            found = furrow(executor, "median", image, mode, size=radius)
            expected = ndimage.median_filter(image, 2 * radius + 1, mode=mode)
            check((found == expected).all(), ("median", mode, radius))


@on_both("so are wide footprints, opening and closing")
def footprints(executor):
    for image, mode in itertools.product(photographs(), MODES):
        part = image[100:200, 150:300].copy()
        for mask in (np.ones((1, 2)), np.ones((40, 25)), np.tri(4, 5), morphology.disk(19)):
            for name, peer in (
                ("erode", ndimage.minimum_filter),
                ("opening", ndimage.grey_opening),
                ("closing", ndimage.grey_closing),
            ):
                found = furrow(executor, name, part, mode, mask)
                check((found == peer(part, footprint=mask, mode=mode)).all(), (name, mode, mask))
    coins, disk = photographs()[0], morphology.disk(7)
    for name, peer in ("opening", morphology.opening), ("closing", morphology.closing):
        check((furrow(executor, name, coins, "reflect", disk) == peer(coins, disk)).all(), name)


@on_both("correlate, gaussian and box_mean agree to rounding")
def sums(executor):
    for image, mode in itertools.product(photographs(), MODES):
        exact = image.astype(np.float64)
        for shape in ((3, 3), (5, 5), (7, 7), (4, 9), (15, 15)):
            weights = np.random.default_rng(1).normal(1, 2, shape) / np.prod(shape)
            found = furrow(executor, "correlate", image, mode, weights)
            check_rounds(found, ndimage.correlate(exact, weights, mode=mode), (shape, mode))
        for sigma in (0.5, 1, 2.7, 13):
            found = furrow(executor, "gaussian", image, mode, size=sigma)
            check_rounds(found, ndimage.gaussian_filter(exact, sigma, mode=mode), (sigma, mode))
        for box in ((15, 15), (4, 101), (500, 2)):
            found = furrow(executor, "box_mean", image, mode, np.ones(box))
            check_rounds(found, ndimage.uniform_filter(exact, box, mode=mode), (box, mode))


@on_both("lbp is equal wherever no sample is within 0.01 of the centre")
def patterns(executor):
    warnings.filterwarnings("ignore", "Applying `local_binary_pattern` to floating-point")
    for image, (points, radius) in itertools.product(photographs(), ((8, 1), (16, 2), (12, 1.5))):
        exact = image.astype(np.float64)
        clear = np.ones(image.shape, bool)
        for angle in 2 * np.pi * np.arange(points) / points:
            shift = (radius * np.sin(angle), -radius * np.cos(angle))
            sample = ndimage.shift(exact, shift, order=1, mode="grid-constant")
            clear &= np.abs(sample - exact) > 0.01
        check(clear.mean() > 0.3, "too few pixels are compared")
        for number, method in enumerate(METHODS):
            options = {"points": points, "size": radius, "method": number}
            found = furrow(executor, "lbp", image, "constant", **options)
            expected = feature.local_binary_pattern(image, points, radius, method)
            check((found == expected)[clear].all(), options)


def of_volume(executor, volume, modes, sigmas=None, weights=None):
    out = np.zeros_like(volume)
    arrays = (
        volume,
        out,
        np.array(volume.shape, np.int64),
        np.array([MODES.index(mode) for mode in modes], np.int64),
        *(None if given is None else np.array(given, np.float64) for given in (sigmas, weights)),
    )
    pointers = (None if array is None else ctypes.c_void_p(array.ctypes.data) for array in arrays)
    ctypes.CDLL(LIBRARY).filter_volume(*pointers, ctypes.c_bool(executor == "gpu"))
    return out


@on_both("a volume's gaussian, three lists and Laplacian agree, under each border on each axis")
def volumes(executor):
    image = photographs()[1]
    volume = np.stack([image[7 * k : 7 * k + 37, 200:331] for k in range(13)])
    exact = volume.astype(np.float64)
    weights = np.random.default_rng(1).normal(0, 0.4, 12)
    cube = np.einsum("k,i,j->kij", weights[:4], weights[4:7], weights[7:])
    for first, apart in itertools.product(range(5), (0, 1, 2)):
        modes = [MODES[(first + axis * apart) % 5] for axis in range(3)]
        for sigmas in ((1, 1, 1), (2.5, 0, 0.7), (0, 2, 2)):
            expected = ndimage.gaussian_filter(exact, sigmas, mode=modes)
            check_rounds(of_volume(executor, volume, modes, sigmas), expected, (sigmas, modes))
        check_rounds(of_volume(executor, volume, modes), ndimage.laplace(exact, mode=modes), modes)
        if apart == 0:
            expected = ndimage.correlate(exact, cube, mode=modes[0])
            check_rounds(of_volume(executor, volume, modes, weights=weights), expected, modes)


if __name__ == "__main__":
    main()
