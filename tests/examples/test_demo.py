"""The demo, run as a user runs it. Usage: test_demo.py DEMO"""

import os
import random
import re
import resource
import signal
import struct
import sys
from pathlib import Path

import png_codec as png
from harness import SkipError, case, check, check_equal, lines_of, main, on_both, run

DEMO = Path(sys.argv[1]).resolve()
COINS = Path(__file__).resolve().parent / "data/coins.png"
WITHOUT_GPU = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}


def noise(rows, cols, levels=256):
    generator = random.Random(f"{rows}x{cols}")
    return [[generator.randrange(levels) for _ in range(cols)] for _ in range(rows)]


IMAGE = noise(37, 53)
LEVEL = IMAGE[20][30]


def expected_facts(image, level):
    rows, cols = len(image), len(image[0])
    places = [(r, c) for r in range(rows) for c in range(cols) if image[r][c] == level]
    odd = sum(value % 2 for row in image for value in row)
    taps = [(0, 0)] * 4 + [(0, 1), (1, 0), (0, -1), (-1, 0)]
    ring_sum = sum(
        image[min(max(r + dr, 0), rows - 1)][min(max(c + dc, 0), cols - 1)]
        for r in range(rows)
        for c in range(cols)
        for dr, dc in taps
    )
    return [
        f"image: {rows}x{cols}",
        f"even pixels: {rows * cols - odd}",
        f"odd pixels: {odd}",
        f"pixels at level: {len(places)}",
        "first at level: " + ("row {}, col {}".format(*places[0]) if places else "none"),
        f"ring samples: {8 * rows * cols}",
        f"ring sum: {ring_sum}",
    ]


def facts(executor, *arguments):
    lines = lines_of(DEMO, f"--{executor}", *arguments)
    check_equal(lines[0], f"executor: {executor}")
    return lines[1:8]


def saved(contents):
    Path("in.png").write_bytes(contents)
    return "in.png"


def check_facts(executor, file, image, level):
    check_equal(facts(executor, saved(file), "--level", level), expected_facts(image, level))


def check_refused(cause, *arguments, **options):
    result = run(DEMO, *arguments, env=WITHOUT_GPU, **options)
    check_equal(result.returncode, 1)
    check(re.fullmatch(f"demo: .*{re.escape(cause)}.*\n", result.stderr), result.stderr)


@on_both("coins gives the known lines")
def coins(executor):
    expected = [
        "image: 303x384",
        "even pixels: 58059",
        "odd pixels: 58293",
        "pixels at level: 197",
        "first at level: row 32, col 338",
        "ring samples: 930816",
        "ring sum: 90154664",
    ]
    check_equal(facts(executor, COINS, "--level", 200), expected)


@on_both("without an image it draws the Mandelbrot set")
def mandelbrot(executor):
    # From the same fixed-point iteration in NumPy; plain Python would take minutes.
    expected = [
        "image: 2048x2048",
        "even pixels: 1488907",
        "odd pixels: 2705397",
        "pixels at level: 709542",
        "first at level: row 273, col 1401",
        "ring samples: 33554432",
        "ring sum: 1585350008",
    ]
    check_equal(facts(executor), expected)


@on_both("the picture is red exactly where the image is at the level")
def picture(executor):
    file = saved(png.encode(IMAGE))
    lines = facts(executor, file, f"--level={LEVEL}", "--out", f"new folder/{executor}")
    check_equal(lines, expected_facts(IMAGE, LEVEL))
    drawn = png.decode(Path(f"new folder/{executor}/demo.png").read_bytes())
    check_equal(
        [["marked" if pixel == (255, 0, 0) else pixel[0] for pixel in row] for row in drawn],
        [["marked" if value == LEVEL else value // 2 for value in row] for row in IMAGE],
    )


@on_both("no pixel is at the level")
def nothing_found(executor):
    image = noise(5, 7, levels=255)
    check_facts(executor, png.encode(image), image, 255)


@case("narrow images, plain and interlaced")
def narrow_images():
    for shape in ((1, 1), (1, 9), (9, 1), (2, 2), (3, 5), (5, 4), (8, 8)):
        image = noise(*shape)
        for interlaced in (False, True):
            check_facts("cpu", png.encode(image, interlaced=interlaced), image, image[-1][-1])


@case("a side may be longer than libpng's default limit")
def long_side():
    file = png.assemble(1, 1_000_001, bytes(1_000_002))
    check_equal(facts("cpu", saved(file))[:2], ["image: 1x1000001", "even pixels: 1000001"])


def same_lines(samples, colour, depth, palette, transparency):
    gamma = png.chunk(b"gAMA", struct.pack(">I", 100_000))
    for colour_space in (b"", gamma, png.chunk(b"sRGB", b"\0")):
        chunks = colour_space + palette
        chunks += png.chunk(b"tRNS", transparency) if colour_space and transparency else b""
        for interlaced in (False, True):
            options = {"colour": colour, "depth": depth, "interlaced": interlaced, "chunks": chunks}
            check_facts("cpu", png.encode(IMAGE, samples, **options), IMAGE, LEVEL)


REVERSED_GREYS = png.chunk(b"PLTE", bytes(255 - i // 3 for i in range(768)))
for name, *form in (
    ("grey", lambda v: [v], png.GREY, 8, b"", bytes([0, LEVEL])),
    ("16-bit grey", lambda v: [v * 257], png.GREY, 16, b"", bytes([LEVEL] * 2)),
    ("16-bit grey, shifted", lambda v: [v << 8], png.GREY, 16, b"", b""),
    ("grey and alpha", lambda v: [v, v * 7 % 256], png.GREY_ALPHA, 8, b"", b""),
    ("palette", lambda v: [255 - v], png.PALETTE, 8, REVERSED_GREYS, bytes(range(256))),
    ("RGB", lambda v: [v] * 3, png.RGB, 8, b"", bytes([0, LEVEL] * 3)),
    ("16-bit RGB", lambda v: [v * 257] * 3, png.RGB, 16, b"", bytes([LEVEL] * 6)),
    ("RGBA", lambda v: [v, v, v, v * 7 % 256], png.RGBA, 8, b"", b""),
    ("16-bit RGBA", lambda v: [v * 257] * 3 + [v], png.RGBA, 16, b"", b""),
):
    case(f"saved as {name}, the lines are the same", *form)(same_lines)


@case("1, 2 and 4-bit grey is stretched to 0..255")
def low_depths():
    for depth in (1, 2, 4):
        stored = noise(11, 13, levels=2**depth)
        image = [[value * 255 // (2**depth - 1) for value in row] for row in stored]
        for interlaced in (False, True):
            check_facts("cpu", png.encode(stored, depth=depth, interlaced=interlaced), image, 255)


@case("colour becomes luminance")
def luminance():
    colours = [[(255, 0, 0), (0, 255, 0), (0, 0, 255)], [(255, 255, 0), (10, 20, 30), (90, 9, 200)]]
    image = [[round(0.299 * r + 0.587 * g + 0.114 * b) for r, g, b in row] for row in colours]
    check_facts("cpu", png.encode(colours, list, colour=png.RGB), image, 150)


@case("without a GPU it runs on the CPU and says so, unless --gpu was given")
def no_gpu():
    lines = lines_of(DEMO, COINS, env=WITHOUT_GPU)
    check_equal(lines[:2], ["No GPU was found, so this runs on the CPU.", "executor: cpu"])
    check_refused("no usable GPU", COINS, "--gpu")


@case("each step is timed")
def times():
    matches = (re.fullmatch(r" +(\w+) +[\d.]+ ms", line) for line in lines_of(DEMO, COINS, "--cpu"))
    steps = [match[1] for match in matches if match]
    check_equal(steps, ["upload", "split", "where", "sample", "reduce", "paint", "save"])


@case("--help shows the usage")
def usage():
    check(lines_of(DEMO, "--help")[0].startswith("usage: demo [IMAGE.png]"), "no usage line")


@case("a mistake on the command line is named")
def bad_options():
    for level in ("256", "-1", "1.5", "ten", "9" * 30):
        check_refused(f"from 0 to 255, not '{level}'", "--level", level)
    check_refused("--level needs a value", "--level")
    check_refused("--out needs a value", "--out", "--cpu")
    check_refused("not both", "--cpu", "--gpu")
    check_refused("unknown option '--fast'", "--fast")
    check_refused("unexpected argument 'b.png'", "a.png", "b.png")


@case("a file that is missing or no PNG is named")
def not_a_png():
    check_refused("'absent.png': No such file", "absent.png")
    check_refused("Is a directory", ".")
    check_refused("empty", saved(b""))
    check_refused("not a PNG", saved(b"\xff\xd8\xff\xe0\0\x10JFIF"))


@case("a file cut off anywhere is refused")
def cut_off():
    file = png.encode(noise(3, 3))
    for size in range(1, len(file)):
        check_refused("cut off", saved(file[:size]))


@case("image data may come in chunks of any size")
def small_chunks():
    file = png.encode(IMAGE)
    head, data, end = file[:33], file[41:-16], file[-12:]
    chunks = b"".join(png.chunk(b"IDAT", bytes([byte])) for byte in data)
    check_facts("cpu", head + png.chunk(b"IDAT") + chunks + end, IMAGE, LEVEL)


@case("a damaged file is refused")
def damaged():
    file = bytearray(png.encode(IMAGE))
    file[-13] ^= 1
    check_refused("CRC error", saved(file))


@case("a header that claims more than 2^31 pixels is refused")
def too_large():
    for rows, cols in ((65536, 32769), (65536, 65536), (1, 2**32 - 1), (2**32 - 1, 2**32 - 1)):
        file = saved(png.assemble(rows, cols, bytes(100)))
        check_refused(f"claims {rows}x{cols} pixels, more than the limit of 2^31", file)


@case("a header that claims more than the file holds costs no memory")
def lying_header():
    if b"__asan_init" in DEMO.read_bytes():
        raise SkipError("ASan's shadow memory alone is over the limit")

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))

    data = bytes(random.Random(1).choices(range(5), k=1 << 20))  # Any byte can be a row's filter.
    for shape, cause in (
        ((32768, 65536), "Not enough image data"),
        ((1, 2**31 - 1), "less than one row"),
    ):
        for interlaced in (False, True):
            file = png.assemble(*shape, data, colour=png.RGBA, depth=16, interlaced=interlaced)
            check_refused(cause, saved(file), preexec_fn=limit_memory)


@case("an output folder that cannot be made is named")
def unwritable_folder():
    check_refused("cannot write 'in.png/demo.png': Not a directory", COINS, "--out", saved(b""))


@case("a write that fails names the cause and leaves no file")
def full_disk():
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))

    # The large picture fails while it is written, and the small one only when it is closed.
    for image in (COINS, saved(png.encode(noise(2, 2)))):
        check_refused("File too large", image, "--out", "full", preexec_fn=limit_files)
        check_equal(list(Path("full").iterdir()), [])
    with Path("/dev/full").open("w") as full:
        check_refused("standard output", COINS, stdout=full)


if __name__ == "__main__":
    main()
