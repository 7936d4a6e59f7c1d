// `median`: a sorting network for a small radius, and a binary search over keys for any other.
#pragma once

#include <furrow/engine/filter/arguments.hpp>
#include <furrow/engine/filter/sorting.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(median);

template <class X, class Y, int R>
struct median_of_square {
  using key = sort_key<X>;
  using key_type = typename key::type;
  static constexpr int side = 2 * R + 1;
  static constexpr bool by_network = R >= 1 && R <= tuning::max_unrolled_radius;
  static constexpr stencil_traits traits{
      .cost = 25 * R * R, .reads = pixel_reads::constant_offsets, .shares_columns = true};

  FURROW_ACCESSOR Y operator()(neighbours<X> const& around) const {
    auto const read = [&](int row, int col) { return key::of(around(row, col)); };
    if constexpr (R == 1) {
      return detail::saturate_checked<Y>(key::value(of_nine(read)));
    } else if constexpr (by_network) {
      return detail::saturate_checked<Y>(key::value(from_columns(read, around.phase() % 2 == 0)));
    } else {
      return detail::saturate_checked<Y>(key::value(bit_by_bit(read)));
    }
  }

 private:
  // Sorts the columns, which the pixels of a patch share. The result is then the median of the
  // greatest minimum, the median of the medians, and the least maximum.
  template <class Read>
  FURROW_ACCESSOR static key_type of_nine(Read const& read) {
    auto const column = [&](int col) {
      return detail::sort3(read(-1, col), read(0, col), read(1, col));
    };
    auto const left = column(-1);
    auto const centre = column(0);
    auto const right = column(1);
    auto const of_row = [&](int row, int rank) {
      return detail::sort3(left.at[row], centre.at[row], right.at[row]).at[rank];
    };
    return detail::sort3(of_row(0, 2), of_row(1, 1), of_row(2, 0)).at[1];
  }

  // The pixels of a patch share their sorted columns. An even pixel and the next also share the
  // merge of all columns but one.
  template <class Read>
  FURROW_ACCESSOR static key_type from_columns(Read const& read, bool even) {
    auto const column = [&](int col) {
      return detail::merged_runs<side>(
          [&](int row) { return sorted<key_type, 1>{{read(row, col)}}; }, -R);
    };
    return detail::merged_at<side * side / 2>(
        detail::merged_runs<side - 1>(column, even ? 1 - R : -R), column(even ? -R : R));
  }

  // Finds the greatest key with at most half of the window below it, from the top bit down.
  template <class Read>
  FURROW_HOST_DEVICE static key_type bit_by_bit(Read const& read) {
    key_type found = 0;
    for (key_type bit = key::top_bit; bit != 0; bit /= 2) {
      int below = 0;
      for (int row = -R; row <= R; ++row) {
        for (int col = -R; col <= R; ++col) below += read(row, col) < (found | bit) ? 1 : 0;
      }
      if (below <= side * side / 2) found |= bit;
    }
    return found;
  }
};

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets each pixel to the median of the square of side 2 * R + 1 around it. A NaN counts as greater
/// than any number.
template <int R, executor Ex, class Src, class Out>
void median(Ex ex, Src const& src, Out&& out) {
  static_assert(R >= 0, "furrow::median: the radius cannot be negative");
  detail::call_scope<detail::median_call> const call("median", ex, src, out);
  detail::run_filter(call, ex, src, std::forward<Out>(out), []<class Job>(Job const& job) {
    using function = detail::median_of_square<detail::channel_t<typename Job::pixel>,
                                              detail::channel_t<typename Job::result>, R>;
    if constexpr (function::by_network) {
      job.template run_unrolled<R>(function{});
    } else {
      job.run_by_channel({-R, -R, function::side, function::side}, function{});
    }
  });
}

}  // namespace FURROW_MODE
}  // namespace furrow
