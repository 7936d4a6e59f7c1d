"""./dev and meson.build on machines with an old driver, card or toolkit, made of stand-ins.

Usage: test_machines.py [NVCC]

With NVCC, it also sets the project up with Meson, which takes far longer.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from harness import (
    ROOT,
    case,
    check,
    check_equal,
    main,
    plain_compiler,
    run,
    scratch_folder,
    succeed,
)

NVCC = shutil.which(sys.argv[1]) if sys.argv[1:] else None
DRIVER = scratch_folder() / "libcuda.so.1"
succeed(*plain_compiler(), "-shared", "-fPIC", Path(__file__).with_name("driver.cpp"), "-o", DRIVER)

# ./dev, which sees only the machine's own toolkits, and ends where it would install something.
DEV = """
import pathlib, sys
from tools import cli, needs, pypi
needs.TOOLKITS_FOLDER = pathlib.Path.cwd()
pypi.install = lambda *packages: sys.exit(f"would install {packages[0]}")
sys.exit(cli.main(sys.argv[1:]))
"""
# Says what it was given, and fails, so that ./dev shows it and ends.
MESON = """
[ "$1" = --version ] && echo 1.13.1 && exit
{ read -r _; read -r _ _ nvcc; } < "${2#--native-file=}"
echo "set up with $nvcc and the cards '${CUDA_VISIBLE_DEVICES-all}'"
exit 1
"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def machine(on_path=None, installed=()):
    """A checkout with nothing in .deps/, and the toolkits of these releases."""
    home = scratch_folder()
    shutil.copytree(ROOT / "tools", home / "tools")
    (home / "examples").symlink_to(ROOT / "examples")
    script(home / "bin/meson", MESON)
    for program in ("ninja", "c++", "pkg-config"):
        script(home / "bin" / program, "echo 1.13.2")
    places = {f"cuda-{release}/bin/nvcc": release for release in installed}
    for place, release in (places | ({"bin/nvcc": on_path} if on_path else {})).items():
        script(home / place, f"echo 'Cuda compilation tools, release {release}, V{release}.88'")
    return home


def dev(home, command, *, driver=13000, cards="86", **variables):
    """What ./dev says. `cards` are those that the driver reports."""
    env = {"PATH": str(home / "bin"), "LD_LIBRARY_PATH": str(DRIVER.parent), **variables}
    env |= {"DRIVER_CUDA": str(driver), "CARDS": cards}
    result = run(sys.executable, "-c", DEV, *command.split(), cwd=home, env=env)
    check_equal(result.returncode, 1)
    return result.stderr.replace(f"{home.resolve()}/", "")


def says(said, *texts, never=()):
    check(all(text in said for text in texts) and not any(text in said for text in never), said)


@case("a driver that is too old stops what would use the GPU, before CUDA 13 is installed")
def old_driver():
    for command in ("test", "test --gpu", "demo", "example heat", "bench", "sanitize"):
        said = dev(machine(), command, driver=12040)
        ways = ("R580", "install a CUDA 12 toolkit", "CUDA_VISIBLE_DEVICES=")
        says(said, "is for CUDA 12.4", "nvcc 13.0", *ways, never=["would install"])
    says(dev(machine("13.0"), "demo", driver=12080), "is for CUDA 12.8", never=["set up"])
    says(dev(machine("12.9"), "demo", driver=11080), "nvcc 12.9", "R580", never=["toolkit"])


@case("it stops nothing that leaves the GPU alone")
def old_driver_and_no_use_for_it():
    fetches = "would install nvidia-cuda-nvcc==13"
    for command in ("demo --cpu", "demo --help", "bench --build-only", "asan", "compile-time"):
        says(dev(machine(), command, driver=12040), fetches)
    says(dev(machine(), "test", driver=12040, CUDA_VISIBLE_DEVICES=""), fetches)
    says(dev(machine(), "test", driver=12040, cards="61"), fetches)


@case("the first nvcc is taken whose programs the driver runs")
def choice():
    def taken(**facts):
        said = dev(machine("13.0", ["12.0", "12.6", "12.9"]), "demo", **facts)
        return re.findall("set up with '(.*?)'", said)

    check_equal(taken(driver=12020), ["cuda-12.9/bin/nvcc"])
    check_equal(taken(driver=13000), ["bin/nvcc"])
    check_equal(taken(driver=12020, cards=""), ["bin/nvcc"])


@case("an nvcc before 12.4 is passed over")
def old_nvcc():
    says(dev(machine("12.3"), "demo"), "would install nvidia-cuda-nvcc==13")
    says(dev(machine("12.3"), "demo", driver=12030), "install a CUDA 12 toolkit, 12.4 or newer")
    says(dev(machine("12.4"), "demo"), "set up with 'bin/nvcc'")


@case("a build folder whose nvcc is too new for the driver is not used")
def stale_folder():
    home = machine("12.9")
    (home / "build/meson-info").mkdir(parents=True)
    (home / "build/build.ninja").touch()
    compilers = {"host": {"cuda": {"version": "13.0.88"}}}
    (home / "build/meson-info/intro-compilers.json").write_text(json.dumps(compilers))
    says(dev(home, "demo", driver=12040), "build was set up with nvcc 13.0.88", "delete")


@case("cards before 7.5 are hidden, also among those that the user has listed")
def old_cards():
    home = machine("13.0")
    says(dev(home, "demo", cards="70"), "capability 7.0", "the CPU is used", "the cards ''")
    says(dev(home, "demo", cards="75 61 100"), "capability 6.1", "the cards '0,2'", never=["CPU"])
    says(dev(home, "demo", cards="61 86", CUDA_VISIBLE_DEVICES="3,GPU-8f"), "the cards 'GPU-8f'")
    says(dev(home, "demo", cards="75 90"), "the cards 'all'", never=["ignoring"])
    says(dev(home, "test --gpu", cards="70"), "needs a GPU of compute capability 7.5")


def meson_setup(folder, nvcc_script, *options, **variables):
    nvcc = script(folder / "nvcc", nvcc_script)
    (folder / "nvcc.ini").write_text(f"[binaries]\ncuda = '{nvcc}'\n")
    options += (f"--native-file={folder / 'nvcc.ini'}", "-Dtests=disabled", "-Dexamples=disabled")
    return run("meson", "setup", folder / "build", ROOT, *options, env=os.environ | variables)


def meson_old_card():
    folder = scratch_folder()
    (folder / "card.h").write_text(
        "#include <stdlib.h>\n"
        "#undef cudaGetDeviceProperties\n"
        "#define cudaGetDeviceProperties(card, ordinal) \\\n"
        '  ((card)->major = 7, (card)->minor = atoi(getenv("MINOR")), cudaSuccess)\n'
    )
    nvcc = f'exec "{NVCC}" --pre-include="{folder}/card.h" "$@"'
    for minor, arch in (("5", "native"), ("0", "sm_90")):
        log = meson_setup(folder, nvcc, "--reconfigure", MINOR=minor).stdout
        check(re.search(f"CUDA architecture *: {arch}", log), log)


def meson_old_nvcc():
    nvcc = f'[ "$1" = --version ] && exec echo "release 12.3, V12.3.107"\nexec "{NVCC}" "$@"'
    result = meson_setup(scratch_folder(), nvcc)
    says(result.stdout, "ERROR", "needs nvcc 12.4 or newer, but this is nvcc 12.3.107")


if NVCC:
    case("Meson takes a card before 7.5 for no GPU")(meson_old_card)
    case("Meson refuses an nvcc before 12.4")(meson_old_nvcc)

main()
