"""Where things are, and how other programs are run."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DEPS = ROOT / ".deps"
BUILD = Path(os.environ.get("FURROW_BUILD_DIR", ROOT / "build")).resolve()
JOBS = int(os.environ.get("FURROW_JOBS", len(os.sched_getaffinity(0))))

Word = str | Path
Version = tuple[int, ...]


class DevError(Exception):
    """A failure whose message tells the user all there is to know."""


def say(message: str) -> None:
    """Reports progress on stderr, which leaves stdout to a command's results."""
    print(f"dev: {message}", file=sys.stderr)


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def capture(*command: Word, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a command, collecting both of its streams in stdout. A missing program gives 127."""
    try:
        return subprocess.run(
            command,
            cwd=cwd,
            check=False,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 127, f"{command[0]}: not found\n")


def succeeds(*command: Word) -> bool:
    return capture(*command).returncode == 0


def output_of(*command: Word) -> str:
    """Runs a command that has to succeed. What it printed is shown only if it does not."""
    result = capture(*command)
    if result.returncode != 0:
        raise DevError(f"`{shlex.join(map(str, command))}` failed:\n{result.stdout.rstrip()}")
    return result.stdout


def prepend_path(variable: str, folder: Path) -> None:
    """Puts a folder first in a search path, for every program started from here on."""
    rest = [entry for entry in os.environ.get(variable, "").split(os.pathsep) if entry]
    os.environ[variable] = os.pathsep.join(dict.fromkeys([str(folder), *rest]))
