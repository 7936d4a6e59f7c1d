"""The order of the folders."""

import re

from harness import ROOT, case, check, check_equal, main

HEADERS = ROOT / "include/furrow"

# A folder includes itself and those of earlier lines.
LAYERS = (
    ("core",),
    ("view",),
    ("kernel",),
    ("launch",),
    ("map",),
    ("array",),
    ("reduce", "scan", "compact", "stencil"),
    ("filter", "label", "bands", "interop"),
)
DEPTH = {folder: depth for depth, line in enumerate(LAYERS) for folder in line}


def forbidden_includes(folder, text):
    """The umbrellas count as below every folder, since they gather several."""
    included = re.findall(r"#\s*include\s*[<\"](?:furrow/|\.\./)([^>\"]+)", text)
    above = {folder} | {other for other, depth in DEPTH.items() if depth < DEPTH[folder]}
    return [path for path in included if path.partition("/")[0] not in above]


@case("no folder includes one below or beside it")
def layers():
    folders = [path for path in HEADERS.iterdir() if path.is_dir()]
    check_equal(sorted(folder.name for folder in folders), sorted(DEPTH))
    for folder in folders:
        for header in folder.rglob("*.*"):
            found = forbidden_includes(folder.name, header.read_text())
            check(not found, f"{header.relative_to(HEADERS)} includes {found}")


@case("that check sees a folder below, one beside, an umbrella and a relative path")
def layers_can_fail():
    wrong = ["filter/lbp.hpp", "compact/count.hpp", "array.cuh"]
    text = "".join(f"#include <furrow/{path}>\n" for path in ["map/copy.hpp", *wrong])
    text += '#include "../bands/band.hpp"'
    check_equal(forbidden_includes("stencil", text), [*wrong, "bands/band.hpp"])


@case("stencil/ names neither bands nor filters")
def stencil_knows_nothing_below():
    for header in (HEADERS / "stencil").rglob("*.*"):
        found = re.findall(r"(?i)(?<![a-z])(?:band|filter|weigh(?:ing|ted))\w*", header.read_text())
        check(not found, f"{header.relative_to(HEADERS)} speaks of {found}")


main()
