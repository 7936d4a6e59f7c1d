#include <furrow/launch.cuh>

#include "map/functions.cuh"
#include "map/mapping.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::launch_calls_workloads {
namespace {

// So little work that the host's part of a call is all that is measured.
constexpr unsigned item_count = 32;

__global__ void raw_kernel(f32 const* in, f32* out) {
  out[threadIdx.x] = affine{}(in[threadIdx.x]);
}

__global__ void view_kernel(fw::view1d<f32> in, fw::view1d<f32> out) {
  for (auto i : fw::grid_stride(out.size())) out[i] = affine{}(in[i]);
}

void call_for_each(fw::gpu ex, fw::view1d<f32> in, fw::view1d<f32> out) {
  fw::for_each(ex, out.size(), [=] __device__(index_t i) { out[i] = affine{}(in[i]); });
}

void call_transform(fw::gpu ex, fw::view1d<f32> in, fw::view1d<f32> out) {
  fw::transform(ex, in, out, [] __device__(f32 x) { return affine{}(x); });
}

void call_launch(fw::gpu ex, fw::view1d<f32> in, fw::view1d<f32> out) {
  fw::launch(ex, out.size(), view_kernel, in, out);
}

template <auto Call>
void host_time(trial& t) {
  auto const job = make_mapping<f32>(t, {1, item_count}, affine{});
  t.measure_calls();

  fw::gpu const ex{stream()};
  auto const from = view_of(job.in);
  auto const to = view_of(job.out);
  t.time("furrow", [&] { Call(ex, from, to); });
  t.time("raw launch",
         [&] { raw_kernel<<<1, item_count, 0, stream()>>>(job.in.data, job.out.data); });
}

// On arrays of the executor's own stream, which need no ordering.
void on_arrays(trial& t, bool makes_one) {
  auto const job = make_mapping<f32>(t, {1, item_count}, affine{});
  t.measure_calls();

  fw::gpu const ex{stream()};
  auto const in = fw::upload(ex, view_of(job.in));
  auto out = fw::make_array<f32>(ex, item_count);
  auto const call = [&] {
    if (makes_one) out = fw::make_array<f32>(ex, item_count, fw::uninitialized);
    fw::transform(ex, in, out, affine{});
    return 0;
  };
  t.time("furrow", call, [&](int /*none*/) { fw::copy(ex, out, view_of(job.out)); });
  t.time("raw launch",
         [&] { raw_kernel<<<1, item_count, 0, stream()>>>(job.in.data, job.out.data); });
}

void add_workloads() {
  add("call/for_each", host_time<call_for_each>);
  add("call/transform", host_time<call_transform>);
  add("call/transform/arrays", [](trial& t) { on_arrays(t, false); });
  add("call/transform/new_array", [](trial& t) { on_arrays(t, true); });
  add("call/launch", host_time<call_launch>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::launch_calls_workloads
