"""Builds and runs the PyTorch extension, which compares itself with PyTorch's own operators."""

import importlib
import os
import sys

from harness import ROOT, SkipError, case, check, check_equal, main, scratch_folder, succeed

EXAMPLE = ROOT / "examples/pytorch"
os.environ["TORCH_EXTENSIONS_DIR"] = str(scratch_folder())  # so the cases share one build
sys.path.append(str(EXAMPLE))


def import_torch():
    try:
        return importlib.import_module("torch")
    except ImportError as error:
        raise SkipError("no torch") from error


@case("the extension equals conv2d and nonzero <gpu>")
def extension():
    import_torch()
    lines = succeed(sys.executable, EXAMPLE / "edges.py").splitlines()
    print("".join(f"# {line}\n" for line in lines), end="")
    check_equal([line.partition(";")[0] for line in lines], ["conv2d: equal", "nonzero: equal"])


@case("it takes capsules of both kinds, but none that has been used <gpu>")
def capsules():
    torch = import_torch()
    if torch.__version__ < "2.9":
        raise SkipError("PyTorch before 2.9")
    where_above = importlib.import_module("edges").extension.where_above
    image = torch.eye(2, device="cuda")
    for options, name in (({}, "dltensor"), ({"max_version": (1, 0)}, "dltensor_versioned")):
        capsule = image.__dlpack__(**options)
        check_equal(torch.from_dlpack(where_above(0, capsule, 0.5)).tolist(), [[0, 0], [1, 1]])
        torch.from_dlpack(capsule)
        try:
            where_above(0, capsule, 0.5)
        except TypeError as error:
            check(f"'used_{name}' holds no tensor" in str(error), error)
        else:
            raise AssertionError(f"a used {name} was taken")


main()
