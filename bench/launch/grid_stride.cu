#include <furrow/launch.cuh>

#include "map/functions.cuh"
#include "map/mapping.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::launch_grid_stride_workloads {
namespace {

__global__ void furrow_1d(fw::view1d<f32 const> in, fw::view1d<f32> out) {
  for (auto i : fw::grid_stride(out.size())) out[i] = affine{}(in[i]);
}

__global__ void by_hand_1d(f32 const* in, f32* out, int count) {
  auto const first = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  auto const step = static_cast<int>(gridDim.x * blockDim.x);
  for (int i = first; i < count; i += step) out[i] = affine{}(in[i]);
}

__global__ void furrow_2d(fw::view2d<f32 const> in, fw::view2d<f32> out) {
  for (auto [row, col] : fw::grid_stride(out.shape())) out(row, col) = affine{}(in(row, col));
}

__global__ void by_hand_2d(plane<f32> in, plane<f32> out, int rows, int cols) {
  auto const first_row = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  auto const first_col = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  auto const row_step = static_cast<int>(gridDim.y * blockDim.y);
  auto const col_step = static_cast<int>(gridDim.x * blockDim.x);
  for (int row = first_row; row < rows; row += row_step) {
    for (int col = first_col; col < cols; col += col_step) out(row, col) = affine{}(in(row, col));
  }
}

// Both contenders get one geometry, so that only their loops differ. Its 4096 blocks fill a large
// GPU several times over, and leave each thread about 250 elements.

void loop_1d(trial& t) {
  auto const job = make_mapping<f32>(t, gibibyte_of<f32>(), affine{});
  dim3 const grid{4096};
  dim3 const block{256};

  auto const from = view_of(job.in);
  auto const to = view_of(job.out);
  auto const count = static_cast<int>(job.out.cols);
  t.time("furrow", [&] { furrow_1d<<<grid, block, 0, stream()>>>(from, to); });
  t.time("by hand",
         [&] { by_hand_1d<<<grid, block, 0, stream()>>>(job.in.data, job.out.data, count); });
}

void loop_2d(trial& t) {
  auto const job = make_mapping<f32>(t, gibibyte_of<f32>(layout::pitched), affine{});
  dim3 const grid{16, 256};
  dim3 const block{64, 4};

  auto const from = view_of<layout::pitched>(job.in);
  auto const to = view_of<layout::pitched>(job.out);
  auto const rows = static_cast<int>(job.out.rows);
  auto const cols = static_cast<int>(job.out.cols);
  t.time("furrow", [&] { furrow_2d<<<grid, block, 0, stream()>>>(from, to); });
  t.time("by hand", [&] { by_hand_2d<<<grid, block, 0, stream()>>>(job.in, job.out, rows, cols); });
}

void add_workloads() {
  add("grid_stride/1d", loop_1d);
  add("grid_stride/2d", loop_2d);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::launch_grid_stride_workloads
