// Correlation with weights of any size.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <furrow/filter/detail/filter_arguments.hpp>
#include <type_traits>
#include <vector>

#ifdef __CUDACC__
#include <furrow/kernel/walk.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(correlate);

template <class T>
inline constexpr bool fits_float = sizeof(channel_t<T>) <= 2 || std::is_same_v<channel_t<T>, float>;

// The type in which pixels are weighed: float, unless that would lose bits of either image.
template <class T, class Out>
using weight_t = std::conditional_t<fits_float<T> && fits_float<Out>, float, double>;

// Fused on both executors, which also add in the same order, and so round to the same integers.
template <class Real, int Count, class T>
FURROW_HOST_DEVICE void add_weighted(channels<Real, Count>& sum, Real weight, T const& pixel) {
  auto const parts = detail::split_channels(pixel);
  for (int c = 0; c < Count; ++c) {
    sum.at[c] = std::fma(weight, static_cast<Real>(parts.at[c]), sum.at[c]);
  }
}

// Weights that travel in a kernel's arguments.
template <class Real>
struct held_weights {
  static constexpr index_t capacity = tuning::max_held_weight_bytes / size_of<Real>;

  Real at[capacity];

  held_weights(Real const* first, index_t count) : at{} { std::copy_n(first, count, at); }
  FURROW_HOST_DEVICE Real operator[](index_t i) const { return at[i]; }
  FURROW_HOST_DEVICE Real operator()(index_t i) const { return at[i]; }
};

#ifdef __CUDACC__
// Kernels carry the weights to scratch memory. A graph would keep only the address of a copy's
// source.
template <class Call, class Real>
buffer weights_on_device(Call const& call, gpu const& ex, std::vector<Real> const& weights) {
  using held = held_weights<Real>;
  auto const count = static_cast<index_t>(weights.size());
  buffer scratch = buffer::allocate(call.name, ex, count * size_of<Real>, memory_use::scratch);
  for (index_t first = 0; first < count; first += held::capacity) {
    index_t const some = lesser(count - first, held::capacity);
    detail::walk_elements(
        call, ex,
        detail::projected<gpu>(index_source<1>({{1, some}}), held(weights.data() + first, some)),
        plane_sink<Real>{detail::tuple_of(plane<Real>{scratch.data<Real>() + first, 0})});
  }
  return scratch;
}
#endif

// `weights` lists those of `bounds` column by column.
template <class T, class Out, class Real, class Weights>
struct weighted_sum {
  static constexpr stencil_traits traits{.reads = pixel_reads::strips};
  using sum_type = channels<Real, channel_count<T>>;

  rect bounds;
  Weights weights;

  FURROW_HOST_DEVICE Out operator()(neighbours<T> const& around) const {
    sum_type sum{};
    for (index_t col = 0; col < bounds.cols; ++col) {
      for (index_t row = 0; row < bounds.rows; ++row) {
        detail::add_weighted(sum, weights[col * bounds.rows + row],
                             around(bounds.row + row, bounds.col + col));
      }
    }
    return detail::saturate_channels<Out>(sum);
  }

#ifdef __CUDACC__
  template <class Put>
  __device__ __forceinline__ void strip(neighbours<T> const& top, Put put) const {
    auto const rows = static_cast<int>(bounds.rows);
    sum_type sums[tuning::strip_rows] = {};
#pragma unroll 1
    for (int col = 0; col < static_cast<int>(bounds.cols); ++col) {
      add_column<longest_run>(sums, top, 0, rows, col);
    }
#pragma unroll
    for (int y = 0; y < tuning::strip_rows; ++y) put(y, detail::saturate_channels<Out>(sums[y]));
  }

 private:
  static constexpr int longest_run = tuning::longest_weight_run;

  // Adds the weights of a column from `row` on, in runs of Run and then shorter ones. Each pixel of
  // a run is read once for all the sums that it enters.
  template <int Run>
  __device__ __forceinline__ void add_column(sum_type (&sums)[tuning::strip_rows],
                                             neighbours<T> const& top, int row, int rows,
                                             int col) const {
#pragma unroll 1
    for (; row + Run <= rows; row += Run) {
#pragma unroll
      for (int r = 0; r < Run + tuning::strip_rows - 1; ++r) {
        T const pixel =
            top(static_cast<int>(bounds.row) + row + r, static_cast<int>(bounds.col) + col);
#pragma unroll
        for (int y = 0; y < tuning::strip_rows; ++y) {
          if (r >= y && r - y < Run) {
            detail::add_weighted(sums[y], weights[col * rows + row + r - y], pixel);
          }
        }
      }
      if constexpr (Run < longest_run) {
        row += Run;
        break;
      }
    }
    if constexpr (Run > 1) add_column<Run / 2>(sums, top, row, rows, col);
  }
#endif
};

template <class Call, class Ex, class T, class Out, class Real>
void run_weighted_sum(filter_arguments<Call, Ex, T, Out> const& args, rect bounds,
                      std::vector<Real> const& weights) {
  auto const run = [&]<class Weights>(Weights const& where) {
    args.run(rect_reach{bounds}, weighted_sum<T, Out, Real, Weights>{bounds, where});
  };
#ifdef __CUDACC__
  if constexpr (std::is_same_v<Ex, gpu>) {
    auto const count = static_cast<index_t>(weights.size());
    if (count <= held_weights<Real>::capacity)
      return run(held_weights<Real>(weights.data(), count));
    buffer const scratch = detail::weights_on_device(args.call, args.ex, weights);
    run(scratch.data<Real const>());
  } else
#endif
  {
    run(weights.data());
  }
}

// The offsets of weights of that shape, which are anchored at size / 2.
constexpr rect anchored(shape2 shape) {
  return {-(shape.rows / 2), -(shape.cols / 2), shape.rows, shape.cols};
}

}  // namespace furrow::detail::inline FURROW_MODE
