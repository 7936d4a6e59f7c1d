"""Runs furrow-bench, or reads the JSON of an earlier run, and prints one line a workload."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from cliffs import cliffs
from results import Failure, Measurement, Results, parse

COLUMNS = "{:>9} {:>5} {:>5}  {:<10} {:>9} {:>7}"
TOLERANCE = 0.05
YARDSTICK = "a copy"  # stands in where no peer does the same work


def format_time(seconds: float) -> str:
    return f"{seconds * 1e6:.2f} us" if seconds < 1e-4 else f"{seconds * 1e3:.3f} ms"


def format_cells(row: Measurement | Failure, copy_bandwidth: float) -> str:
    if isinstance(row, Failure):
        return f"FAILED {row.reason}"
    return COLUMNS.format(
        format_time(row.seconds),
        f"{row.bandwidth / 1e9:.0f}",
        f"{row.bandwidth / copy_bandwidth:.0%}",
        row.best_peer,
        format_time(row.peers[row.best_peer]),
        f"{row.speedup:.2f}x",
    )


def format_table(results: Results) -> str:
    heading = COLUMNS.format("furrow", "GB/s", "copy", "best peer", "time", "speedup")
    lines = [("workload", heading)]
    lines += [(row.name, format_cells(row, results.copy_bandwidth)) for row in results.rows]
    width = max(len(name) for name, _ in lines)
    return "\n".join([results.title, *(f"{name:<{width}} {cells}" for name, cells in lines)])


def format_losses(results: Results) -> str:
    losses = [
        f"\n  {row.name}: {1 / row.speedup - 1:.0%} slower than {row.best_peer}"
        for row in results.rows
        if isinstance(row, Measurement)
        and row.speedup * (1 + TOLERANCE) < 1
        and row.best_peer != YARDSTICK
    ]
    return f"More than {TOLERANCE:.0%} slower than the best peer: {len(losses)}{''.join(losses)}"


def run(binary: Path, pattern: str) -> str:
    """Returns the binary's JSON. Exits if it wrote none, which it has explained on stderr."""
    command = [str(binary.absolute()), f"--benchmark_filter={pattern}", "--benchmark_format=json"]
    finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode < 0:
        raise ChildProcessError(f"{binary} was killed by signal {-finished.returncode}")
    if not finished.stdout:
        sys.exit(1)
    return finished.stdout


def report(source: Path, pattern: str, json_file: Path | None, chart_file: Path | None) -> bool:
    """Returns whether every workload gave the right result."""
    saved = source.suffix == ".json"
    text = source.read_text() if saved else run(source, pattern)
    if json_file:
        json_file.write_text(text)
    results = parse(text).matching(pattern) if saved else parse(text)
    print(format_table(results), format_losses(results), sep="\n", flush=True)
    if (found := cliffs(results)) is not None:
        print(f"Cliffs among the frames: {len(found)}", *found, sep="\n  ", flush=True)
    if chart_file:
        import chart  # matplotlib is needed for nothing else

        chart.draw(results, chart_file)
    return not any(isinstance(row, Failure) for row in results.rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="furrow-bench, or a .json file saved by --json")
    parser.add_argument("filter", nargs="?", default=".", help="a regex, such as '^compact/u8'")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the full results")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw them (needs matplotlib)")
    options = parser.parse_intermixed_args()
    try:
        passed = report(options.source, options.filter, options.json, options.chart)
    except (OSError, ValueError, ImportError, re.error) as error:
        sys.exit(f"{parser.prog}: {error}")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
