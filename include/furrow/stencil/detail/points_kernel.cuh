// `sample` at points, on the GPU. A thread keeps to one tap and takes it from many points, so a
// warp's stores are consecutive and its loads lie as close together as the taps do.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/count_check.hpp>
#include <furrow/kernel/enqueue.cuh>
#include <furrow/kernel/row_threads.cuh>
#include <furrow/kernel/warp.cuh>
#include <furrow/stencil/detail/point_samples.hpp>

namespace furrow::detail::inline FURROW_MODE {

template <int Rank, class T>
struct by_points {
  static constexpr int blocks = 0;
  static constexpr int batch =
      clamped(tuning::map_bytes_in_flight / size_of<T>, 1, tuning::point_batch);

  point_samples<Rank, T> job;
  tile_shape each;

  __device__ void run(tile_grid const& grid) const {
    if (job.count.limit != nullptr && !count_fits(job.count)) return;
    row_threads const self(each.lane_bits);
    index_t const k = grid.tile().col * self.lanes + self.lane;
    if (k >= job.taps.size() || grid.tile().row >= grid.tiles.rows) return;
    index_t const count = job.count.cols();
    int const tile_points = each.rows() * each.steps;
    // Counted points have fewer blocks than tiles.
    for (index_t first = grid.tile().row * tile_points + self.index; first < count;
         first += grid.tiles.rows * tile_points) {
      take_tap(k, first, static_cast<int>(lesser<index_t>(tile_points, count - first)));
    }
  }

 private:
  __device__ __forceinline__ void take_tap(index_t k, index_t first, int points) const {
    index2 const tap = job.taps.begin()[k];
#pragma unroll 1
    for (int i = 0; i < points; i += batch * each.rows()) {
      // No load moves above the branches of find(), so these come first.
      position_t<Rank> centres[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        centres[b] = job.points[first + lesser(i + b * each.rows(), points - 1)];
      }
      T const* found[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) found[b] = job.find(centres[b], tap);
      uninitialized_storage<T> pixels[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        detail::put(reinterpret_cast<T*>(pixels + b),
                    found[b] == nullptr ? T(job.image.outside) : T(*found[b]));
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (int const row = i + b * each.rows(); row < points) {
          detail::put(job.out.address(first + row, k), *reinterpret_cast<T const*>(pixels + b));
        }
      }
    }
  }
};

template <class Call, int Rank, class T>
void sample_points(Call const& call, gpu const& ex, point_samples<Rank, T> const& job) {
  index_t const points = job.count.bound.cols;
  tile_shape each{ceil_log2(lesser<index_t>(job.taps.size(), block_size)), tuning::sample_steps};
  auto const tiles = [&] {
    return shape2{ceil_div(points, each.rows() * each.steps),
                  ceil_div(job.taps.size(), each.lanes())};
  };
  while (each.steps > by_points<Rank, T>::batch &&
         tiles().rows * tiles().cols < tuning::least_sample_blocks)
    each.steps /= 2;
  shape2 blocks = tiles();
  if (job.count.limit != nullptr) blocks.rows = lesser(blocks.rows, tuning::looping_blocks);
  detail::enqueue(call, ex, by_points<Rank, T>{job, each}, blocks);
}

}  // namespace furrow::detail::inline FURROW_MODE
