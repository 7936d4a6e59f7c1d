"""Turns the C++ blocks of a Markdown page into a program.

Usage: extract.py PAGE PROGRAM

Includes, and blocks that begin with a definition, go first. The other blocks make up main(), in
order, so each may use what those before it have declared. A page that names its headers gets no
other.
"""

import re
import sys
from pathlib import Path

page = Path(sys.argv[1])
text = page.read_text()
definitions, statements = [], []
for block in re.finditer(r"(?ms)^```cpp\n(.*?)^```$", text):
    includes = re.compile(r"(?m)^#include.*$")
    definitions += includes.findall(block[1])
    code = includes.sub("", block[1])
    line = text.count("\n", 0, block.start(1)) + 1
    defines = re.match(r"\s*(__global__|struct|template|int main)\b", code)
    (definitions if defines else statements).append(f'#line {line} "{page}"\n{code}')

if statements:
    named = re.findall(r"<furrow/.*?>", "".join(re.findall(r"(?m)^Headers?: .*", text)))
    definitions[:0] = (f"#include {header}" for header in named or ["<furrow/furrow.cuh>"])
    definitions += ["int main() {", *statements, "fw::check(cudaDeviceSynchronize());", "}"]
Path(sys.argv[2]).write_text("".join(f"{part}\n" for part in definitions))
