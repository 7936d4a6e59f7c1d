"""Every family builds without a warning for other architectures, compilers and CCCLs.

Usage: test_compilers.py NVCC

The other compilers come from conda-forge, so their cases are skipped where micromamba is missing.
"""

import re
import shutil
import sys
from pathlib import Path

from harness import (
    NVCC_FLAGS,
    NVCC_WARNINGS,
    POOL,
    ROOT,
    WARNINGS,
    SkipError,
    case,
    check,
    check_equal,
    main,
    runs_on_both,
    scratch_folder,
    succeed,
)

from tools import needs
from tools.shell import DEPS

WHOLE = Path(__file__).resolve().with_name("whole.cu")
ADAPTORS = WHOLE.with_name("adaptors.cu")
NVCC = Path(shutil.which(sys.argv[1]))
FLAGS = [flag for flag in NVCC_FLAGS if not flag.startswith("-arch")]


def from_conda(name, *packages):
    """The program's path. Installs one at a time, since all share micromamba's cache."""
    prefix = DEPS / "conda" / packages[0].replace("=", "-")
    if not (prefix / "bin" / name).exists() and shutil.which("micromamba"):
        succeed("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages)
    return prefix / "bin" / name


def require(compiler):
    if not compiler.exists():
        raise SkipError("no micromamba to install the compiler with")
    return compiler


def by_nvcc(folder, nvcc, source, *more):
    program = folder / source.stem
    succeed(require(nvcc), *FLAGS, *NVCC_WARNINGS, *more, "-arch=sm_80", source, "-o", program)
    return program


def with_newest_cccl(folder, source):
    # Not -isystem, which would come after a CUDA 12 toolkit's own copy.
    return by_nvcc(folder, NVCC, source, f"-I{CCCL.result()}")


def by_clang(folder, clang):
    toolkit = needs.toolkit()
    # On the system's C++ library, as nvcc is, and not on conda's.
    system = (
        "--no-default-config",
        f"--target={succeed('c++', '-dumpmachine').strip()}",
        "--sysroot=/",
        "--gcc-toolchain=/usr",
    )
    cuda = (
        f"--cuda-path={toolkit}",
        "--cuda-gpu-arch=sm_80",
        "--cuda-include-ptx=all",
        "--no-offload-new-driver",
    )
    folders = (
        f"-I{ROOT / 'include'}",
        f"-isystem{toolkit / 'include/cccl'}",
        f"-L{toolkit / 'lib64'}",
    )
    libraries = ("-lcudart_static", "-ldl", "-lrt", "-pthread")
    succeed(
        require(clang),
        *system,
        *cuda,
        *folders,
        *WARNINGS,
        "-std=c++23",
        "-O2",
        WHOLE,
        *libraries,
        "-o",
        folder / "whole",
    )
    return folder / "whole"


def device_code(arch):
    cubin = scratch_folder() / "whole.cubin"
    succeed(
        sys.argv[1],
        *FLAGS,
        *NVCC_WARNINGS,
        "-DNDEBUG",
        f"-arch={arch}",
        "-cubin",
        WHOLE,
        "-o",
        cubin,
    )


for release in ("12.4", "12.9"):
    parts = ("cuda-nvcc-impl", "cuda-cudart-dev", "cuda-cudart-static")
    older = from_conda("nvcc", f"cuda-version={release}", *parts)
    runs_on_both(f"nvcc {release}", by_nvcc, older, WHOLE)
    runs_on_both(f"nvcc {release}, the adaptors", by_nvcc, older, ADAPTORS)


@case("what nvcc 12.9 builds needs nothing that the shared runtime of 12.4 lacks")
def loads_with_older_runtime():
    old, new = (require(from_conda("nvcc", f"cuda-version={each}")) for each in ("12.4", "12.9"))
    built = scratch_folder() / "whole.o"
    succeed(new, *FLAGS, "-arch=compute_75", "-c", WHOLE, "-o", built)
    needed = set(re.findall(r" U (_*cuda\w+)", succeed("nm", built)))
    offered = succeed("nm", "-D", old.parents[1] / "lib/libcudart.so.12")
    check(needed, "no call of the runtime was found")
    check_equal(needed - set(re.findall(r" T (\w+)", offered)), set())


runs_on_both("clang 23, as C++23", by_clang, from_conda("clang++", "clangxx=23"))

runs_on_both("nvcc with -G", by_nvcc, NVCC, WHOLE, "-G")

CCCL = POOL.submit(needs.newest_cccl)
runs_on_both("CCCL 3.5", with_newest_cccl, WHOLE)
runs_on_both("CCCL 3.5, the adaptors", with_newest_cccl, ADAPTORS)

# One for each set of branches that the headers take: no asynchronous copies; those and 2048 threads
# on an SM; fewer threads; pairs of bytes as well, with 2048 threads and with fewer.
for code in ("sm_75", "sm_80", "sm_86", "sm_90", "sm_120"):
    if code in succeed(sys.argv[1], "--list-gpu-code").split():
        case(f"device code for {code}")(POOL.submit(device_code, code).result)

main()
