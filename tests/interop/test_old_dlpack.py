"""The adaptor with the distribution's DLPack header, which in Debian 12 is 0.6."""

import os
from pathlib import Path

from harness import case, main, plain_compiler, succeed

SOURCE = Path(__file__).resolve().with_name("second_gpu.cpp")
os.environ.pop("CPATH", None)  # where ./dev has put a newer header


@case("a legacy tensor comes back, on the executor's GPU and not on the current one")
def second_gpu():
    succeed(*plain_compiler(), SOURCE, "-o", "second_gpu")
    succeed("./second_gpu")


main()
