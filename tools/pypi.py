"""Installs Python packages into a virtual environment inside the checkout."""

import sys

from tools import debian
from tools.shell import DEPS, DevError, Word, output_of, prepend_path, say, succeeds

VENV = DEPS / "venv"
PYTHON = VENV / "bin/python"
CUDA_FOLDER = "lib/python*/site-packages/nvidia/cu13"  # where NVIDIA's packages put their files


def activate() -> None:
    """Puts the programs installed so far ahead of the system's, and shows NVIDIA's headers."""
    if VENV.is_dir():
        prepend_path("PATH", PYTHON.parent)
    for folder in VENV.glob(f"{CUDA_FOLDER}/include"):
        prepend_path("CPLUS_INCLUDE_PATH", folder)


def install(*requirements: str) -> None:
    say(f"installing {' '.join(requirements)} into {VENV}")
    if not PYTHON.exists():
        output_of(sys.executable, "-m", "venv", "--clear", "--without-pip", VENV)
    output_of(PYTHON, *_pip(), "install", "--quiet", "--only-binary=:all:", *requirements)
    activate()


def _pip() -> list[Word]:
    """The arguments with which the environment's Python runs pip."""
    if succeeds(PYTHON, "-c", "import pip") or succeeds(PYTHON, "-m", "ensurepip"):
        return ["-m", "pip"]
    # Debian and Ubuntu ship Python without ensurepip, but pip runs straight from its wheel.
    wheels = "usr/share/python-wheels/pip-*.whl"
    if not any(debian.PREFIX.glob(wheels)):
        try:
            debian.unpack("python3-pip-whl")
        except DevError as error:
            raise DevError(f"pip is missing, and {error}\nInstall python3-venv.") from error
    return [next(debian.PREFIX.glob(wheels)) / "pip"]
