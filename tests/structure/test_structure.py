"""The order of the folders."""

import re

from harness import ROOT, case, check, check_equal, main

HEADERS = ROOT / "include/furrow"

# A folder includes itself and those before it.
LAYERS = ("core", "block", "runtime", "expr", "engine", "algorithm", "interop")


def forbidden_includes(folder, text):
    """The umbrellas count as below every folder, since they gather several."""
    included = re.findall(r"#\s*include\s*[<\"](?:furrow/|\.\./)([^>\"]+)", text)
    above = LAYERS[: LAYERS.index(folder) + 1]
    return [path for path in included if path.partition("/")[0] not in above]


@case("no folder includes one below it")
def layers():
    folders = [path for path in HEADERS.iterdir() if path.is_dir()]
    check_equal(sorted(folder.name for folder in folders), sorted(LAYERS))
    for folder in folders:
        for header in folder.rglob("*.*"):
            found = forbidden_includes(folder.name, header.read_text())
            check(not found, f"{header.relative_to(HEADERS)} includes {found}")


@case("that check sees a folder below, an umbrella and a relative path")
def layers_can_fail():
    wrong = ["algorithm/lbp.hpp", "array.cuh"]
    text = "".join(f"#include <furrow/{path}>\n" for path in ["expr/sink.hpp", *wrong])
    text += '#include "../interop/span.hpp"'
    check_equal(forbidden_includes("engine", text), [*wrong, "interop/span.hpp"])


@case("core/ and block/ get every outside header from config.hpp, which has NVRTC's too")
def freestanding():
    for header in (*HEADERS.glob("core/*"), *HEADERS.glob("block/*")):
        outside = re.findall(r"#\s*include\s*[<\"](?!furrow/)([^>\"]+)", header.read_text())
        check_equal((header.name, bool(outside)), (header.name, header.name == "config.hpp"))


main()
