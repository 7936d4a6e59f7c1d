"""Installs Python packages into a virtual environment inside the checkout."""

import sys
from pathlib import Path

from tools import debian
from tools.shell import DEPS, DevError, Word, output_of, prepend_path, say, succeeds

VENV = DEPS / "venv"
PYTHON = VENV / "bin/python"
CUDA_FOLDER = "lib/python*/site-packages/nvidia/cu13"  # where NVIDIA's packages put their files
DLPACK_FOLDER = "tvm_ffi/3rdparty/dlpack/include"  # in the package that carries DLPack's header


def activate() -> None:
    """Puts the programs installed so far ahead of the system's, and shows the headers."""
    if VENV.is_dir():
        prepend_path("PATH", PYTHON.parent)
    for folder in VENV.glob(f"{CUDA_FOLDER}/include"):
        prepend_path("CPLUS_INCLUDE_PATH", folder)
    for folder in DEPS.glob(f"*/{DLPACK_FOLDER}"):
        prepend_path("CPATH", folder)  # which is searched before the distribution's older header


def install(*requirements: str) -> None:
    say(f"installing {' '.join(requirements)} into {VENV}")
    _pip_install(*requirements)


def install_apart(requirement: str) -> Path:
    """The folder of one pinned package that would not fit in with the others, or is only read."""
    folder = DEPS / requirement.replace("==", "-")
    if not folder.is_dir():
        say(f"installing {requirement} into {folder}")
        _pip_install("--no-deps", f"--target={folder}", requirement)
    return folder


def _pip_install(*arguments: str) -> None:
    if not PYTHON.exists():
        output_of(sys.executable, "-m", "venv", "--clear", "--without-pip", VENV)
    output_of(PYTHON, *_pip(), "install", "--quiet", "--only-binary=:all:", *arguments)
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
