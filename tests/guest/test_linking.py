"""Copies of furrow that are built differently share a program, and each runs its own code.

Usage: test_linking.py NVCC
"""

import os
import re
import sys
from functools import cache
from pathlib import Path

from harness import (
    NVCC_FLAGS,
    NVCC_WARNINGS,
    POOL,
    UNRUN_KERNELS,
    case,
    check,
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


@cache
def copy_of_library(name, arch, checked, *flags):
    """Starts to build it. Unoptimised, it offers the linker every inline function."""

    def build(target):
        macros = (f"-DSTAMP_FUNCTION={name}_stamp", f"-DFURROW_CHECKED={checked}")
        options = ("-c", "-Xcompiler=-fPIC", *macros, *flags)
        nvcc(*options, HERE / "library.cu", "-o", target, arch=f"compute_{arch}")
        return target

    return POOL.submit(build, scratch_folder() / f"{name}.o")


def link(jobs, shared, flags):
    folder = scratch_folder()
    parts = [job.result() for job in jobs]
    if shared:
        libraries = [folder / f"lib{part.stem}.so" for part in parts]
        for part, library in zip(parts, libraries, strict=True):
            nvcc("--shared", part, "-o", library, arch="compute_75")
        parts = libraries
    nvcc(*flags, HERE / "stamps.cpp", *parts, "-o", folder / "stamps", arch="compute_75")
    return folder / "stamps"


def each_runs_its_own(name, copies, *, shared, flags=()):
    first, second = copies
    parts = [copy_of_library("first", *first, *flags), copy_of_library("second", *second, *flags)]
    job = POOL.submit(link, parts, shared, flags)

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


@case("no shared library offers another its copy of launch, which knows only its own runtime")
def hides_launch():
    symbols = succeed("readelf", "-sWC", copy_of_library("first", 75, 1).result()).splitlines()
    ours = [
        line
        for line in symbols
        if re.search(r" FUNC .* (void|int) furrow::[\w:]*(launch\w*|threads_for)<", line)
    ]
    check(ours, "no copy of launch was found")
    check_equal([line for line in ours if " HIDDEN " not in line and " LOCAL " not in line], [])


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
