"""`./dev sanitize`: runs the library's GPU cases under compute-sanitizer."""

import os
import re
import shlex
import tempfile
from collections import Counter
from pathlib import Path

from tools import build, gpu, needs, testing
from tools.shell import DevError, say

TOOLS = ("memcheck", "racecheck", "initcheck", "synccheck")
DEFAULT_TOOLS = TOOLS[:2]

# A hazard that racecheck ranks as a mere warning is a finding too, so read the summary as well.
_CLEAN = re.compile(r"^=+ (ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards)", re.MULTILINE)
_IDLE = "terminated before first instrumented API call"


def run(tools: list[str], patterns: list[str]) -> int:
    gpu.require("sanitize")
    os.environ.setdefault("FURROW_CHAINS", "64")  # kernels run far slower here
    os.environ.setdefault("FURROW_WHILE_NODES", "0")  # the tools fault plain CUDA in those too
    foreign = ["integration"] if build.has(build.MAIN, "integration") else []
    build.configure(build.GPU_CASES, "tests", *foreign)
    suites = [test for test in build.tests(build.GPU_CASES, patterns) if "library" in test.suites]
    return testing.report(sum((_check(tool, suites) for tool in tools), Counter[str]()))


def _check(tool: str, suites: list[build.Test]) -> Counter[str]:
    say(tool)
    left_out = "*[large]*,*[while node]*,*[concurrent]*"  # the tools run one stream at a time
    if tool == "racecheck":  # which watches only shared memory, and takes a millisecond a launch
        left_out += ",*[no shared memory]*"
    if tool == "initcheck":  # under which a held stream blocks calls on the others
        left_out += ",*[held stream]*"
    with tempfile.TemporaryDirectory() as folder:
        # With several host threads, racecheck loses track of launches, and initcheck of what has
        # been written to a pool's memory: it then faults correct programs of plain CUDA too.
        wrapper = ["env", "FURROW_THREADS=1"] if tool in ("racecheck", "initcheck") else []
        wrapper += [str(needs.compute_sanitizer()), f"--tool={tool}", "--error-exitcode=1"]
        # Some tests make CUDA calls fail on purpose, and some suites have only large cases.
        wrapper += ["--report-api-errors=no", "--require-cuda-init=no"]
        wrapper += [f"--log-file={folder}/%p"]
        cases = testing.meson_test(
            build.GPU_CASES,
            suites,
            f"--wrapper={shlex.join(wrapper)}",
            f"--test-args={shlex.quote(f'--test-case-exclude={left_out}')}",
            "--timeout-multiplier=0",
        )
        reports = [log.read_text(errors="replace") for log in Path(folder).iterdir()]
    if cases["passed"] + cases["failed"] == 0:
        raise DevError(f"none of these tests has a case that {tool} takes")
    findings = [text for text in reports if not _CLEAN.search(text) and _IDLE not in text]
    # Only a suite that had no case to run may have left the tool idle.
    findings += [text for text in reports if _IDLE in text][cases["skipped"] :]
    print(*findings, sep="\n", end="")
    cases["failed"] = max(cases["failed"], len(findings))
    return cases
