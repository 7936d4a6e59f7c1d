"""`./dev lint`: clang-format and clang-tidy on C++ and CUDA, ruff and mypy on Python."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import mpi, needs
from tools.shell import DEPS, JOBS, ROOT, DevError, Word, capture, output_of

_SOURCES = ("dev", "tools", "include", "tests", "examples", "bench")
# What the files in a folder of each name include.
_LIBRARIES = (
    ("tests", needs.DOCTEST),
    ("examples", needs.LIBPNG),
    ("bench", needs.BENCHMARK),
    ("bench", needs.LIBPNG),
    ("interop", needs.OPENCV),
)
_CUDA_SUFFIXES = (".cu", ".cuh")
_CPP_SUFFIXES = (".cpp", ".hpp", *_CUDA_SUFFIXES)


def run(paths: list[Path], *, fix: bool) -> int:
    files = _files(paths)
    cpp = [file for file in files if file.suffix in _CPP_SUFFIXES]
    python = [file for file in files if file.suffix == ".py" or file == Path("dev")]
    typed = [f for f in python if f.parts[0] != "tests" and not f.name.startswith("test_")]
    if not cpp and not python:
        raise DevError("there is no C++, CUDA or Python file to check there")

    verdicts = [
        _check("ruff", ["check", "--quiet", *(["--fix"] if fix else [])], python),
        _check("ruff", ["format", "--quiet", *([] if fix else ["--diff"])], python),
        _check("mypy", ["--strict", "--no-error-summary"], typed),
        _check("clang-format", ["-i"] if fix else ["--dry-run", "--Werror"], cpp),
        _tidy([file for file in cpp if not _comes_with_others(file, paths)]),
    ]
    print(f"lint: {len(cpp) + len(python)} files, {'clean' if all(verdicts) else 'FAILED'}")
    return 0 if all(verdicts) else 1


def _files(paths: list[Path]) -> list[Path]:
    """The files in or under the paths, relative to the checkout."""
    for path in paths:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            raise DevError(f"{path} is not a file or folder of this checkout")
    roots = [path.resolve() for path in paths if path.resolve() != ROOT]
    if len(roots) != len(paths) or not paths:
        roots += [ROOT / name for name in _SOURCES]
    found = {file for root in roots for file in (root, *root.rglob("*")) if file.is_file()}
    return sorted(file.relative_to(ROOT) for file in found)


def _comes_with_others(file: Path, paths: list[Path]) -> bool:
    """Whether a header is checked through its umbrella or its users, as in a whole run."""
    is_public = file.parent in (Path("include/furrow"), Path("include/furrow/interop"))
    return not paths and file.suffix in (".hpp", ".cuh") and not is_public


def _check(linter: str, options: list[str], files: list[Path]) -> bool:
    if not files:
        return True
    needs.linter(linter)
    result = capture(linter, *options, *files, cwd=ROOT)
    print(result.stdout, end="")
    return result.returncode == 0


def _tidy(files: list[Path]) -> bool:
    """Checks each file, and with it the headers of ours that it includes."""
    if not files:
        return True
    needs.linter("clang-tidy")
    toolkit = needs.toolkit()
    common = _common_flags(toolkit, files)
    cuda = _cuda_flags(toolkit)

    def tidy(file: Path) -> tuple[bool, str]:
        language = cuda if file.suffix in _CUDA_SUFFIXES else ["-xc++"]
        result = capture("clang-tidy", "--quiet", file, "--", *language, *common, cwd=ROOT)
        return result.returncode == 0, result.stdout

    clean = True
    seen = set()
    with ThreadPoolExecutor(JOBS) as pool:
        for passed, output in pool.map(tidy, files):
            clean &= passed
            # A finding in a header comes back from every file that includes it.
            for finding in re.split(r"(?m)^(?=\S+:\d+:\d+: error: )", "" if passed else output):
                if (headline := finding.partition("\n")[0]) not in seen:
                    seen.add(headline)
                    print(finding, end="")
    return clean


def _common_flags(toolkit: Path, files: list[Path]) -> list[Word]:
    flags: list[Word] = ["-std=c++20", "-Wno-pragma-once-outside-header"]
    # libstdc++ 12's std::stable_partition calls a function that it deprecates itself.
    flags += ["-ftemplate-backtrace-limit=2", "-Wno-deprecated-declarations"]
    flags += ['-DPHOTOGRAPH=""']
    flags += [f"-I{ROOT / folder}" for folder in ("include", "tests", "examples", "bench")]
    flags += [f"-isystem{toolkit / folder}" for folder in ("include", "include/cccl")]
    if Path("examples/mpi_heat.cu") in files:
        flags += [f"-isystem{folder}" for folder in mpi.include_folders()]
    if Path("bench/filter/npp.cu") in files:
        needs.cuda_headers(*needs.NPP)
    if Path("tests/kernel/ranges.cpp") in files:
        needs.cuda_headers(*needs.NVTX)
    if Path("examples/pytorch/extension.cu") in files:
        needs.python_packages(pybind11="pybind11")
        includes = output_of("python3", "-m", "pybind11", "--includes")
        flags += [f"-isystem{flag[2:]}" for flag in shlex.split(includes)]
    if any({"interop", "pytorch"} & set(file.parts) for file in files):
        needs.versioned_dlpack()
    for folder, library in _LIBRARIES:
        if any(folder in file.parts for file in files):
            needs.library(library)
            found = capture("pkg-config", "--cflags-only-I", library.name)
            if found.returncode == 0:
                flags += [f"-isystem{flag[2:]}" for flag in shlex.split(found.stdout)]
    return flags


def _cuda_flags(toolkit: Path) -> list[Word]:
    # clang's CUDA prelude includes a cuRAND header that a toolkit need not have, nor furrow use.
    stand_ins = DEPS / "lint"
    stand_ins.mkdir(parents=True, exist_ok=True)
    (stand_ins / "curand_mtgp32_kernel.h").touch()
    return [
        "-xcuda",
        "--cuda-host-only",
        "-nocudalib",
        f"--cuda-path={toolkit}",
        "-Wno-unknown-cuda-version",
        f"-idirafter{stand_ins}",
    ]
