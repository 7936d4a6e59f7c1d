// `median`: a sorting network for a small radius, and a binary search over keys for any other.
#pragma once

#include <furrow/engine/filter/filter.hpp>
#include <furrow/engine/filter/sorting.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(median);

template <class X, class Y, int R>
struct median_of_square {
  using key = sort_key<X>;
  using key_type = typename key::type;
  static constexpr int radius = R;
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

template <int R>
struct median_filter : basic_filter<median_call> {
  static_assert(R >= 0, "furrow::median: the radius cannot be negative");
  // A larger one is so far bound by its instructions that it has nothing to gain.
  template <class X, class Y>
  using chained_squares =
      std::conditional_t<R == 1 || R == 2, tuple<median_of_square<X, Y, R>>, tuple<>>;

  [[nodiscard]] static rect bounds() { return fixed_reach<R, R>{}.bounds(); }

  template <class T, class Out, class X = channel_t<T>, class Y = channel_t<Out>, class Use>
  bool with_square([[maybe_unused]] Use use) const {
    if constexpr (median_of_square<X, Y, R>::by_network) use(median_of_square<X, Y, R>{});
    return median_of_square<X, Y, R>::by_network;
  }

  template <class Job>
  void operator()(Job const& job) const {
    using function =
        median_of_square<channel_t<typename Job::pixel>, channel_t<typename Job::result>, R>;
    if constexpr (function::by_network) {
      job.run_unrolled(function{});
    } else {
      job.run_by_channel(bounds(), function{});
    }
  }
};

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets each pixel to the median of the square of side 2 * R + 1 around it. A NaN counts as greater
/// than any number.
template <int R, executor Ex, class Src, class Out>
void median(Ex ex, Src const& src, Out&& out) {
  detail::run_filter("median", ex, src, std::forward<Out>(out), detail::median_filter<R>{});
}

}  // namespace FURROW_MODE

namespace lazy::inline FURROW_MODE {

/// The Ts that `median<R>` would write.
template <class T, int R, class Src>
[[nodiscard]] auto median(Src const& src) {
  return detail::lazy_filter<T>("lazy::median", src, detail::median_filter<R>{});
}

}  // namespace lazy::inline FURROW_MODE
}  // namespace furrow
