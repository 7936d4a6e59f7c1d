"""Exchanges tensors with NumPy, PyTorch, CuPy and JAX, where those are installed.

Usage: test_frameworks.py LIBRARY
"""

import ctypes
import importlib
import os
import sys
from functools import partial
from pathlib import Path

from harness import SkipError, case, check, check_equal, main

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or JAX takes most of the GPU

LIBRARY = ctypes.CDLL(Path(sys.argv[1]).resolve())
LIBRARY.last_refusal.restype = ctypes.c_char_p

LEGACY, VERSIONED = b"dltensor", b"dltensor_versioned"
open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))


class Exported:
    """A managed tensor of either kind, as from_dlpack wants it."""

    def __init__(self, address, kind, on_gpu):
        self.address = address
        self.kind = kind
        self.on_gpu = on_gpu

    def __dlpack__(self, **_options):
        return new_capsule(self.address, self.kind, None)

    def __dlpack_device__(self):
        return (2 if self.on_gpu else 1, 0)


def call(name, kind, tensor, on_gpu):
    """Furrow's tensor, or the text of its refusal."""
    try:
        capsule = (
            tensor.__dlpack__(max_version=(1, 0)) if kind == VERSIONED else tensor.__dlpack__()
        )
    except TypeError as error:
        raise SkipError("this release has no versioned tensors") from error
    function = LIBRARY[f"{name}_versioned" if kind == VERSIONED else name]
    function.argtypes, function.restype = (ctypes.c_void_p, ctypes.c_bool), ctypes.c_void_p
    address = function(open_capsule(capsule, kind), on_gpu)
    return Exported(address, kind, on_gpu) if address else LIBRARY.last_refusal().decode()


def module(name):
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise SkipError(f"no {name}") from error


def exchange(name, on_gpu, kind):
    framework = module(name)
    swap_channels = partial(call, "swap_channels", kind)
    # JAX takes only dense tensors, and furrow pads rows unless they are a multiple of 128 bytes.
    cols = 32 if name == "jax.numpy" else 31
    pixels = [[[row, col, 200] for col in range(cols + 3)] for row in range(9)]
    place = {"device": "cuda"} if name == "torch" and on_gpu else {}
    image = framework.asarray(pixels, dtype=framework.uint8, **place)

    result = swap_channels(image[1:8:2, 3:], on_gpu)
    check(isinstance(result, Exported), result)
    expected = [[[200.0, col, row] for col in range(3, cols + 3)] for row in range(1, 8, 2)]
    check_equal(framework.from_dlpack(result).tolist(), expected)

    batch = call("swap_in_batch", LEGACY, framework.stack([image, image + 1])[:, 1:8:2, 3:], on_gpu)
    check(isinstance(batch, Exported), batch)
    brighter = [[[value + 1 for value in pixel] for pixel in row] for row in expected]
    check_equal(framework.from_dlpack(batch).tolist(), [expected, brighter])

    check(
        "holds float32" in swap_channels(framework.asarray(image, dtype=framework.float32), on_gpu),
        name,
    )
    check("2 dimensions" in swap_channels(image[0], on_gpu), name)
    if on_gpu:
        check("is on GPU 0" in swap_channels(image, False), name)
    if name != "jax.numpy":  # whose slices are copies
        check("row-major" in swap_channels(image[:, ::2], on_gpu), name)


for kind, suffix in ((LEGACY, ""), (VERSIONED, ", versioned")):
    case(f"NumPy{suffix}", "numpy", False, kind)(exchange)
    case(f"PyTorch{suffix} <cpu>", "torch", False, kind)(exchange)
    case(f"PyTorch{suffix} <gpu>", "torch", True, kind)(exchange)
    case(f"CuPy{suffix} <gpu>", "cupy", True, kind)(exchange)
case("JAX <gpu>", "jax.numpy", True, LEGACY)(exchange)


@case("NumPy and furrow agree on what may be written")
def read_only():
    numpy = module("numpy")
    if numpy.lib.NumpyVersion(numpy.__version__) < "2.3.0":
        raise SkipError("NumPy before 2.3")
    image = numpy.zeros((2, 3, 3), numpy.uint8)
    image.flags.writeable = False
    swapped = numpy.from_dlpack(call("swap_channels", VERSIONED, image, False))
    check(swapped.flags.writeable, swapped.flags)

    items = numpy.zeros(5, numpy.uint8)
    frozen = numpy.from_dlpack(call("freeze", VERSIONED, items, False))
    check_equal((frozen.flags.writeable, frozen.ctypes.data), (False, items.ctypes.data))
    check("is read-only" in call("freeze", VERSIONED, frozen, False), "furrow would write")


main()
