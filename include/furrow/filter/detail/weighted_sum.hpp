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

// The type in which pixels are weighed: float, unless that would lose bits of either image.
template <class T, class Out>
using weight_t = std::conditional_t<fits_float<T> && fits_float<Out>, float, double>;

// A weight of zero reads nothing, which matters only where a pixel may be infinite or NaN.
template <class T>
inline constexpr bool minds_zeros = std::is_floating_point_v<channel_t<T>>;

template <class Real>
bool has_zeros(std::vector<Real> const& weights) {
  return std::ranges::count(weights, Real{0}) != 0;
}

// Calls body(whether to test each weight), which is a constant: the test slows the others down.
template <bool Minds, class Body>
void with_zero_test(bool zeros, Body body) {
  if constexpr (Minds) {
    if (zeros) return body(std::true_type{});
  }
  body(std::false_type{});
}

// Fused on both executors, which also add in the same order, and so round to the same integers.
template <bool SkipsZero, class Real, int Count, class T>
FURROW_HOST_DEVICE void add_weighted(channels<Real, Count>& sum, Real weight, T const& pixel) {
  auto const parts = detail::split_channels(pixel);
  for (int c = 0; c < Count; ++c) {
    Real const next = std::fma(weight, static_cast<Real>(parts.at[c]), sum.at[c]);
    sum.at[c] = SkipsZero && weight == 0 ? sum.at[c] : next;
  }
}

// Moves `sum` into `total`, but for what that cannot hold of it.
template <class Real, int Count>
FURROW_HOST_DEVICE void carry(channels<Real, Count>& sum, channels<Real, Count>& total) {
  for (int c = 0; c < Count; ++c) {
    Real const next = total.at[c] + sum.at[c];
    sum.at[c] = std::isfinite(next) ? sum.at[c] - (next - total.at[c]) : 0;
    total.at[c] = next;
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
        detail::projected<gpu>(call.name, index_source<1>({{1, some}}),
                               held(weights.data() + first, some)),
        plane_sink<Real>{detail::tuple_of(plane<Real>{scratch.data<Real>() + first, 0})});
  }
  return scratch;
}
#endif

// `weights` lists those of `bounds` column by column. A Long sum is carried into a total after each
// block of weights, so that its error does not grow with their number.
template <class T, class Out, class Real, class Weights, bool Long>
struct weighted_sum {
  static constexpr stencil_traits traits{.reads = pixel_reads::strips};
  using sum_type = channels<Real, channel_count<T>>;

  rect bounds;
  bool zeros;
  Weights weights;

  FURROW_HOST_DEVICE Out operator()(neighbours<T> const& around, int y = 0) const {
    sum_type sums[1] = {};
    add_blocks<index_t>(sums, [&](index_t col, index_t first, index_t last) {
      for (index_t row = first; row < last; ++row) {
        detail::add_weighted<minds_zeros<T>>(sums[0], weights[col * bounds.rows + row],
                                             around(y + bounds.row + row, bounds.col + col));
      }
    });
    return detail::saturate_channels<Out>(sums[0]);
  }

#ifdef __CUDACC__
  template <class Put>
  __device__ __forceinline__ void strip(neighbours<T> const& top, Put put) const {
    sum_type sums[tuning::strip_rows] = {};
    add_blocks<int>(sums, [&](int col, int first, int last) {
      add_column<longest_run>(sums, top, first, last, col);
    });
    // These sums test no weight. A zero that has met an infinity or a NaN shows as a NaN.
    if (minds_zeros<T> && zeros && any_nan(sums)) {
#pragma unroll 1
      for (int y = 0; y < tuning::strip_rows; ++y) put(y, (*this)(top, y));
      return;
    }
#pragma unroll
    for (int y = 0; y < tuning::strip_rows; ++y) put(y, detail::saturate_channels<Out>(sums[y]));
  }
#endif

 private:
  // Calls add(col, first row, last row), which adds to `sums`, until all weights are in them.
  template <class Index, int Count, class Add>
  FURROW_ACCESSOR void add_blocks(sum_type (&sums)[Count], Add add) const {
    auto const rows = static_cast<Index>(bounds.rows);
    auto const cols = static_cast<Index>(bounds.cols);
    if constexpr (!Long) {
      FURROW_NO_UNROLL
      for (Index col = 0; col < cols; ++col) add(col, 0, rows);
    } else {
      sum_type totals[Count] = {};
      Index added = 0;
      FURROW_NO_UNROLL
      for (Index col = 0; col < cols; ++col) {
        FURROW_NO_UNROLL
        for (Index first = 0; first < rows; first += tuning::serial_sum_elements) {
          Index const last = lesser<Index>(first + tuning::serial_sum_elements, rows);
          add(col, first, last);
          added += last - first;
          if (added < tuning::serial_sum_elements && (last < rows || col + 1 < cols)) continue;
          added = 0;
          FURROW_UNROLL
          for (int y = 0; y < Count; ++y) detail::carry(sums[y], totals[y]);
        }
      }
      FURROW_UNROLL
      for (int y = 0; y < Count; ++y) sums[y] = totals[y];
    }
  }

#ifdef __CUDACC__
  static constexpr int longest_run = tuning::longest_weight_run;

  __device__ __forceinline__ static bool any_nan(sum_type const (&sums)[tuning::strip_rows]) {
    bool found = false;
#pragma unroll
    for (sum_type const& sum : sums) {
#pragma unroll
      for (Real const channel : sum.at) found |= std::isnan(channel);
    }
    return found;
  }

  // Adds the weights [row, last) of a column, in runs of Run and then shorter ones. Each pixel of a
  // run is read once for all the sums that it enters.
  template <int Run>
  __device__ __forceinline__ void add_column(sum_type (&sums)[tuning::strip_rows],
                                             neighbours<T> const& top, int row, int last,
                                             int col) const {
    auto const rows = static_cast<int>(bounds.rows);
#pragma unroll 1
    for (; row + Run <= last; row += Run) {
#pragma unroll
      for (int r = 0; r < Run + tuning::strip_rows - 1; ++r) {
        T const pixel =
            top(static_cast<int>(bounds.row) + row + r, static_cast<int>(bounds.col) + col);
#pragma unroll
        for (int y = 0; y < tuning::strip_rows; ++y) {
          if (r >= y && r - y < Run) {
            detail::add_weighted<false>(sums[y], weights[col * rows + row + r - y], pixel);
          }
        }
      }
      if constexpr (Run < longest_run) {
        row += Run;
        break;
      }
    }
    if constexpr (Run > 1) add_column<Run / 2>(sums, top, row, last, col);
  }
#endif
};

// The most weights that one running sum takes. A line of weights may be one of two passes.
template <class T, class Out, class Real>
constexpr index_t short_sum_weights(rect bounds) {
  if (std::is_same_v<Real, float> && (sizeof(channel_t<T>) == 2 || sizeof(channel_t<Out>) == 2)) {
    return tuning::max_16_bit_sum_weights / (bounds.rows == 1 || bounds.cols == 1 ? 2 : 1);
  }
  return held_weights<Real>::capacity;
}

template <class Call, class Ex, int Rank, class T, class Out, class Real>
void run_weighted_sum(filter_arguments<Call, Ex, Rank, T, Out> const& args, rect bounds,
                      std::vector<Real> const& weights) {
  auto const run = [&]<class Weights, bool Long>(Weights const& where, std::bool_constant<Long>) {
    args.run(rect_reach{bounds},
             weighted_sum<T, Out, Real, Weights, Long>{bounds, detail::has_zeros(weights), where});
  };
  // Doubles need no blocks.
  constexpr std::bool_constant<std::is_same_v<Real, float>> in_blocks;
  auto const count = static_cast<index_t>(weights.size());
  bool const is_short = count <= short_sum_weights<T, Out, Real>(bounds);
#ifdef __CUDACC__
  if constexpr (std::is_same_v<Ex, gpu>) {
    if (is_short) return run(held_weights<Real>(weights.data(), count), std::false_type{});
    buffer const scratch = detail::weights_on_device(args.call, args.ex, weights);
    run(scratch.data<Real const>(), in_blocks);
  } else
#endif
  {
    is_short ? run(weights.data(), std::false_type{}) : run(weights.data(), in_blocks);
  }
}

// The offsets of weights of that shape, which are anchored at size / 2.
constexpr rect anchored(shape2 shape) {
  return {-(shape.rows / 2), -(shape.cols / 2), shape.rows, shape.cols};
}

}  // namespace furrow::detail::inline FURROW_MODE
