"""What the commands need. Each function finds a thing, and installs it only if it is missing."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

from tools import debian, gpu, pypi
from tools.shell import DevError, Version, capture, dotted, output_of, succeeds

OLDEST_CUDA = (12, 4)
TOOLKITS_FOLDER = Path("/usr/local")  # where NVIDIA's installers put cuda/ and cuda-12.9/

# nvcc names its parts without versions, and parts of different releases do not work together.
CUDA_PACKAGES = (
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-nvvm==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-cccl==13.0.85",
)
NEWEST_CCCL_PACKAGE = "nvidia-cuda-cccl==13.3.5.0.6"
# DLPack has no Python package. This one is by its authors, and carries the header of DLPack 1.3.
DLPACK_1_PACKAGE = "apache-tvm-ffi==0.1.15.post2"
SANITIZER_PACKAGE = "nvidia-cuda-sanitizer-api==13.0.85"
NVRTC_PACKAGE = "nvidia-cuda-nvrtc==13.0.88"
# Parts that a toolkit may lack, by a header of each.
NPP = ("nppi.h", "nvidia-npp==13.2.0.93")
NVTX = ("nvtx3/nvToolsExt.h", "nvidia-nvtx==13.0.85")

# Exact versions, since each release formats and warns a little differently.
LINTERS = {"clang-format": "23.1.5", "clang-tidy": "23.1.7", "ruff": "0.17.8", "mypy": "2.5.0"}


@dataclass(frozen=True)
class Library:
    name: str  # as pkg-config knows it
    header: str
    debian_package: str
    fedora_package: str


DOCTEST = Library("doctest", "doctest/doctest.h", "doctest-dev", "doctest-devel")
LIBPNG = Library("libpng", "png.h", "libpng-dev", "libpng-devel")
BENCHMARK = Library(
    "benchmark", "benchmark/benchmark.h", "libbenchmark-dev", "google-benchmark-devel"
)
DLPACK = Library("dlpack", "dlpack/dlpack.h", "libdlpack-dev", "dlpack-devel")
OPENCV = Library("opencv4", "opencv2/core.hpp", "libopencv-core-dev", "opencv-devel")


def build_tools() -> None:
    for program, oldest, pinned in (("meson", (1, 5), "1.13.1"), ("ninja", (1, 11), "1.13.2")):
        if _version(program) < oldest:
            pypi.install(f"{program}=={pinned}")


def linter(name: str) -> None:
    if _version(name) != _parse_version(LINTERS[name]):
        pypi.install(f"{name}=={LINTERS[name]}")


def nvcc() -> Path:
    """An nvcc that compiles furrow: if one is installed whose programs the driver runs, that."""
    found = _installed_nvccs()
    if not found:
        return _fetched("nvcc", *CUDA_PACKAGES)
    return min(found, key=lambda program: gpu.driver_too_old(found[program]))


def driver() -> None:
    """Raises if there is a usable card that the programs of nvcc() would not find."""
    toolkit = min(_installed_nvccs().values(), default=_parse_version(CUDA_PACKAGES[0]))
    if not gpu.driver_too_old(toolkit):
        return
    ways = ["update the driver (CUDA 13 needs R580)"]
    if (major := gpu.driver_cuda()[0]) >= OLDEST_CUDA[0]:
        ways += [
            f"install a CUDA {major} toolkit, {dotted(OLDEST_CUDA)} or newer, "
            "and name its nvcc in CUDACXX"
        ]
    ways += ["set CUDA_VISIBLE_DEVICES= (to nothing) to use the CPU alone"]
    raise DevError(
        f"the GPU's driver is for CUDA {dotted(gpu.driver_cuda())}, and cannot run what "
        f"nvcc {dotted(toolkit[:2])} builds. Either\n  " + ", or\n  ".join(ways)
    )


def compute_sanitizer() -> Path:
    name = "compute-sanitizer"
    return next(iter(_installed(name, name, (2022,))), None) or _fetched(name, SANITIZER_PACKAGE)


def cuda_headers(header: str, package: str) -> None:
    if (toolkit() / "include" / header).exists():
        return
    if not any(pypi.VENV.glob(f"{pypi.CUDA_FOLDER}/include/{header}")):
        pypi.install(package)
    pypi.activate()


def nvrtc() -> Path:
    """NVRTC's library. The folder also has the libnvrtc-builtins that it loads."""
    pattern = "libnvrtc.so.*"
    if found := next(toolkit().glob(f"lib*/{pattern}"), None):
        return found
    return next(pypi.install_apart(NVRTC_PACKAGE).rglob(pattern))


def newest_cccl() -> Path:
    """The include folder of CCCL 3.5. Only a build that is given it sees it."""
    return pypi.install_apart(NEWEST_CCCL_PACKAGE) / "nvidia/cu13/include/cccl"


def library(wanted: Library) -> None:
    compiler = os.environ.get("CXX", "c++").split()
    if shutil.which(compiler[0]) is None:
        raise DevError(f"there is no C++ compiler '{compiler[0]}': install g++, or set CXX")
    if succeeds("pkg-config", "--exists", wanted.name):
        return
    if succeeds(*compiler, "-xc++", "-M", "-include", wanted.header, os.devnull):
        return
    try:
        debian.unpack(wanted.debian_package)
    except DevError as error:
        raise DevError(
            f"{wanted.name} is missing, and {error}\n"
            f"Install {wanted.debian_package} (Debian, Ubuntu) or {wanted.fedora_package} "
            f"(Fedora), or add the folder of {wanted.name}.pc to PKG_CONFIG_PATH."
        ) from error


def versioned_dlpack() -> None:
    """Has the compiler find the header of DLPack 1.0 or newer."""
    compiler = os.environ.get("CXX", "c++").split()
    macros = capture(*compiler, "-xc++", "-E", "-dM", "-include", DLPACK.header, os.devnull)
    if "DLPACK_MAJOR_VERSION" not in macros.stdout:
        pypi.install_apart(DLPACK_1_PACKAGE)


def python_packages(**requirements: str) -> None:
    """Installs the requirement of each module that the python3 on PATH cannot import."""
    if not succeeds("python3", "-c", f"import {', '.join(requirements)}"):
        pypi.install(*requirements.values())


def integration() -> None:
    """The other projects that furrow is tested with."""
    # The distribution's header may be older and must go on working, so ours cannot stand in for it.
    with mock.patch.dict(os.environ, CPATH=""):
        library(DLPACK)
    debian.activate()
    versioned_dlpack()
    library(OPENCV)
    cuda_headers(*NPP)
    nvrtc()
    if _version("cmake") < (3, 18):
        pypi.install("cmake>=3.18")
    python_packages(numpy="numpy", scipy="scipy", skimage="scikit-image")


def toolkit() -> Path:
    """The toolkit's folder by nvcc's own account, since the nvcc on PATH may be a wrapper."""
    steps = output_of(nvcc(), "--dryrun", "-E", "-x", "cu", os.devnull)
    return Path(re.findall(r"(?m)^#\$ _HERE_=(.*)$", steps)[0]).parent


def python_with_matplotlib() -> Path:
    for python in (Path(sys.executable), pypi.PYTHON):
        if succeeds(python, "-c", "import matplotlib"):
            return python
    pypi.install("matplotlib>=3.8")
    return pypi.PYTHON


@cache
def _installed_nvccs() -> dict[Path, Version]:
    return _installed("nvcc", os.environ.get("CUDACXX", "nvcc"), OLDEST_CUDA)


def _installed(name: str, command: str, oldest: Version) -> dict[Path, Version]:
    """The copies of a CUDA program that are new enough: on PATH, then in the usual toolkits."""
    toolkits = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), TOOLKITS_FOLDER / "cuda"]
    toolkits += sorted(TOOLKITS_FOLDER.glob("cuda-*"), reverse=True)
    candidates = (command, *(f"{toolkit}/bin/{name}" for toolkit in toolkits if toolkit))
    versions = {Path(path): _version(path) for path in map(shutil.which, candidates) if path}
    return {program: version for program, version in versions.items() if version >= oldest}


def _fetched(name: str, *packages: str) -> Path:
    """A CUDA program from NVIDIA's Python packages."""
    pattern = f"{pypi.CUDA_FOLDER}/bin/{name}"
    if not any(pypi.VENV.glob(pattern)):
        pypi.install(*packages)
    program = next(pypi.VENV.glob(pattern))
    # The packages put their libraries in lib, and nvcc looks for them in lib64.
    lib64 = program.parent.parent / "lib64"
    if not lib64.is_symlink():
        lib64.symlink_to("lib")
    return program


def _version(program: str) -> Version:
    """Empty, and so older than any other, if the program does not run."""
    result = capture(program, "--version")
    return _parse_version(result.stdout) if result.returncode == 0 else ()


def _parse_version(text: str) -> Version:
    match = re.search(r"\d+(\.\d+)+", text)
    return tuple(map(int, match[0].split("."))) if match else ()
