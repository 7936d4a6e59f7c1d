"""Runs furrow-bench, or reads the JSON of an earlier run, and prints one line a workload."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import checked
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


def aligned(title: str, lines: list[tuple[str, str]]) -> str:
    width = max(len(name) for name, _ in lines)
    return "\n".join([title, *(f"{name:<{width}} {cells}" for name, cells in lines)])


def format_table(results: Results) -> str:
    heading = COLUMNS.format("furrow", "GB/s", "copy", "best peer", "time", "speedup")
    lines = [("workload", heading)]
    lines += [(row.name, format_cells(row, results.copy_bandwidth)) for row in results.rows]
    return aligned(results.title, lines)


def format_losses(results: Results) -> str:
    losses = [
        f"\n  {row.name}: {1 / row.speedup - 1:.0%} slower than {row.best_peer}"
        for row in results.rows
        if isinstance(row, Measurement)
        and row.speedup * (1 + TOLERANCE) < 1
        and row.best_peer != YARDSTICK
    ]
    return f"More than {TOLERANCE:.0%} slower than the best peer: {len(losses)}{''.join(losses)}"


def format_ratios(unchecked: Results, with_checks: Results) -> str:
    cells = "{:>9} {:>9} {:>7}".format
    lines = [("workload", cells("NDEBUG", "checked", "ratio"))]
    lines += [
        (first.name, cells(format_time(first.seconds), format_time(then.seconds), f"{ratio:.2f}x"))
        for first, then, ratio in checked.ratios(unchecked, with_checks)
    ]
    lines += [
        (row.name, f"FAILED {row.reason}")
        for row in unchecked.rows + with_checks.rows
        if isinstance(row, Failure)
    ]
    return aligned(unchecked.title, lines)


def run(binary: Path, pattern: str) -> str:
    """Returns the binary's JSON. Exits if it wrote none, which it has explained on stderr."""
    command = [str(binary.absolute()), f"--benchmark_filter={pattern}", "--benchmark_format=json"]
    finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if finished.returncode < 0:
        raise ChildProcessError(f"{binary} was killed by signal {-finished.returncode}")
    if not finished.stdout:
        sys.exit(1)
    return finished.stdout


def load(source: Path, pattern: str, json_file: Path | None = None) -> Results:
    saved = source.suffix == ".json"
    text = source.read_text() if saved else run(source, pattern)
    if json_file:
        json_file.write_text(text)
    return parse(text).matching(pattern) if saved else parse(text)


def compare(source: Path, checked_source: Path, pattern: str) -> bool:
    """Returns whether every workload gave the right result in both builds."""
    os.environ["FURROW_BENCH_PEERS"] = "0"
    both = load(source, pattern), load(checked_source, pattern)
    print(format_ratios(*both), checked.summary(*both), sep="\n", flush=True)
    return not any(isinstance(row, Failure) for results in both for row in results.rows)


def report(source: Path, pattern: str, json_file: Path | None, chart_file: Path | None) -> bool:
    """Returns whether every workload gave the right result."""
    results = load(source, pattern, json_file)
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
    parser.add_argument(
        "--checked",
        type=Path,
        metavar="SOURCE",
        help="compare with a checked build, not with peers",
    )
    options = parser.parse_intermixed_args()
    if options.checked and (options.json or options.chart):
        parser.error("--checked neither saves nor draws")
    try:
        if options.checked:
            passed = compare(options.source, options.checked, options.filter)
        else:
            passed = report(options.source, options.filter, options.json, options.chart)
    except (OSError, ValueError, ImportError, re.error) as error:
        sys.exit(f"{parser.prog}: {error}")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
