"""What the small examples print. Usage: test_small_examples.py PROGRAM"""

import sys
from pathlib import Path

from harness import check_equal, lines_of, main, on_both


def expected_lines(name, executor):
    nines = ["9 9 9 9"] * 4
    return {
        "pitched_fill": nines + (["from cudaMallocPitch:", *nines] if executor == "gpu" else []),
        "even_odd": [
            "even flags: 0 1 0 1 0 1 0 1 0 1",
            "odd flags: 1 0 1 0 1 0 1 0 1 0",
            "evens: 2 4 6 8 10",
            "odds: 1 3 5 7 9",
        ],
        "white_pixels": [
            "copy: 255 0 17 255 254 255 255 3",
            "table: 0 0 0 3 0 5 6 0",
            "white pixels: 0 3 5 6",
        ],
        "own_kernel": ["rows: 0 15 16 99", "cols: 0 63 200 249"],
        "graph_chain": [
            f"period {period}: {even_alarms(period)} even alarms"
            for period in (950, 2000, 900, 1001)
        ],
    }[name]


def even_alarms(period):
    return sum(i % period in range(900, period, 2) for i in range(100_000))


def prints_its_lines(executor, program):
    expected = [f"executor: {executor}", *expected_lines(program.name, executor)]
    check_equal(lines_of(program, f"--{executor}"), expected)


if __name__ == "__main__":
    path = Path(sys.argv[1]).resolve()
    on_both(path.name, path)(prints_its_lines)
    main()
