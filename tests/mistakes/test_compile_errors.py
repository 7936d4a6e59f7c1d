"""Mistakes that must not compile, each for the stated reason, which is the first error printed.

Usage: test_compile_errors.py NVCC
"""

import re
import sys
import tempfile
from pathlib import Path

from harness import NVCC_FLAGS, POOL, ROOT, case, check, check_equal, main, plain_compiler, run

PROGRAM = """
#include <furrow/launch.cuh>
#include <functional>
#include <vector>

__global__ void takes_view(fw::view1d<int> v) { v[0] = 1; }
template <class View> __global__ void takes_any(View) {}
struct on_host_only { int operator()(int x) const { return x; } };
struct on_device_only { __device__ int operator()(int x) const { return x; } };
struct halve { __host__ __device__ float operator()(int x) const { return x * 0.5f; } };
struct tagged { float x; int id; };
struct rgb { int r, g, b; bool operator==(rgb const& other) const { return r == other.r; } };
struct flag { int set; explicit operator bool() const { return set != 0; } };
struct made { int id; made() = default; made(int value) : id(value) {} };
struct tied { int a, b; template <std::size_t I> int get() const { return I == 0 ? a : b; } };
template <> struct std::tuple_size<tied> : std::integral_constant<std::size_t, 2> {};
template <std::size_t I> struct std::tuple_element<I, tied> { using type = int; };
template <class T> struct device_uvector { T* data(); std::size_t size() const; };
template <class T> using on_gpu = fw::view1d<T>;
template <class T> using on_cpu = fw::view1d<T, fw::host>;
__global__ void takes_reference(int const&) {}
int plain_function(int x);

void use(fw::gpu gpu, fw::cpu cpu, fw::view1d<int> d, fw::view2d<int> d2, fw::view1d<float> df,
         fw::view1d<int const> constant, fw::view1d<int, fw::host> h, std::vector<int>& v,
         fw::view3d<int> d3) {
  STATEMENT;
}
"""

# Only a statement that has one of these words pays for the header.
HEADERS = {
    "furrow/compact.cuh": ("compact", "count", "make_array", "unique"),
    "furrow/filter.cuh": ("sampler", "gaussian", "stencil", "footprint"),
    "furrow/stencil.cuh": ("borders",),
    "furrow/label.cuh": ("label",),
    "furrow/reduce.cuh": ("reduce",),
    "furrow/scan.cuh": ("scan",),
    "furrow/bands.cuh": ("band",),
    "furrow/device.cuh": ("fw::block", "window_at", "appender"),
    "complex": ("complex",),
    "cuda_fp16.h": ("__half",),
}

CORRECT = """
  fw::transform(gpu, d, d, on_device_only{}); fw::transform(cpu, v, h, on_host_only{});
  fw::transform(gpu, constant, df, halve{}); fw::launch(gpu, 1, takes_view, d);
  fw::for_each(cpu, 1, [h] __host__ __device__(fw::index_t i) { h[i] = 1; });
  (void)fw::count(cpu, on_cpu<rgb>{}, fw::equals(rgb{})); fw::fill(cpu, on_cpu<made>{}, 1);
  fw::fill(gpu, fw::zip(d, d), tied{}); fw::fill(cpu, on_cpu<std::complex<float>>{}, 2.0f);
  fw::transform(gpu, d, df, [] __device__(float x) { return x; });
  fw::transform(gpu, d, d, [] __device__(auto x) { return __popc(x) + threadIdx.x; });
  (void)fw::count(gpu, d, [] __device__(bool set) { return set; })
"""

# Each of these is the only error.
PLAIN_MISTAKES = [
    (
        "(void)fw::lazy::transform<int>(fw::make_array<int>(gpu, 1), on_device_only{})",
        "give it a name",
    ),
    ("fw::tabulate(gpu, d2, [] __device__(fw::index2) { return 1; })", "f(fw::index_t row, fw::"),
    ("fw::for_each(cpu, {1, 1, 1}, [](int, int) {})", "f(fw::index_t layer, fw::"),
    ("fw::for_each(cpu, 1, [](int, int) {})", "f(fw::index_t i)"),
    ("fw::transform(gpu, fw::zip(d, d), d, on_device_only{})", "an element of each input"),
    ("fw::compact_by(gpu, d, on_gpu<rgb>{}, d, on_device_only{})", "an element of each input"),
    ("(void)fw::reduce(gpu, d, 0, on_device_only{})", "op(T const& a, T const& b)"),
    (
        "fw::stencil<1>(gpu, fw::sampler(d2, fw::border::wrap), d2, "
        "[] __device__(fw::window<int, 2> w) { return w(0, 0); })",
        "f(fw::window<T, RowR, ColR> w)",
    ),
    (
        "fw::stencil(gpu, d2, d2, {}, [] __device__(auto s) { return s[0]; })",
        "'src' must be a sampler",
    ),
    ("fw::for_each_band(cpu, {1, 1}, h.reshape({1, 1}), {}, [](auto) {})", "f(executor, fw::band"),
    ("fw::gaussian(gpu, d2, d2, 1.0)", "'src' must be a sampler"),
    ("fw::launch(gpu, 1, takes_reference, 1)", "has a reference parameter"),
    (
        "(void)fw::count(gpu, on_gpu<unsigned>{}, [] __device__(int x) { return x > 0; })",
        "parameter cannot hold",
    ),
    ("fw::transform(gpu, df, df, [] __device__(__half x) { return x; })", "parameter cannot hold"),
    ("on_host_only f; (void)fw::count(cpu, on_cpu<long>{}, std::ref(f))", "parameter cannot hold"),
    (
        "(void)fw::reduce(gpu, df, 0.0f, [] __device__(int a, int b) { return a + b; })",
        "operation's parameters cannot hold",
    ),
    (
        "(void)fw::reduce(gpu, d, 0, cuda::std::plus<>{}, [] __device__(long x) { return x; })",
        "cannot hold what the __device__ lambda returns",
    ),
    ("(void)fw::lazy::stencil<1>(fw::sampler(d2, fw::border::wrap), 0)", "type of its elements"),
    (
        "fw::sample(gpu, fw::sampler(d2, fw::border::wrap).every({2, 2}), d2, {{0, 0}})",
        "only stencil, stencil3 and the filters take a sampler with every()",
    ),
    ("(void)fw::lazy::transform(d, halve{})", "type of its elements"),
    ("(void)fw::lazy::indices({2, 2})(0, 0)", "has no elements to index"),
    ("fw::label(gpu, d2, d2)", "which pixels are neighbours"),
    ("using namespace fw::channelwise; (void)(uchar3{} - uchar3{})", "on integer channels"),
]

MISTAKES = [
    ("fw::fill(gpu, fw::lazy::indices(1), 0)", "an input, never an output"),
    (
        "fw::copy(cpu, fw::lazy::transform<int>(h, [] __device__(int x) { return x; }), h)",
        "cannot call a __device__ lambda",
    ),
    ("fw::copy(gpu, fw::lazy::transform<int>(d, halve{}), d)", "would be cut off"),
    ("fw::fill(gpu, fw::reduced(d, 0, cuda::std::plus<>{}), 0)", "take a fw::reduced output"),
    ("(void)fw::count(gpu, on_gpu<rgb>{}, fw::equals(rgb{}))", "calling a __host__ function"),
    ("fw::unique(gpu, on_gpu<rgb>{}, on_gpu<rgb>{})", "calling a __host__ function"),
    ("fw::inclusive_scan(gpu, df, d, [] __device__(int a, int) { return a; })", "would be cut off"),
    ("fw::compact_by(gpu, d, on_gpu<flag>{}, d)", "calling a __host__ function"),
    ("fw::fill(gpu, on_gpu<made>{}, 1)", "calling a __host__ function"),
    (
        "fw::transform(gpu, d, fw::zip(d, d), [] __device__(int x) { return tied{x, x}; })",
        "calling a __host__ function",
    ),
    ("fw::fill(gpu, on_gpu<std::complex<float>>{}, 2.0f)", "calling a constexpr __host__ function"),
    ("device_uvector<int> rmm; fw::fill(cpu, rmm, 0)", "fw::cpu was given device memory"),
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
    ("(void)fw::view3d<int>(d.data(), {1, 4, 4}, fw::pitch_bytes{16}, 64)", "write fw::pitch"),
    ("fw::copy(gpu, d2, d3)", "one argument is 3D and the other is not"),
    ("fw::stencil3<1>(gpu, fw::sampler(d2, fw::border::wrap), d2, 0)", "sampler of a 3D view"),
    ("(void)fw::sampler(d3, fw::border::wrap)(0, 0)", "(layer, row, col) in a 3D one"),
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
    ("(void)fw::saturate<uchar3>(float4{})", "a CUDA vector type to one of"),
    ("(void)fw::footprint{d2}", "the mask must be 2D and in host memory"),
    ("(void)fw::borders{fw::border::clamp, fw::border::wrap}", "give each axis by its name"),
    (
        "fw::gaussian(gpu, fw::sampler(d2, fw::border::wrap), d2, {0, 1})",
        "give each axis by its name",
    ),
    (
        "fw::gaussian(gpu, fw::sampler(d3, fw::border::wrap), d3, 1)",
        "write fw::sigmas{",
    ),
    (
        "struct few : on_cpu<int> { long size() const; }; fw::fill(cpu, few{}, 0)",
        "size() of its own",
    ),
    ("fw::label(cpu, h.reshape({1, 1}), fw::view2d<float, fw::host>{}, {})", "view of integers"),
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


def fails_plainly(job, reason):
    fails(job, reason)
    report = job.result().stderr
    check(report.count(": error") == 1 and len(report) < 2500, report[:6000])


for body, reason in (
    ("fw::fill(fw::block{}, d.data(), 0)", "wrap a pointer"),
    ("fw::copy(fw::block{}, d, df)", "the element types differ"),
    ("(void)fw::count(fw::block{}, d, [](short) { return true; })", "cannot hold every item"),
    ("fw::appending(fw::block{}, fw::appender<int>(d, on_gpu<long>{}), [](auto) {})", "as auto&"),
    ("fw::appender(d, d).push(1)", "one of a fw::index_t"),
    ("fw::appender(d, on_gpu<long>{}).push(0.5)", "round it with fw::saturate"),
    ("fw::window_at<1>(d2, 0, 0)", "'src' must be a sampler"),
):
    MISTAKES.append((f"fw::for_each(gpu, 1, [=] __device__(int) {{ {body}; }})", reason))

for statement, reason in PLAIN_MISTAKES:
    case(statement, POOL.submit(compile_with, statement), reason)(fails_plainly)

for statement, reason in MISTAKES:
    case(statement, POOL.submit(compile_with, statement), reason)(fails)

# The manual's compile lines make nvcc's warnings of host-only calls errors.
FLAGS = re.findall(r"--diag-error=[\d,]+", (ROOT / "README.md").read_text())
for call in ("std::min(x, 255)", "plain_function(x)"):
    statement = f"fw::transform(gpu, d, d, [] __host__ __device__(int x) {{ return {call}; }})"
    job = POOL.submit(compile_with, statement, (*sys.argv[1:], *NVCC_FLAGS, *FLAGS))
    case(statement, job, "__host__ function")(fails)

for statement in (
    "fw::fill(gpu, d, 0)",
    "fw::copy(gpu, d, d)",
    "fw::median<1>(gpu, fw::sampler(d2, fw::border::wrap), d2)",
):
    job = POOL.submit(compile_with, statement, (*plain_compiler(), "-w"))
    case(f"without nvcc, {statement}", job, "needs a CUDA compiler")(fails)

main()
