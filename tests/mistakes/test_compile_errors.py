"""Mistakes that must not compile, each for the stated reason, which is the first error printed.

Usage: test_compile_errors.py NVCC
"""

import sys
import tempfile
from pathlib import Path

from harness import NVCC_FLAGS, POOL, case, check, check_equal, main, plain_compiler, run

PROGRAM = """
#include <furrow/launch.cuh>
#include <vector>

__global__ void takes_view(fw::view1d<int> v) { v[0] = 1; }
template <class View> __global__ void takes_any(View) {}
struct on_host_only { int operator()(int x) const { return x; } };
struct on_device_only { __device__ int operator()(int x) const { return x; } };
struct halve { __host__ __device__ float operator()(int x) const { return x * 0.5f; } };
struct tagged { float x; int id; };
int plain_function(int x);

void use(fw::gpu gpu, fw::cpu cpu, fw::view1d<int> d, fw::view2d<int> d2, fw::view1d<float> df,
         fw::view1d<int const> constant, fw::view1d<int, fw::host> h, std::vector<int>& v) {
  STATEMENT;
}
"""

# Only a statement that has one of these words pays for the header.
HEADERS = {
    "furrow/compact.cuh": ("compact", "count", "make_array"),
    "furrow/filter.cuh": ("sampler",),
    "cuda_fp16.h": ("__half",),
}

CORRECT = """
  fw::transform(gpu, d, d, on_device_only{}); fw::transform(cpu, v, h, on_host_only{});
  fw::transform(gpu, constant, df, halve{}); fw::launch(gpu, 1, takes_view, d);
  fw::for_each(cpu, 1, [h] __host__ __device__(fw::index_t i) { h[i] = 1; })
"""

MISTAKES = [
    ("fw::fill(gpu, v, 0)", "fw::gpu was given host memory"),
    ("fw::fill(cpu, d, 0)", "fw::cpu was given device memory"),
    ("fw::copy(cpu, d, h)", "fw::cpu was given device memory"),
    ("fw::sample(cpu, fw::sampler(d2, fw::border::wrap), h.reshape({1, 1}), {})", "given device"),
    ("(void)fw::zip(d, h)", "different memory spaces"),
    ("fw::launch(gpu, 1, takes_view, h)", "cannot take a view of host memory"),
    ("fw::launch(gpu, 1, takes_any<decltype(h)>, h)", "cannot take a view of host memory"),
    ("fw::launch(cpu, 1, takes_view, d)", "runs on fw::gpu only"),
    (
        "fw::for_each(gpu, 1, [h] __device__(fw::index_t i) { h[i] = 1; })",
        "a_host_view_is_touched_in_device_code",
    ),
    ("fw::fill(gpu, d.data(), 0)", "wrap a raw pointer"),
    ("(void)fw::view2d<int>(d.data(), {4, 4}, 512)", "write fw::pitch_bytes"),
    ("fw::fill(gpu, constant, 0)", "an output cannot be const"),
    ("h[1.5] = 0", "must be an integer"),
    ("(void)fw::shape2{2, 1e3}", "must be an integer"),
    ("fw::transform(gpu, d, d, halve{})", "fw::saturate"),
    ("fw::transform(cpu, h, h, halve{})", "fw::saturate"),
    ("fw::fill(gpu, d, __half{})", "fw::saturate"),
    ("fw::launch(gpu, 1, takes_any<int>, 2.5)", "would be cut off"),
    ("fw::launch(gpu, 1, takes_view, v)", "cannot take a view of host memory"),
    ("(void)fw::view1d<int>{{}, v.data(), 1}", "no instance of constructor"),
    (
        "fw::correlate(gpu, fw::sampler(d2, fw::border::wrap), d2, {{1, 0}, {0, 1}})",
        "no instance of",
    ),
    ("(void)fw::sampler(fw::view2d<tagged>{}, fw::border::wrap).linear(0, 0)", "CUDA vector types"),
    ("fw::fill(gpu, d, 0.5)", "fw::saturate"),
    ("fw::copy(gpu, df, d)", "the element types differ"),
    ("fw::copy(gpu, d, d2)", "one argument is 1D and the other 2D"),
    ("fw::compact(gpu, d, df, fw::is_odd)", "the element types of its input"),
    ("fw::transform(gpu, d, d, on_host_only{})", "calling a __host__ function"),
    ("(void)fw::count(gpu, d, on_host_only{})", "calling a __host__ function"),
    ("fw::transform(gpu, d, d, plain_function)", "cannot call a function pointer"),
    ("fw::transform(cpu, h, h, [] __device__(int x) { return x; })", "a __device__ lambda"),
    ("(void)fw::count(cpu, h, [] __device__(int x) { return x; })", "a __device__ lambda"),
    ("(void)fw::make_array<int>(gpu, 1).view()", "a temporary array"),
    ("fw::stencil<1>(gpu, fw::sampler(h.reshape({1, 1}), fw::border::wrap), d2, 0)", "given host"),
    ("fw::compact(gpu, d, fw::make_array<int>(gpu, 1), fw::is_odd)", "is a temporary"),
]


def compile_with(statement, compiler=(*sys.argv[1:], *NVCC_FLAGS)):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "mistake.cu")
        needed = [name for name, words in HEADERS.items() if any(w in statement for w in words)]
        includes = "".join(f"#include <{name}>\n" for name in needed)
        source.write_text(includes + PROGRAM.replace("STATEMENT", statement))
        return run(*compiler, "-c", source, "-o", Path(folder, "mistake.o"))


@case("the correct calls compile", POOL.submit(compile_with, CORRECT))
def compiles(job):
    check_equal((job.result().returncode, job.result().stderr), (0, ""))


def fails(job, reason):
    result = job.result()
    check(result.returncode != 0, "it compiled")
    errors = [line for line in result.stderr.splitlines() if ": error" in line or "fatal" in line]
    check(reason in errors[0], result.stderr[:3000])


for statement, reason in MISTAKES:
    case(statement, POOL.submit(compile_with, statement), reason)(fails)

for statement in (
    "fw::fill(gpu, d, 0)",
    "fw::copy(gpu, d, d)",
    "fw::median<1>(gpu, fw::sampler(d2, fw::border::wrap), d2)",
):
    job = POOL.submit(compile_with, statement, (*plain_compiler(), "-w"))
    case(f"without nvcc, {statement}", job, "needs a CUDA compiler")(fails)

main()
