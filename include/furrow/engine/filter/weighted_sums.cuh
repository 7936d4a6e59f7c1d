// The inner loop of the wide correlations, with register blocking: a thread keeps the sums of
// consecutive pixels on a line, so that each pixel it reads from shared memory feeds many FFMAs.
//
// An FFMA issues every cycle only if it reads a single new register. So the weights stay in the
// kernel's arguments, and arrive through uniform registers, and each pixel enters all its sums in
// consecutive instructions. ptxas schedules that only under register pressure, and only if it can
// prove that a weight's index is the same in all lanes.
#pragma once

#include <cstring>
#include <furrow/engine/filter/launch_table.cuh>
#include <furrow/engine/filter/sum_order.hpp>
#include <vector>

namespace furrow::detail::tuning {
// The most weights in a kernel's arguments. Exceeding free_argument_bytes costs a launch about 1.5
// us, but sums from global memory are a third slower. Beyond this the constant cache is no faster.
inline constexpr int max_held_weight_bytes = 8000;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A line of pixels in shared memory has line[i], from(k) for the line that starts at pixel k, and
// read(to), which fills an array from a line that starts at a multiple of part_alignment.

// Pixels that lie Stride apart.
template <class Real, int Stride>
struct straight_line {
  Real const* first;

  __device__ Real operator[](int i) const { return first[i * Stride]; }
  [[nodiscard]] __device__ straight_line from(int k) const { return {first + k * Stride}; }

  template <int Count>
  __device__ __forceinline__ void read(Real (&to)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) to[i] = (*this)[i];
  }
};

// A row of whole, aligned vectors, for vectorized loads.
template <class Real>
struct vector_line {
  Real const* first;

  __device__ Real operator[](int i) const { return first[i]; }
  [[nodiscard]] __device__ vector_line from(int k) const { return {first + k}; }

  template <int Count>
  __device__ __forceinline__ void read(Real (&to)[Count]) const {
    constexpr int length = vector_bytes / size_of<Real>;
    struct alignas(vector_bytes) vector {
      Real at[length];
    };
#pragma unroll
    for (int i = 0; i < Count; i += length) {
      vector const some = *reinterpret_cast<vector const*>(first + i);
#pragma unroll
      for (int j = 0; j < length && i + j < Count; ++j) to[i + j] = some.at[j];
    }
  }
};

// A column of a ring buffer, from row `first` on. `rows` is a multiple of part_alignment.
template <class Real, int Pitch>
struct ring_line {
  Real const* column;
  int rows;
  int first;

  __device__ Real operator[](int i) const { return column[from(i).first * Pitch]; }
  [[nodiscard]] __device__ ring_line from(int k) const {
    return {column, rows, first + k < rows ? first + k : first + k - rows};
  }

  // The ring wraps only between two pieces of part_alignment rows.
  template <int Count>
  __device__ __forceinline__ void read(Real (&to)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count; i += part_alignment) {
      Real const* const piece = column + from(i).first * Pitch;
#pragma unroll
      for (int j = 0; j < part_alignment && i + j < Count; ++j) to[i + j] = piece[j * Pitch];
    }
  }
};

// sums[i] += weights[k] * line[i + k * Step], for each k in turn. Each pixel is read once.
template <int Weights, int Step, class Real, int Count, class Line>
__device__ __forceinline__ void add_unrolled(Real (&sums)[Count], Real const* weights,
                                             Line const& line) {
  Real pixels[Count + (Weights - 1) * Step];
  if constexpr (Weights == 1) {
#pragma unroll
    for (int i = 0; i < Count; ++i) pixels[i] = line[i];
  } else {
    line.read(pixels);
  }
#pragma unroll
  for (int k = 0; k < Weights; ++k) {
    Real const weight = weights[k];
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = std::fma(weight, pixels[i + k * Step], sums[i]);
  }
}

// The same for a part (see sum_order.hpp). It starts at an even index, so weights load in pairs.
template <int Weights, int Step, class Real, int Count, class Line>
__device__ __forceinline__ void add_part(Real (&sums)[Count], Real const* weights,
                                         Line const& line) {
  constexpr std::size_t aligned = sizeof(Real) * (Weights == 1 ? 1 : 2);
  detail::add_unrolled<Weights, Step>(
      sums, static_cast<Real const*>(__builtin_assume_aligned(weights, aligned)), line);
}

// Calls take(length as a constant, index of the first weight) for each part of a run of `count`.
template <class Take>
__device__ __forceinline__ void for_each_part(int count, Take take) {
  constexpr int some = part_alignment;
  int left = count;
  int before = 0;  // not derived from `left`, or ptxas would not keep it in a uniform register
  auto const step = [&]<int Weights>(std::integral_constant<int, Weights> length) {
    take(length, before);
    before += Weights;
    left -= Weights;
  };
#pragma unroll 1
  for (int i = long_parts(count); i > 0; --i) step(std::integral_constant<int, 2 * some>{});
  if (has_middle_part(left)) step(std::integral_constant<int, some>{});
  // A binary search, since a switch would hide from ptxas that the branch is uniform.
  auto const either = [&]<int Low>(std::integral_constant<int, Low> low) {
    if (left >= Low + 2) return step(std::integral_constant<int, Low + 2>{});
    if constexpr (Low != 1) step(low);
  };
  if (left >= 9) {
    left >= 13 ? either(std::integral_constant<int, 13>{})
               : either(std::integral_constant<int, 9>{});
  } else {
    left >= 5 ? either(std::integral_constant<int, 5>{}) : either(std::integral_constant<int, 1>{});
  }
#pragma unroll 1
  for (int i = left; i > 0; --i) step(std::integral_constant<int, 1>{});
}

// The same in a quarter of the code, for one row or column, whose order no split can change.
template <class Take>
__device__ __forceinline__ void for_each_line_part(int count, Take take) {
  int left = count;
  int before = 0;
  auto const steps = [&]<int Weights>(std::integral_constant<int, Weights> length) {
#pragma unroll 1
    for (; left >= Weights; left -= Weights, before += Weights) take(length, before);
  };
  steps(std::integral_constant<int, 2 * part_alignment>{});
  steps(std::integral_constant<int, part_alignment / 2>{});
  steps(std::integral_constant<int, 1>{});
}

// The unrolled loops do not skip zero weights. One that meets an infinity or a NaN leaves a NaN...
template <class Real, int Count>
__device__ __forceinline__ bool has_nan(Real const (&sums)[Count]) {
  bool found = false;
#pragma unroll
  for (Real const sum : sums) found |= std::isnan(sum);
  return found;
}

// ...and only then are the sums computed again, by this slow loop.
template <int Step, class Real, int Count, class Weights, class Line>
__device__ __forceinline__ void add_without_zeros(Real (&sums)[Count], Weights const& weights,
                                                  index_t first, int count, Line const& line) {
#pragma unroll 1
  for (int k = 0; k < count; ++k) {
    Real const weight = weights[first + k];
    if (weight == 0) continue;
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = std::fma(weight, line[i + k * Step], sums[i]);
  }
}

// Any number of weights, column by column.
template <class Real>
struct weight_table {
  shape2 size;
  index_t apart;  // the stride between columns: even, unless there is one row
  bool is_long;
  bool has_zeros;
  launch_table<Real, tuning::max_held_weight_bytes> entries{};
};

template <class Call, class Real>
weight_table<Real> weight_table_of(Call const& call, gpu const& ex, shape2 size, bool is_long,
                                   std::vector<Real> const& by_column,
                                   scratch_arena<gpu>& scratch) {
  index_t const apart = size.rows == 1 ? 1 : round_up(size.rows, 2);
  std::vector<Real> spread(static_cast<std::size_t>(apart * size.cols));
  for (index_t col = 0; col < size.cols; ++col) {
    std::memcpy(spread.data() + col * apart, by_column.data() + col * size.rows,
                static_cast<std::size_t>(size.rows) * sizeof(Real));
  }
  weight_table<Real> made{size, apart, is_long, detail::has_zeros(by_column)};
  detail::fill_table(call, ex, made.entries, spread, scratch);
  return made;
}

// One thread's Count sums of pixels of T, under a weight_table.
template <class T, class Real, int Count, weights_shape Shape>
class thread_sums {
 public:
  // Long sums are rare, so a loop that is not unrolled keeps their `totals` in local memory.
  __device__ explicit thread_sums(Real (&totals)[Count]) : totals_(totals) {}

  // Calls add_all(), which must call add() for every run in turn. If zero weights may have caused a
  // NaN, the whole block calls it again and skips them. Contains a barrier.
  template <class AddAll>
  __device__ __forceinline__ void compute(weight_table<Real> const& weights, AddAll add_all) {
#pragma unroll 1
    for (skips_zeros_ = false;; skips_zeros_ = true) {
      start(weights);
      add_all();
      finish(weights);
      bool const suspect = minds_zeros<T> && weights.has_zeros && !skips_zeros_;
      // The second vote only tells the compiler that the branch is uniform.
      int const again = __syncthreads_or(suspect && detail::has_nan(at));
      if (!minds_zeros<T> || !__any_sync(all_lanes, again)) return;
    }
  }

  // Adds a panel of `cols` columns of `count` weights, from entry `first` of the table. Each
  // column's line of pixels starts Across words after the previous one.
  template <int Across, int Stride>
  __device__ __forceinline__ void add(weight_table<Real> const& weights, index_t first, int count,
                                      int cols, straight_line<Real, Stride> line) {
    int const together = weights.is_long ? 1 : cols;
#pragma unroll 1
    for (int col = 0; col < cols; col += together) {
      add_together<Across>(weights, first + col * weights.apart, count, together,
                           straight_line<Real, Stride>{line.first + col * Across});
      if (!weights.is_long || !added_.is_due(count)) continue;
#pragma unroll
      for (int i = 0; i < Count; ++i) totals_[i] = detail::carry(at[i], totals_[i]);
    }
  }

  Real at[Count];

 private:
  template <int Across, int Stride>
  __device__ __forceinline__ void add_together(weight_table<Real> const& weights, index_t first,
                                               int count, int cols,
                                               straight_line<Real, Stride> line) {
    auto const& table = weights.entries;
    if (table.stored == nullptr && !(minds_zeros<T> && skips_zeros_)) {
      auto const apart = static_cast<int>(weights.apart);
      auto const take = [&](auto part, int before) {
        auto pixels = line;
        int place = static_cast<int>(first) + before;
#pragma unroll 1
        for (int left = cols; left > 0; --left, place += apart, pixels.first += Across) {
          detail::add_part<decltype(part)::value, 1>(at, table.held + place, pixels);
        }
        line = line.from(decltype(part)::value);
      };
      if constexpr (Shape == weights_shape::any) {
        detail::for_each_part(count, take);
      } else {
        detail::for_each_line_part(count, take);
      }
      return;
    }
    // The slow path, for weights in global memory or skipped zeros: the same order in little code.
#pragma unroll 1
    for (int before = 0, part = 0; before < count; before += part) {
      part = next_part(count - before);
#pragma unroll 1
      for (int col = 0; col < cols; ++col) {
        index_t const place = first + before + col * weights.apart;
        straight_line<Real, Stride> const pixels{line.from(before).first + col * Across};
        int done = 0;
#pragma unroll 1
        for (; !skips_zeros_ && done + part_alignment <= part; done += part_alignment) {
          detail::add_unrolled<part_alignment, 1>(at, table.stored + place + done,
                                                  pixels.from(done));
        }
        detail::add_without_zeros<1>(at, table, place + done, part - done, pixels.from(done));
      }
    }
  }

  __device__ __forceinline__ void start(weight_table<Real> const& weights) {
    added_ = {};
#pragma unroll
    for (Real& sum : at) sum = 0;
    if (!weights.is_long) return;
#pragma unroll 1
    for (int i = 0; i < Count; ++i) totals_[i] = 0;
  }

  __device__ __forceinline__ void finish(weight_table<Real> const& weights) {
    if (!weights.is_long) return;
#pragma unroll
    for (int i = 0; i < Count; ++i) at[i] += totals_[i];
  }

  Real* totals_;
  carry_count added_;
  bool skips_zeros_;
};

}  // namespace furrow::detail::inline FURROW_MODE
