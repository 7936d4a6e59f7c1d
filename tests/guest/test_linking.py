"""Copies of furrow that are built differently share a program, and each runs its own code.

Usage: test_linking.py NVCC
"""

import os
import sys
from pathlib import Path

from harness import (
    NVCC_FLAGS,
    NVCC_WARNINGS,
    POOL,
    UNRUN_KERNELS,
    case,
    check_equal,
    lines_of,
    main,
    on_both,
    plain_compiler,
    runs_on_both,
    scratch_folder,
    succeed,
)

HERE = Path(__file__).resolve().parent
os.environ.update(UNRUN_KERNELS)


def nvcc(*arguments, arch="sm_75"):
    flags = [flag for flag in NVCC_FLAGS if not flag.startswith("-arch")]
    succeed(sys.argv[1], *flags, f"-arch={arch}", *NVCC_WARNINGS, *arguments)


def link(copies, *, shared, flags=()):
    """Unoptimised, so that the linker has every inline function to choose from."""
    folder = scratch_folder()
    parts = []
    for name, (arch, checked) in zip(("first", "second"), copies, strict=True):
        parts.append(folder / (f"lib{name}.so" if shared else f"{name}.o"))
        kind = ("--shared", "-Xcompiler=-fPIC") if shared else ("-c",)
        macros = (f"-DSTAMP_FUNCTION={name}_stamp", f"-DFURROW_CHECKED={checked}")
        nvcc(*kind, *macros, *flags, HERE / "library.cu", "-o", parts[-1], arch=f"compute_{arch}")
    nvcc(*flags, HERE / "stamps.cpp", *parts, "-o", folder / "stamps", arch="compute_75")
    return folder / "stamps"


def each_runs_its_own(name, copies, **options):
    job = POOL.submit(link, copies, **options)

    @on_both(name)
    def runs(executor):
        stamps = [checked + (10 * arch if executor == "gpu" else 0) for arch, checked in copies]
        check_equal(lines_of(job.result(), executor), [" ".join(map(str, stamps))])


def whole_program(folder, *flags):
    nvcc(*flags, HERE / "whole.cu", "-o", folder / "whole")
    return folder / "whole"


def plain_program():
    program = scratch_folder() / "whole"
    succeed(*plain_compiler(), HERE / "whole.cu", "-o", program)
    return program


@case(
    "every family, by the C++ compiler alone and without CUDA's libraries",
    POOL.submit(plain_program),
)
def runs_without_cuda(job):
    check_equal(lines_of(job.result(), "cpu"), ["furrow ran on the cpu"])


@case("a .cpp file, which nvcc hands straight to the C++ compiler")
def plain_by_nvcc():
    source = scratch_folder() / "plain.cpp"
    source.write_text("#include <furrow/launch.cuh>\n")
    nvcc("-c", source, "-o", source.with_suffix(".o"))


runs_on_both(
    "every family, with -rdc=true and per-thread default streams",
    whole_program,
    "-rdc=true",
    "--default-stream=per-thread",
)
each_runs_its_own("two translation units", [(75, 1), (75, 1)], shared=False)
each_runs_its_own("two shared libraries", [(75, 1), (75, 1)], shared=True)
each_runs_its_own(
    "two with -rdc=true, one checked", [(75, 1), (75, 0)], shared=False, flags=["-rdc=true"]
)
each_runs_its_own("two shared libraries, one checked", [(75, 0), (75, 1)], shared=True)
each_runs_its_own("two shared libraries for two architectures", [(75, 0), (80, 0)], shared=True)

main()
