"""Configures the build folders and builds targets in them."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tools import gpu, mpi, needs
from tools.shell import BUILD, JOBS, ROOT, DevError, output_of, say

# The parts of the build, by their Meson option, and the libraries that each needs.
PARTS = {
    "examples": [needs.LIBPNG],
    "tests": [needs.DOCTEST],
    "benchmarks": [needs.BENCHMARK, needs.LIBPNG],
}


@dataclass(frozen=True)
class Folder:
    path: Path
    options: str = ""  # Meson's, for setting it up


MAIN = Folder(BUILD)
# A small suite spends most of its compile time on the headers, so a run of many joins them.
JOINED = Folder(Path(f"{BUILD}-joined"), "-Dunity=on -Dunity_size=10")
# Only the GPU has much to do here.
GPU_CASES = Folder(Path(f"{BUILD}-gpu"), "-Dgpu_cases_only=true -Doptimization=plain")
# The suites elsewhere are barely optimised, which hides what aliasing and vectorising can break.
OPTIMISED = Folder(Path(f"{BUILD}-optimised"), "-Dkernels=disabled -Dcpp_args=-O3")
# Under sanitizers GCC warns falsely of uninitialised values.
_SANITIZED = "-Db_sanitize=address,undefined -Db_lundef=false -Dwerror=false"
# GCC would spend a tenth of its time on collecting garbage, and another on code that goes on after
# a finding. Only what ubsan.supp passes over needs that.
_QUICK = "--param=ggc-min-heapsize=1000000 -fno-sanitize-recover=all -fsanitize-recover=null"
ASAN = Folder(Path(f"{BUILD}-asan"), f"{_SANITIZED} -Dkernels=disabled '-Dcpp_args={_QUICK}'")
# For the tests that need nvcc. Their kernels never run.
ASAN_WITH_NVCC = Folder(
    Path(f"{BUILD}-asan-nvcc"),
    f"{_SANITIZED} -Doptimization=1 -Dgpu_arch=compute_75 -Dcuda_args=-Xcicc=-O0",
)


@dataclass(frozen=True)
class Test:
    name: str
    suites: frozenset[str]
    targets: list[Path]  # what has to be built before it runs

    def matches(self, pattern: str) -> bool:
        return any(fnmatchcase(name, pattern) for name in (self.name, *self.suites))


def configure(folder: Folder, *parts: str, uses_gpu: bool = True) -> None:
    """Turns parts of the build on. None is turned off again: Meson would delete its objects.

    `uses_gpu` says that what is built will be run, and on a GPU if there is one.
    """
    gpu.hide_old_cards()
    if uses_gpu:
        _require_driver(folder)
    for part in parts:
        if part == "mpi":
            mpi.require()
        elif part == "integration":
            needs.integration()
        else:
            for library in PARTS[part]:
                needs.library(library)
    needs.build_tools()
    nvcc = needs.nvcc()
    if "tests" in parts:
        needs.cuda_headers(*needs.NVTX)

    if not (folder.path / "build.ninja").exists():
        say(f"configuring {folder.path}")
        options = [
            f"-D{part}={'enabled' if part in parts else 'disabled'}"
            for part in (*PARTS, "mpi", "integration")
        ]
        options += os.environ.get("FURROW_MESON_OPTIONS", "").split() + shlex.split(folder.options)
        # Meson looks for nvcc only on PATH and in a machine file.
        machine_file = folder.path / "nvcc.ini"
        folder.path.mkdir(parents=True, exist_ok=True)
        machine_file.write_text(f"[binaries]\ncuda = '{nvcc}'\n")
        output_of("meson", "setup", f"--native-file={machine_file}", *options, folder.path, ROOT)
        return
    output_of("ninja", "-C", folder.path, "build.ninja")
    if options := [f"-D{part}=enabled" for part in parts if not has(folder, part)]:
        output_of("meson", "setup", "--reconfigure", *options, folder.path, ROOT)


def has(folder: Folder, part: str) -> bool:
    """Whether the folder is set up, with that part turned on."""
    options = _introspect(folder, "buildoptions") if (folder.path / "build.ninja").exists() else []
    return any(option["name"] == part and option["value"] == "enabled" for option in options)


def make(folder: Folder, targets: Iterable[Path]) -> None:
    """Builds the targets, reporting every error and not just the first."""
    names = sorted({str(target.relative_to(folder.path)) for target in targets})
    if not names:
        return  # Ninja would take that to mean everything.
    command = ["ninja", f"-j{JOBS}", "-k0", *names]
    if subprocess.call(command, cwd=folder.path, stdout=sys.stderr) != 0:
        raise DevError("the build failed")


def tests(folder: Folder, patterns: list[str]) -> list[Test]:
    """The tests whose name or suite matches one of the patterns; all of them if there is none."""
    files = {target["id"]: Path(target["filename"][0]) for target in _introspect(folder, "targets")}
    every = [
        Test(
            name=test["name"],
            suites=frozenset(suite.rpartition(":")[2] for suite in test["suite"]),
            targets=[files[target] for target in test["depends"]],
        )
        for test in _introspect(folder, "tests")
    ]

    for pattern in patterns:
        if not any(test.matches(pattern) for test in every):
            names = ", ".join(test.name for test in every)
            raise DevError(f"no test matches '{pattern}'; there are: {names}")
    return [test for test in every if any(test.matches(p) for p in patterns or ["*"])]


def _require_driver(folder: Folder) -> None:
    """A program that is too new for the driver finds no GPU, so its GPU cases would be skipped."""
    needs.driver()
    if not (folder.path / "build.ninja").exists():
        return
    nvcc = _introspect(folder, "compilers")["host"].get("cuda")
    if nvcc and gpu.driver_too_old(tuple(map(int, nvcc["version"].split(".")))):
        raise DevError(
            f"{folder.path} was set up with nvcc {nvcc['version']}, whose programs the GPU's "
            "driver cannot run; delete that folder"
        )


def _introspect(folder: Folder, topic: str) -> Any:
    return json.loads((folder.path / f"meson-info/intro-{topic}.json").read_text())
