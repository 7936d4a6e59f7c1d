// The ways to read a pixel's neighbours in a kernel of one's own.
#include <furrow/device.cuh>
#include <furrow/launch.cuh>

#include "own/neighbours.cuh"

namespace bench::own_neighbours_workloads {
namespace {

using namespace own_neighbours;

constexpr int tile_rows = 32;
constexpr int tile_cols = 64;

template <class W>
struct by_window {
  fw::sampler<typename W::pixel> src;

  __device__ typename W::pixel operator()(index_t row, index_t col) const {
    return W::of(fw::window_at<W::reach>(src, row, col));
  }
};

template <class F, class T>
struct store {
  F f;
  fw::view2d<T> out;

  __device__ void operator()(index_t row, index_t col) const { out(row, col) = f(row, col); }
};

template <class F, class T>
__global__ void by_grid_stride(F f, fw::view2d<T> out) {
  for (auto const [row, col] : fw::grid_stride(out.shape())) out(row, col) = f(row, col);
}

template <class F, class T>
__global__ void by_int_indices(F f, fw::view2d<T> out) {
  int const row = thread_row();
  int const col = thread_col();
  if (row < out.rows() && col < out.cols()) out(row, col) = f(row, col);
}

// Each of 256 threads takes eight pixels below one another.
template <class W, class T = typename W::pixel>
__global__ void __launch_bounds__(256) by_tile(fw::sampler<T> src, fw::view2d<T> out) {
  __shared__ fw::halo_tile<T, tile_rows, tile_cols, W::reach> tile;
  fw::index2 const corner{blockIdx.y * tile_rows, blockIdx.x * tile_cols};
  tile.load(src, corner);
  auto const col = static_cast<int>(threadIdx.x % tile_cols);
  auto const first = static_cast<int>(threadIdx.x / tile_cols * 8);
  T sums[8];
#pragma unroll
  for (int k = 0; k < 8; ++k) sums[k] = W::of(fw::window_at<W::reach>(tile, first + k, col));
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    fw::index2 const at{corner.row + first + k, corner.col + col};
    if (at.row < out.rows() && at.col < out.cols()) out[at] = sums[k];
  }
}

template <class W, class T = typename W::pixel>
void add_ways(W /*window*/, std::string const& size) {
  using reads = read_by_read<W>;
  add_way<W>(size, "reads", [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
    fw::launch(ex, out.shape(), by_grid_stride<reads, T>, reads{src}, out);
  });
  add_way<W>(size, "int_reads",
             [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
               fw::launch(ex, {.grid = grid_of(out.shape(), 8, 32), .block = {32, 8}},
                          by_int_indices<reads, T>, reads{src}, out);
             });
  add_way<W>(size, "for_each", [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
    fw::for_each(ex, out.shape(), store<reads, T>{{src}, out});
  });
  add_way<W>(size, "window", [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
    fw::launch(ex, out.shape(), by_grid_stride<by_window<W>, T>, by_window<W>{src}, out);
  });
  add_way<W>(size, "tile", [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
    fw::launch(ex, {.grid = grid_of(out.shape(), tile_rows, tile_cols), .block = 256}, by_tile<W>,
               src, out);
  });
}

void add_workloads() {
  for_each_window([](auto window, char const* size) { add_ways(window, size); });
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::own_neighbours_workloads
