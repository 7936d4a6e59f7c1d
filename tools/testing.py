"""`./dev test`: chooses among Meson's tests, has Meson run them, and adds up their cases."""

import os
import subprocess
from collections import Counter
from xml.etree import ElementTree

from tools import build
from tools.shell import JOBS, DevError, say

_LOG = "cases"


def run(folder: build.Folder, patterns: list[str], *, everything: bool = False) -> int:
    left_out = {"release"} if everything else {"release", "integration"}
    if folder == build.JOINED:
        left_out.add("thorough")
    try:
        build.configure(
            folder, "tests", "examples", *(["mpi", "integration"] if everything else [])
        )
        tests = [
            test for test in build.tests(folder, patterns) if patterns or not test.suites & left_out
        ]
        cases = meson_test(folder, tests)
    except DevError as error:
        say(str(error))
        cases = Counter(failed=1)
    return report(cases)


def meson_test(folder: build.Folder, tests: list[build.Test], *options: str) -> Counter[str]:
    """Returns how many cases passed, failed and were skipped."""
    if folder == build.GPU_CASES:
        os.environ["FURROW_ONLY_GPU"] = "1"
        tests = [test for test in tests if "gpu" in test.suites]
    if not tests:
        raise DevError("none of these tests has cases of that kind")
    # Meson would build them too, but regardless of FURROW_JOBS, and only up to the first error.
    build.make(folder, (target for test in tests for target in test.targets))
    logs = f"meson-logs/{_LOG}*.junit.xml"  # Meson adds the name of a wrapper
    for stale in folder.path.glob(logs):
        stale.unlink()
    command = ["meson", "test", "--no-rebuild", "--print-errorlogs", f"--logbase={_LOG}"]
    command += [f"--num-processes={JOBS}", *options, *(f"furrow:{test.name}" for test in tests)]
    status = subprocess.call(command, cwd=folder.path)

    cases = Counter(
        map(
            _outcome,
            (
                case
                for log in folder.path.glob(logs)
                for case in ElementTree.parse(log).iter("testcase")
            ),
        )
    )
    if status != 0:  # a program that crashes reports no failed case
        cases["failed"] = max(cases["failed"], 1)
    return cases


def report(cases: Counter[str]) -> int:
    print(", ".join(f"{cases[kind]} {kind}" for kind in ("passed", "failed", "skipped")))
    return 1 if cases["failed"] else 0


def _outcome(case: ElementTree.Element) -> str:
    marks = {child.tag for child in case}
    if marks & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in marks else "passed"
