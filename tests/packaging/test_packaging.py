"""Builds and runs consumer/, outside the checkout, through each way of getting furrow.

Usage: test_packaging.py NVCC
"""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from harness import (
    NVCC_FLAGS,
    POOL,
    ROOT,
    UNRUN_KERNELS,
    case,
    check,
    check_equal,
    lines_of,
    main,
    runs_on_both,
    scratch_folder,
    succeed,
)

from tools import needs

NVCC = shutil.which(sys.argv[1])
CONSUMER = Path(__file__).resolve().with_name("consumer")
CONFIG = (ROOT / "include/furrow/core/config.hpp").read_text()
VERSION = ".".join(re.findall(r"#define FURROW_VERSION_\w+ (\d+)", CONFIG))

os.environ["PATH"] = f"{Path(NVCC).parent}{os.pathsep}{os.environ['PATH']}"
os.environ.update(UNRUN_KERNELS)


def publish():
    """A repository of the working tree as it is now, committed or not."""
    repository = scratch_folder() / "furrow"
    hidden_or_built = shutil.ignore_patterns(".*", "build", "build-*", "out", "__pycache__")
    shutil.copytree(ROOT, repository, ignore=hidden_or_built)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com")
    succeed(*git, "init", "--initial-branch=main")
    succeed(*git, "add", ".")
    succeed(*git, "commit", "--message=Publish")
    return repository


def built_objects(folder):
    return sorted(path.name for path in folder.rglob("*.o") if "meson-private" not in path.parts)


def install(source):
    """With the default options, under which nothing is compiled."""
    folder = scratch_folder()
    succeed("meson", "setup", folder / "build", source, f"--prefix={folder / 'prefix'}")
    succeed("meson", "install", "-C", folder / "build")
    check_equal(built_objects(folder), [])
    return folder / "prefix"


REPOSITORY = publish()
PREFIX = POOL.submit(install, REPOSITORY)


def pkg_config_path():
    return {**os.environ, "PKG_CONFIG_PATH": str(PREFIX.result() / "share/pkgconfig")}


def by_nvcc(folder, flags=NVCC_FLAGS):
    shutil.copytree(CONSUMER, folder, dirs_exist_ok=True)
    succeed(NVCC, *flags, "main.cu", "-o", "consumer", cwd=folder)
    return folder / "consumer"


def pkg_config_flags():
    return shlex.split(succeed("pkg-config", "--cflags", "--libs", "furrow", env=pkg_config_path()))


def by_pkg_config(folder):
    return by_nvcc(folder, ["-arch=sm_75", *pkg_config_flags()])


def by_meson(folder, *options, env=None):
    shutil.copytree(CONSUMER, folder, dirs_exist_ok=True)
    log = succeed("meson", "setup", "build", *options, cwd=folder, env=env)
    check("doctest" not in log, log)
    succeed("meson", "compile", "-C", "build", cwd=folder)
    check_equal(built_objects(folder), ["main.cu.o"])
    return folder / "build/consumer"


def by_meson_subproject(folder):
    wrap = folder / "subprojects/furrow.wrap"
    wrap.parent.mkdir()
    wrap.write_text(
        f"[wrap-git]\nurl = {REPOSITORY.as_uri()}\nrevision = main\n\n"
        "[provide]\ndependency_names = furrow\n"
    )
    return by_meson(folder, "--force-fallback-for=furrow")


def by_meson_installed(folder):
    return by_meson(folder, env=pkg_config_path())


def by_archive(folder):
    dist = scratch_folder()
    succeed("meson", "setup", dist, REPOSITORY)
    succeed("meson", "dist", "--no-tests", "-C", dist)
    shutil.unpack_archive(dist / f"meson-dist/furrow-{VERSION}.tar.xz", dist)
    shutil.move(dist / f"furrow-{VERSION}", folder / "subprojects/furrow")
    return by_meson(folder, "--force-fallback-for=furrow", "-Dcuda_std=c++20")


def by_meson_without_nvcc(folder):
    shutil.copytree(CONSUMER, folder, dirs_exist_ok=True)
    shutil.copytree(REPOSITORY, folder / "subprojects/furrow")
    (folder / "main.cu").rename(folder / "main.cpp")
    (folder / "meson.build").write_text(
        "project('consumer', 'cpp')\n"
        "executable('consumer', 'main.cpp', dependencies: dependency('furrow'))\n"
    )
    (folder / "no-nvcc.ini").write_text("[binaries]\ncuda = 'no-such-nvcc'\n")
    env = {**os.environ, "CUDA_PATH": str(needs.toolkit())}
    options = ("--force-fallback-for=furrow", "--native-file=no-nvcc.ini")
    succeed("meson", "setup", "build", *options, cwd=folder, env=env)
    succeed("meson", "compile", "-C", "build", cwd=folder)
    return folder / "build/consumer"


def by_cmake(folder, *options):
    shutil.copytree(CONSUMER, folder, dirs_exist_ok=True)
    succeed("cmake", "-GNinja", "-Bbuild", *options, cwd=folder)
    succeed("cmake", "--build", "build", cwd=folder)
    check_equal(built_objects(folder / "build/CMakeFiles/consumer.dir"), ["main.cu.o"])
    check_equal(built_objects(folder / "build/_deps"), [])
    return folder / "build/consumer"


def by_find_package(folder):
    moved = shutil.copytree(PREFIX.result(), scratch_folder() / "moved")
    return by_cmake(folder, f"-DCMAKE_PREFIX_PATH={moved}", f"-DFURROW_VERSION={VERSION}")


@case("pkg-config has the headers' version")
def version():
    found = succeed("pkg-config", "--modversion", "furrow", env=pkg_config_path())
    check_equal(found.strip(), VERSION)


@case("pkg-config's flags suit the C++ compiler too, and upset no linker")
def pkg_config_without_nvcc():
    Path("plain.cpp").write_text(
        "#include <furrow/core.hpp>\n"
        "int main() { return fw::saturate<unsigned char>(300) == 255 ? 0 : 1; }\n"
    )
    flags = ("-O2", *pkg_config_flags(), "-Xlinker", "--fatal-warnings", "plain.cpp")
    cpp = (*shlex.split(os.environ.get("CXX", "c++")), f"-isystem{needs.toolkit() / 'include'}")
    succeed(*cpp, *flags, "-o", "plain")
    succeed("./plain")
    succeed(NVCC, *flags, "-shared", "-Xcompiler=-fPIC", "-o", "plain.so")


@case("a Meson subproject without nvcc", POOL.submit(by_meson_without_nvcc, scratch_folder()))
def without_nvcc(job):
    check_equal(lines_of(job.result(), "cpu"), ["furrow ran on the cpu"])


runs_on_both("a bare nvcc -I", by_nvcc)
runs_on_both("a Meson subproject from a git URL", by_meson_subproject)
runs_on_both("CMake's FetchContent from a git URL", by_cmake, f"-DFURROW_URL={REPOSITORY.as_uri()}")
runs_on_both("the archive of meson dist", by_archive)
runs_on_both("meson install, then pkg-config and nvcc", by_pkg_config)
runs_on_both("meson install, then Meson", by_meson_installed)
runs_on_both("meson install, then CMake's find_package", by_find_package)

main()
