"""Runs report.py as a user would, on made-up results."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RESULTS = {
    "context": {"gpu": "Some GPU", "cuda": "13.0", "device_copy_bytes_per_second": "3e12"},
    "benchmarks": [
        {
            "name": "compact/u8/half/iterations:1/manual_time",
            "run_type": "iteration",
            "real_time": 500.0,
            "time_unit": "us",
            "bytes": 1.2e9,
            "peer:thrust": 2e-3,
            "peer:cub": 1.5e-3,
        },
        {
            "name": "split/u8/half/iterations:1/manual_time",
            "run_type": "iteration",
            "error_occurred": True,
            "error_message": "furrow: output 0 is wrong",
        },
    ],
}


def report(text: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "saved.json")
        saved.write_text(text)
        script = Path(__file__).with_name("report.py")
        command = [sys.executable, "-B", str(script), str(saved), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class ReportTest(unittest.TestCase):
    def test_a_checked_build_is_compared_workload_by_workload(self) -> None:
        with tempfile.NamedTemporaryFile("w", suffix=".json") as slower:
            slower.write(json.dumps(RESULTS).replace("500.0", "600.0"))
            slower.flush()
            finished = report(json.dumps(RESULTS), "^compact", "--checked", slower.name)
        _, _, row, summary = finished.stdout.splitlines()
        self.assertEqual(row.split(), ["compact/u8/half", "0.500", "ms", "0.600", "ms", "1.20x"])
        self.assertIn("1.20x at the median, and 1.20x at worst (compact/u8/half)", summary)

    def test_a_row_is_compared_with_the_copy_and_the_fastest_peer(self) -> None:
        finished = report(json.dumps(RESULTS), "^compact")
        title, _, row, losses = finished.stdout.splitlines()
        self.assertEqual(title, "Some GPU, CUDA 13.0; device copy 3000 GB/s")
        self.assertEqual(
            " ".join(row.split()), "compact/u8/half 0.500 ms 2400 80% cub 1.500 ms 3.00x"
        )
        self.assertEqual(losses, "More than 5% slower than the best peer: 0")
        self.assertEqual(finished.returncode, 0)

    def test_a_loss_of_over_five_percent_is_listed(self) -> None:
        for time, listed in (("1570.0", False), ("1590.0", True)):
            finished = report(json.dumps(RESULTS).replace("500.0", time), "^compact")
            self.assertEqual("compact/u8/half: 6% slower than cub" in finished.stdout, listed)
            self.assertIn(f"best peer: {listed:d}", finished.stdout)

    def test_each_kind_of_cliff_is_listed(self) -> None:
        times = {"u8/1": 10, "u8/2": 27, "u8/3": 21, "u8/9": 500, "u8x3/1": 37, "u8x4/1": 47}
        rows = [
            {"name": f"sweep/frame/disk/{name}", "real_time": time, "peer:a copy": 1e-9}
            | {"run_type": "iteration", "time_unit": "us", "bytes": 1}
            for name, time in times.items()
        ]
        lines = report(json.dumps({**RESULTS, "benchmarks": rows})).stdout.splitlines()
        self.assertEqual(
            [line.replace("sweep/frame/disk/", "") for line in lines[-5:]],
            [
                "More than 5% slower than the best peer: 0",
                "Cliffs among the frames: 3",
                "  u8/2: 2.70x u8/1, over 2.6x",
                "  u8/2: 1.29x u8/3, over 1.25x",
                "  u8x3/1: 3.70x u8/1, over 3.6x",
            ],
        )

    def test_a_failed_row_is_shown_and_fails_the_report(self) -> None:
        finished = report(json.dumps(RESULTS))
        self.assertRegex(finished.stdout, "split/u8/half +FAILED furrow: output 0 is wrong")
        self.assertEqual(finished.returncode, 1)

    def test_a_filter_that_selects_nothing_is_an_error(self) -> None:
        finished = report(json.dumps(RESULTS), "nothing")
        self.assertEqual(finished.stderr, "report.py: no workload matches 'nothing'\n")
        self.assertEqual(finished.returncode, 1)

    def test_other_json_is_refused(self) -> None:
        finished = report("{}")
        self.assertIn("not the JSON of furrow-bench", finished.stderr)
        self.assertEqual(finished.returncode, 1)


if __name__ == "__main__":
    unittest.main()
