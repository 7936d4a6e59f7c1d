"""Usage: test_pyramid.py PROGRAM"""

import sys
from pathlib import Path

import png_codec as png
from harness import check, check_equal, lines_of, main, on_both

PROGRAM = Path(sys.argv[1]).resolve()


def drawn():
    return png.decode(Path("out/pyramid.png").read_bytes())


@on_both("the levels of the rings lie side by side, each half as wide, and hold detail")
def rings(executor):
    lines_of(PROGRAM, f"--{executor}")
    picture = drawn()
    check_equal((len(picture), len(picture[0])), (255, 255 + 128 + 64 + 32 + 16))
    check(len(set(picture[127][:255])) > 50, "the first level is flat")


@on_both("a flat image of odd size has no detail, and keeps its grey in the last level")
def flat(executor):
    Path("in.png").write_bytes(png.encode([[90] * 21] * 13))
    lines_of(PROGRAM, f"--{executor}", "in.png", "--levels", 2)
    check_equal(list(drawn()[0]), [128] * (21 + 11) + [90] * 6)


if __name__ == "__main__":
    main()
