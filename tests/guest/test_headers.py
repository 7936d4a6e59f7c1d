"""Every header compiles alone and without a warning, and the public ones offer what they should.

A .hpp and every public header also does so as plain C++20, and the public ones as C++23.

Usage: test_headers.py NVCC public|private
"""

import re
import shlex
import sys

from harness import (
    NVCC_FLAGS,
    NVCC_WARNINGS,
    POOL,
    ROOT,
    case,
    check,
    main,
    plain_compiler,
    run,
    scratch_folder,
    succeed,
)

HEADERS = ROOT / "include/furrow"
OPENCV = shlex.split(run("pkg-config", "--cflags-only-I", "opencv4").stdout)

# What the releases give with each header, by a name or two of each family.
CORE = "cpu gpu stream saturate check"
VIEW = f"{CORE} view1d view2d zip counted truncated sampler appender"
MAPS = f"{VIEW} for_each tabulate transform fill copy copy_async"
ARRAY = f"{MAPS} make_array make_pinned_array upload download"
STENCIL = f"{ARRAY} border sampler pattern window window_at sample stencil"
OFFERS = {
    "core.hpp": CORE,
    "view.hpp": VIEW,
    "launch.cuh": ARRAY,
    "device.cuh": "view2d zip saturate is_even border sampler window_at appender",
    "array.cuh": ARRAY,
    "reduce.cuh": f"{ARRAY} reduce reduce_async reduced sum argmax reduce_rows histogram",
    "scan.cuh": f"{ARRAY} inclusive_scan exclusive_scan expand",
    "label.cuh": f"{ARRAY} label label_async connectivity measure_blobs blob",
    "compact.cuh": f"{ARRAY} compact split partition where count is_even",
    "stencil.cuh": STENCIL,
    "filter.cuh": f"{STENCIL} correlate gaussian erode dilate median lbp",
    "bands.cuh": f"{STENCIL} for_each_band band",
}


def source_for(header, *more_names):
    names = OFFERS.get(str(header), "").split()
    names += more_names if "transform" in names else ()
    source = scratch_folder() / "alone.cu"
    uses = "".join(f"using fw::{name};\n" for name in names)
    source.write_text(f"#include <furrow/{header}>\n{uses}")
    return source


def compile_alone(header, is_public):
    if header.suffix == ".cuh" or "__CUDACC__" in (HEADERS / header).read_text():
        # These take all the others through the host compiler too.
        is_outermost = header.name == "furrow.cuh" or header.parent.name == "interop"
        source = source_for(header, "launch", "grid_stride")
        step = "-c" if is_outermost else "-ptx"
        succeed(sys.argv[1], *NVCC_FLAGS, *NVCC_WARNINGS, step, source, "-o", f"{source}.o")
    if header.suffix == ".hpp" or is_public:
        folders = [f"-isystem{flag[2:]}" for flag in OPENCV]
        for standard in ("-std=c++20", "-std=c++23") if is_public else ("-std=c++20",):
            flags = (standard, *folders, "-Wpedantic", "-fsyntax-only")
            succeed(*plain_compiler(), *flags, source_for(header))


for path in sorted(HEADERS.rglob("*.*")):
    name = path.relative_to(HEADERS)
    public = str(name.parent) in (".", "interop")
    if public == (sys.argv[-1] == "public"):
        case(str(name))(POOL.submit(compile_alone, name, public).result)


def among_users_names():
    """nvcc reads `at.row < n` as a template if it knows a function `row`. Macros have no scope."""
    text = "".join(header.read_text() for header in HEADERS.rglob("*.*"))
    members = sorted(set(re.findall(r"(?:\.|->)(\w+)\s+<\s", text)))
    lines = [f"struct own_{name};\nint {name}(own_{name}*);" for name in members]
    lines += ["#include <cub/block/block_reduce.cuh>"]  # whose names are not furrow's to choose
    lines += ["#define near", "#define far", "#define small char", "#define interface struct"]
    lines += ["#include <furrow/furrow.cuh>"]
    source = scratch_folder() / "names.cu"
    source.write_text("\n".join(lines))
    succeed(sys.argv[1], *NVCC_FLAGS, "-ptx", source, "-o", f"{source}.ptx")


if sys.argv[-1] == "public":
    case("a user's functions and the macros of windows.h")(POOL.submit(among_users_names).result)


@case("every header is part of a public one, and so is linted")
def reached():
    source = scratch_folder() / "all.cu"
    source.write_text("#include <furrow/furrow.cuh>\n")
    included = succeed(sys.argv[1], *NVCC_FLAGS, "-MM", source)
    for header in HEADERS.rglob("*.*"):
        check(header.parent.name == "interop" or str(header) in included, header)


main()
