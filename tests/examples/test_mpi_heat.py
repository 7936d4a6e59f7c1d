"""Usage: test_mpi_heat.py PROGRAM MPIRUN"""

import sys
from pathlib import Path

from harness import case, check, check_equal, main, on_both, run, succeed

PROGRAM = Path(sys.argv[1]).resolve()
MPIRUN = (sys.argv[2], "--allow-run-as-root", "--oversubscribe", "--bind-to", "none")


def reference(rows, cols, steps):
    t = [[r * c % 101 for c in range(cols)] for r in range(rows)]

    def at(r, c):
        return t[min(max(r, 0), rows - 1)][min(max(c, 0), cols - 1)]

    def diffused(r, c):
        return (at(r - 1, c) + at(r + 1, c) + at(r, c - 1) + at(r, c + 1) + 4 * at(r, c)) / 8

    for _ in range(steps):
        t = [[diffused(r, c) for c in range(cols)] for r in range(rows)]
    return [value for row in t for value in row]


@on_both("1, 2 and 3 ranks give exactly the result of a plain loop")
def ranks(executor):
    for count, rows in ((1, 20), (2, 20), (3, 20), (3, 3)):
        # After so few steps every sum is exact, in any order.
        options = (f"--{executor}", "--size", f"31x{rows}", "--steps", 10)
        result = run(*MPIRUN, "-np", count, PROGRAM, *options, timeout=100)
        check(result.returncode == 0, result.stderr)
        facts = dict(line.split(": ") for line in result.stdout.splitlines())
        expected = reference(rows, 31, 10)
        check_equal((facts["executor"], facts["ranks"]), (executor, str(count)))
        check_equal(float(facts["hottest"]), max(expected))
        check_equal(float(facts["total heat"]), sum(expected))


@case("more ranks than rows are refused, and none is left waiting")
def too_many():
    result = run(*MPIRUN, "-np", 3, PROGRAM, "--cpu", "--size", "5x2", timeout=100)
    check(result.returncode != 0 and "a row for each rank" in result.stderr, result.stderr)


@case("an MPI that allows no threads is refused")
def no_threads():
    Path("single.cpp").write_text(
        'extern "C" int PMPI_Init(int*, char***);\n'
        'extern "C" int MPI_Init_thread(int* argc, char*** argv, int, int* provided) {\n'
        "  *provided = 0;  // MPI_THREAD_SINGLE\n"
        "  return PMPI_Init(argc, argv);\n"
        "}\n"
    )
    succeed("c++", "-shared", "-fPIC", "single.cpp", "-o", "single.so")
    result = run(*MPIRUN, "-np", 1, "env", "LD_PRELOAD=./single.so", PROGRAM, "--cpu", timeout=100)
    check(result.returncode != 0 and "MPI_THREAD_FUNNELED" in result.stderr, result.stderr)


if __name__ == "__main__":
    main()
