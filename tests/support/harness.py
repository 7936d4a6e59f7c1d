"""Runs a test module's cases and reports them in TAP, by the same rules as the C++ suites."""

import os
import shlex
import subprocess
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from tools import needs
from tools.gpu import device_count
from tools.shell import JOBS, ROOT

NVCC_FLAGS = ("-std=c++20", "--extended-lambda", "-arch=sm_75", f"-I{ROOT / 'include'}")
WARNINGS = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror")
NVCC_WARNINGS = ("-Werror=all-warnings", f"-Xcompiler={','.join(WARNINGS)}")
# Makes nvcc quicker where Meson has found no GPU to run its kernels.
UNRUN_KERNELS = {"NVCC_APPEND_FLAGS": os.environ.get("FURROW_UNRUN_KERNEL_FLAGS", "")}

# For the builds that cases wait for.
POOL = ThreadPoolExecutor(JOBS)

_SCRATCH = tempfile.TemporaryDirectory(prefix="furrow-test-")
_cases = []


def case(name, *arguments):
    """Registers a call of the decorated function. With "<gpu>" in its name, it needs a GPU."""

    def register(function):
        _cases.append((name, function, arguments))
        return function

    return register


def on_both(name, *arguments):
    """Registers a function once for each executor, whose name is its first argument."""

    def register(function):
        for executor in ("cpu", "gpu"):
            case(f"{name} <{executor}>", executor, *arguments)(function)
        return function

    return register


def run(program, *arguments, **options):
    options.setdefault("stdout", subprocess.PIPE)
    command = [program, *map(str, arguments)]
    return subprocess.run(command, check=False, stderr=subprocess.PIPE, text=True, **options)


def lines_of(program, *arguments, **options):
    """What a run prints, which has to succeed and leave stderr empty."""
    result = run(program, *arguments, **options)
    check_equal((result.returncode, result.stderr), (0, ""))
    return result.stdout.splitlines()


def succeed(program, *arguments, **options):
    """What a build step prints, which has to succeed."""
    result = run(program, *arguments, **options)
    check(result.returncode == 0, f"{result.args}\n{result.stdout[-3000:]}{result.stderr[:5000]}")
    return result.stdout


def runs_on_both(name, build, *arguments):
    """Starts build(folder, *arguments), and registers runs of the consumer that it returns."""
    job = POOL.submit(build, scratch_folder(), *arguments)

    @on_both(name)
    def runs(executor):
        check_equal(lines_of(job.result(), executor), [f"furrow ran on the {executor}"])


@cache
def plain_compiler():
    """The start of a command that compiles furrow without nvcc."""
    folders = [f"-isystem{needs.toolkit() / folder}" for folder in ("include", "include/cccl")]
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    return (*compiler, "-xc++", "-std=c++20", f"-I{ROOT / 'include'}", *folders, *WARNINGS)


def scratch_folder():
    """A new folder outside the checkout, which lasts until the script ends."""
    return Path(tempfile.mkdtemp(dir=_SCRATCH.name))


def check_equal(actual, expected):
    if actual != expected:
        raise AssertionError(f"\n     got: {actual!r}\nexpected: {expected!r}")


def check(condition, context):
    if not condition:
        raise AssertionError(context)


@cache
def _has_gpu():
    return device_count() > 0


class SkipError(Exception):
    """Ends a case that cannot run here."""


def main():
    """Runs the cases in a folder of their own."""
    os.chdir(scratch_folder())
    failures = 0
    only_gpu = os.environ.get("FURROW_ONLY_GPU") == "1"
    cases = [each for each in _cases if "<gpu>" in each[0] or not only_gpu]
    print(f"1..{len(cases)}")
    for number, (name, function, arguments) in enumerate(cases, 1):
        try:
            if "<gpu>" in name and not _has_gpu():
                required = os.environ.get("FURROW_REQUIRE_GPU") == "1"
                check(not required, "FURROW_REQUIRE_GPU=1, but there is no GPU")
                raise SkipError("no GPU")
            function(*arguments)
            print(f"ok {number} - {name}", flush=True)
        except SkipError as reason:
            print(f"ok {number} - {name} # SKIP {reason}", flush=True)
        except Exception:
            failures += 1
            print(f"{name}:", traceback.format_exc(), file=sys.stderr)
            print(f"not ok {number} - {name}", flush=True)
    sys.exit(1 if failures else 0)
