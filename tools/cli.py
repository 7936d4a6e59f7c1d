"""The command line of `./dev`."""

import argparse
import os
import signal
import subprocess
import sys
from pathlib import Path

from tools import build, compile_time, debian, gpu, lint, mpi, needs, pypi, sanitize, testing
from tools.shell import BUILD, ROOT, DevError, Word, say

_EPILOG = """Whatever a command needs and the system lacks is installed into .deps/.
FURROW_BUILD_DIR names the build folder (default: build/), FURROW_MESON_OPTIONS
options for setting it up, and FURROW_JOBS the number of processes at a time
(default: one for each core)."""


def main(arguments: list[str]) -> int:
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    # Suites run side by side, where OpenMP threads that spin would starve one another.
    if arguments[:1] in (["test"], ["sanitize"], ["asan"]):
        os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    debian.activate()
    mpi.activate()
    pypi.activate()
    try:
        # An example parses its own options, --help among them.
        if arguments[:1] == ["demo"]:
            return _example("demo", arguments[1:])
        if arguments[:1] == ["example"] and len(arguments) > 1 and arguments[1][:1] != "-":
            return _example(arguments[1], arguments[2:])
        options = _parser().parse_args(arguments)
        return int(options.run(options))
    except (DevError, OSError) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _example(name: str, arguments: list[str]) -> int:
    names = sorted(source.stem for source in (ROOT / "examples").glob("*.cu"))
    if name not in names:
        raise DevError(f"there is no example '{name}'; there are: {', '.join(names)}")
    launcher: list[Word] = []
    if name == "mpi_heat":
        parser = argparse.ArgumentParser(prog=name, add_help=False, allow_abbrev=False)
        parser.add_argument("--ranks", type=int, default=2)
        options, arguments = parser.parse_known_args(arguments)
        launcher = [mpi.require(), "--allow-run-as-root", "--oversubscribe", "-np"]
        launcher.append(str(options.ranks))
    program = BUILD / "examples" / name
    uses_gpu = not {"--cpu", "--help", "-h"} & set(arguments)
    build.configure(build.MAIN, "examples", *(["mpi"] if launcher else []), uses_gpu=uses_gpu)
    build.make(build.MAIN, [program])
    return subprocess.call([*launcher, program, *arguments])


def _test(options: argparse.Namespace) -> int:
    if options.gpu or options.gpu_only:
        gpu.require("--gpu-only" if options.gpu_only else "--gpu")
    folder = build.MAIN if options.names or options.all else build.JOINED
    folder = build.GPU_CASES if options.gpu_only else folder
    return testing.run(folder, options.names, everything=options.all)


def _asan(names: list[str]) -> int:
    os.environ.update(
        CUDA_VISIBLE_DEVICES="",  # ASan upsets the driver
        ASAN_OPTIONS="allocator_may_return_null=1",  # tests ask for too much on purpose
        UBSAN_OPTIONS=f"halt_on_error=1:print_stacktrace=1:suppressions={ROOT}/tools/ubsan.supp",
    )
    build.configure(build.ASAN, "tests", "examples")
    plain = build.tests(build.ASAN, [])
    needs_nvcc = not all(any(test.matches(name) for test in plain) for name in names)
    return testing.run(build.ASAN_WITH_NVCC if needs_nvcc else build.ASAN, names)


def _compilers() -> int:
    optimised = testing.run(build.OPTIMISED, ["library"])
    return testing.run(build.MAIN, ["release"], everything=True) or optimised


def _bench(options: argparse.Namespace) -> int:
    binary = BUILD / "bench/furrow-bench"
    if not options.build_only:
        gpu.require("bench")
    build.configure(build.MAIN, "benchmarks", uses_gpu=not options.build_only)
    checked = [BUILD / "bench/furrow-bench-checked"] if options.checked else []
    build.make(build.MAIN, [binary, *checked])
    if options.build_only:
        return 0
    python = needs.python_with_matplotlib() if options.chart else sys.executable
    command: list[Word] = [python, ROOT / "bench/report.py", binary]
    command += [options.filter] if options.filter else []
    command += ["--checked", *checked] if checked else []
    command += ["--json", options.json] if options.json else []
    command += ["--chart", options.chart] if options.chart else []
    return subprocess.call(command)


def _sanitizer_tool(name: str) -> str:
    # Before Python 3.12, argparse's `choices` refuses an empty list of positional arguments.
    if name not in sanitize.TOOLS:
        raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(sanitize.TOOLS)}")
    return name


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev", epilog=_EPILOG)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    names_help = "only the tests with this name or in this Meson suite; * matches anything"

    commands.add_parser("demo", help="run the demo (see ./dev demo --help)")

    command = commands.add_parser("example", help="run another example; mpi_heat takes --ranks N")
    command.add_argument("name", metavar="NAME", help="a file of examples/, then its own options")

    command = commands.add_parser("test", help="run the tests")
    command.add_argument("names", nargs="*", metavar="NAME", help=names_help)
    command.add_argument("--gpu", action="store_true", help="fail if there is no GPU")
    command.add_argument("--gpu-only", action="store_true", help="also leave out all other cases")
    command.add_argument(
        "--all", action="store_true", help="also test compile errors, packaging, MPI and interop"
    )
    command.set_defaults(run=_test)

    command = commands.add_parser(
        "compilers", help="test other compilers, options, architectures and headers"
    )
    command.set_defaults(run=lambda _: _compilers())

    command = commands.add_parser("sanitize", help="run the GPU tests under compute-sanitizer")
    command.add_argument(
        "tools",
        nargs="*",
        type=_sanitizer_tool,
        default=sanitize.DEFAULT_TOOLS,
        metavar="TOOL",
        help=f"{', '.join(sanitize.TOOLS)} (default: the first two)",
    )
    command.add_argument("--only", action="append", default=[], metavar="NAME", help=names_help)
    command.set_defaults(run=lambda o: sanitize.run(o.tools, o.only))

    command = commands.add_parser("asan", help="run the CPU tests under ASan and UBSan")
    command.add_argument("names", nargs="*", default=["library"], metavar="NAME", help=names_help)
    command.set_defaults(run=lambda o: _asan(o.names))

    command = commands.add_parser("bench", help="run the benchmarks")
    command.add_argument("filter", nargs="?", metavar="FILTER", help="a regular expression")
    command.add_argument("--json", metavar="FILE", help="also write the results as JSON")
    command.add_argument("--chart", metavar="FILE", help="also draw them")
    command.add_argument(
        "--checked", action="store_true", help="also build them checked, and compare the two builds"
    )
    command.add_argument("--build-only", action="store_true", help="compile, which needs no GPU")
    command.set_defaults(run=_bench)

    command = commands.add_parser("compile-time", help="time nvcc on furrow and on Thrust")
    command.set_defaults(run=lambda _: compile_time.run())

    command = commands.add_parser("lint", help="check the format, the types and for likely bugs")
    command.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="only these")
    command.add_argument("--fix", action="store_true", help="reformat, and apply ruff's fixes")
    command.set_defaults(run=lambda o: lint.run(o.paths, fix=o.fix))
    return parser
