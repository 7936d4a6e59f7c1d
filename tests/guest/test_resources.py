"""What the kernels ask of GPUs that the tests do not run on, by the tools' own figures.

Usage: test_resources.py NVCC
"""

import re
import shutil
import sys

from harness import NVCC_FLAGS, POOL, SkipError, case, check, check_equal, main, run, scratch_folder

FLAGS = [flag for flag in NVCC_FLAGS if not flag.startswith("-arch")]

CALLS = """
#include <furrow/compact.cuh>
#include <furrow/filter.cuh>

__device__ bool hungry(float x);
void use(fw::gpu ex, fw::view1d<float> line, fw::view2d<float> image,
         fw::view2d<unsigned char> bytes) {
  STATEMENT;
}
int main() {}
"""

# Keeps 100 values alive at once.
HUNGRY = """
__device__ float volatile table[100];
__device__ bool hungry(float x) {
  float held[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) held[i] = table[i];
#pragma unroll
  for (int i = 0; i < 100; ++i) table[i] = held[99 - i] * x;
  return x > 0;
}
"""


def nvcc(statement, *options):
    folder = scratch_folder()
    (folder / "calls.cu").write_text(CALLS.replace("STATEMENT", statement))
    (folder / "hungry.cu").write_text(HUNGRY)
    result = run(sys.argv[1], *FLAGS, "-DNDEBUG", "calls.cu", *options, cwd=folder)
    check(result.returncode == 0, result.stderr[-3000:])
    return result


def build(statement, *options):
    """The assembler's report."""
    return nvcc(statement, "-Xptxas=-v", *options).stderr


def ptx(statement, *options):
    return nvcc(statement, "-arch=sm_90", "-ptx", "-o", "-", *options).stdout


def instructions(statement, *options):
    return ptx(statement, *options).count(";\n")


def most(pattern, report):
    return max(map(int, re.findall(pattern, report)))


LINKED = """
  fw::compact(ex, line, line, [] __device__(float x) { return hungry(x); });
  fw::stencil<1>(ex, fw::sampler(image, fw::border::wrap), image,
                 [] __device__(fw::window<float, 1> w) { return hungry(w(0, 0)); })
"""


@case(
    "a function from another file may need 100 registers",
    POOL.submit(build, LINKED, "-arch=sm_90", "-rdc=true", "hungry.cu"),
)
def links(job):
    check("hungry" in job.result(), job.result())


STENCILS = """
  auto const src = fw::sampler(image, fw::border::clamp);
  auto const f = [] __device__(fw::window<float, 1> w) { return w(-1, 0) + w(0, 1); };
  fw::iterate<1>(ex, src, image, 8, f);
  fw::stencil<1>(ex, fw::sampler(fw::lazy::stencil<float, 1>(src, f), fw::border::clamp), image, f)
"""


@case(
    "-rdc=true adds no work to a stencil",
    POOL.submit(instructions, STENCILS),
    POOL.submit(instructions, STENCILS, "-rdc=true"),
)
def relocatable(*jobs):
    whole, separate = (job.result() for job in jobs)
    check(0 < separate < 1.1 * whole, f"{separate} instructions, and {whole} without")


# Each pair of calls has kernels that run the same code.
PAIRS = """
  auto const src = fw::sampler(image, fw::border::clamp);
  fw::view2d<float3> const colours;
  fw::transform(ex, image, colours, [] __device__(float x) { return float3{x, 0, 0}; });
  fw::transform(ex, image, colours, [] __device__(float x) { return float3{0, x, 0}; });
  fw::erode(ex, src, image, fw::footprint::box(50));
  fw::dilate(ex, src, image, fw::footprint::box(50));
  fw::gaussian(ex, src, image, 1.0);
  fw::correlate(ex, src, image, fw::separable({1, 2, 1}, {1, 2, 1}));
  fw::sample(ex, src, image, fw::pattern::box(1));
  fw::sample(ex, fw::sampler(bytes, fw::border::clamp), bytes, fw::pattern::box(1))
"""


@case("no two kernels reach one large shared variable", POOL.submit(ptx, PAIRS, "-rdc=true"))
def own_shared_memory(job):
    """Under -G and -rdc=true it would take room in other kernels, which may have none to spare."""
    kernels = job.result().split(".entry")[1:]
    sizes = re.findall(r"\.shared .* (\w+)\[(\d+)\]", job.result())
    large = [name for name, size in sizes if int(size) >= 1024]
    check(large, "no large variable was found")
    for name in large:
        check_equal((name, sum(f"{name};" in kernel for kernel in kernels)), (name, 1))


@case(
    "two compaction tiles fit the 64 KiB of an SM of sm_75",
    POOL.submit(build, "fw::compact(ex, line, line, fw::equals(1))", "-arch=sm_75", "-cubin"),
)
def tiles(job):
    check(16 << 10 < most(r"(\d+) bytes smem", job.result()) <= 32 << 10, job.result())


BLUR = "fw::gaussian(ex, fw::sampler(image, fw::border::clamp), image, 6.0)"
SAMPLE = "fw::sample(ex, fw::sampler(image, fw::border::clamp), image, fw::pattern::box(1))"


@case(
    "under -G, a filter does not get the static shared memory of sample",
    POOL.submit(build, f"{BLUR}; {SAMPLE}", "-arch=sm_75", "-G", "-cubin"),
)
def own_dynamic_memory(job):
    """Its tile may need all 64 KiB that a block can have."""
    kernels = job.result().split("Compiling entry function")

    def static_sizes(body):
        (kernel, *others) = (text for text in kernels if body in text.partition("\n")[0])
        return re.findall(r"([1-9]\d*) bytes smem", kernel + "".join(others))

    check(static_sizes("sample_tile_kernel"), "sample has none either")
    check_equal(static_sizes("separable_kernel"), [])


LOOPS = """
#include <furrow/launch.cuh>

__global__ void loops(fw::view1d<float> line, fw::view2d<float> image) {
  for (int i = 0; i < line.size() + SURPLUS; ++i) line[i] *= 2;
  for (fw::index_t const i : fw::grid_stride(line.size())) line[i] += 1;
  for (fw::index2 const at : fw::grid_stride(image.shape())) image[at] += 1;
  for (int row = 0; row < image.rows(); ++row) {
    for (int col = 0; col < image.cols(); ++col) image(row, col) *= 2;
  }
}
"""


@case("a loop up to a view's size has no check left, and one that goes further has")
def decided_checks():
    folder = scratch_folder()
    (folder / "loops.cu").write_text(LOOPS)
    for surplus in (0, 1):
        options = ("-arch=sm_90", f"-DSURPLUS={surplus}", "-ptx", "-o", "-")
        result = run(sys.argv[1], *FLAGS, "loops.cu", *options, cwd=folder)
        check(result.returncode == 0, result.stderr[-3000:])
        check_equal("trap;" in result.stdout, surplus == 1)


MEDIAN = "fw::median<2>(ex, fw::sampler(bytes, fw::border::wrap), bytes)"


@case(
    "two blocks of a median fit an SM of sm_86", POOL.submit(build, MEDIAN, "-arch=sm_86", "-cubin")
)
def registers(job):
    check(most(r"Used (\d+) registers", job.result()) <= 128, job.result())
    check(most(r"(\d+) bytes spill stores", job.result()) == 0, job.result())


def check_registers(kernels, limit):
    folder = scratch_folder()
    (folder / "calls.cu").write_text("#include <furrow/device.cuh>" + kernels)
    options = ("-DNDEBUG", "-arch=sm_90", "-cubin", "-Xptxas=-v")
    result = run(sys.argv[1], *FLAGS, "calls.cu", *options, cwd=folder)
    check(result.returncode == 0, result.stderr[-3000:])
    check(most(r"Used (\d+) registers", result.stderr) <= limit, result.stderr)


BLOCK_CALLS = """
  fw::copy(all, from.layer(blockIdx.x), to.layer(blockIdx.x));
  fw::compact(all, from.layer(blockIdx.x), to.layer(0).row(blockIdx.x), positive);
  fw::compact(all, from.layer(0).row(blockIdx.x), to.layer(0).row(blockIdx.x), positive);
  fw::copy(all, from.layer(blockIdx.x), tile); fw::copy(all, tile, to.layer(blockIdx.x));
"""

BLOCK_KERNEL = """
extern "C" __global__ void kernel_{number}(fw::view3d<float> from, fw::view3d<float> to) {{
  [[maybe_unused]] __shared__ float tile[32][64];
  [[maybe_unused]] auto const positive = [](float x) {{ return x > 0; }};
  fw::block const all;
  {calls}
}}
"""


@case("the checks of a block's calls leave a kernel at 48 registers or fewer")
def lean_checks():
    """An overlap test that is not inlined takes it to between 70 and 100."""
    calls = BLOCK_CALLS.strip().splitlines()
    kernels = (BLOCK_KERNEL.format(number=i, calls=each) for i, each in enumerate(calls))
    check_registers("".join(kernels), 48)


WINDOW_KERNEL = """
__global__ void sum(fw::sampler<float> src, fw::view2d<float> out) {
  for (auto const [row, col] : fw::grid_stride(out.shape())) {
    auto const w = fw::window_at<1>(src, row, col);
    float total = 0;
#pragma unroll
    for (int i = 0; i < 9; ++i) total += w(i / 3 - 1, i % 3 - 1);
    out(row, col) = total;
  }
}
"""


@case("the edge's code leaves a kernel with a 3x3 window at 32 registers")
def lean_edges():
    """With one more, an SM holds a quarter fewer threads, and the kernel takes a fifth longer."""
    check_registers(WINDOW_KERNEL, 32)


WIDE = """
  auto const src = fw::sampler(image, fw::border::clamp);
  fw::correlate(ex, src, image, fw::view2d<float, fw::host>{});
  fw::gaussian(ex, src, image, 3.0)
"""
CUBIN = scratch_folder() / "wide.cubin"


@case(
    "the multiply-adds of wide weights read uniform registers",
    POOL.submit(build, WIDE, "-arch=sm_90", "-cubin", "-o", CUBIN),
)
def uniform_weights(job):
    """Otherwise they do not issue every cycle. Only the rare paths may go without."""
    job.result()
    dump = shutil.which("cuobjdump")
    if dump is None:
        raise SkipError("no cuobjdump")
    kernels = run(dump, "-sass", CUBIN).stdout.split("Function : ")
    for body in ("row_weights_kernel", "panel_kernel", "separable_kernel"):
        found = [text for text in kernels if body in text.partition("\n")[0]]
        check(found, body)
        for text in found:
            products = re.findall(r"FFMA .*;", text)
            uniform = sum("UR" in each for each in products)
            check(uniform > 0.6 * len(products), f"{body}: {uniform} of {len(products)}")


SHAPES = """
  auto const src = fw::sampler(bytes, fw::border::clamp);
  fw::erode(ex, src, bytes, fw::pattern{});
  fw::dilate(ex, src, bytes, fw::pattern{});
  fw::opening(ex, src, bytes, fw::pattern{})
"""


@case("erode, dilate and opening compile the kernels they share once", POOL.submit(ptx, SHAPES))
def shared_kernels(job):
    names = re.findall(r"\.entry (\w+)", job.result())
    for body in ("chord_kernel", "sliding_kernel"):
        check_equal((body, sum(body in name for name in names)), (body, 1))


main()
