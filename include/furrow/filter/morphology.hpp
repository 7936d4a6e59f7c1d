#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <furrow/filter/detail/filter_arguments.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(erode);
FURROW_DEFINE_CALL(dilate);

// The least or the greatest pixel so far, channel by channel. Small integers are held as ints.
template <bool Greatest, class T>
struct extreme {
  using wide = decltype(+channel_t<T>{});

  channels<wide, channel_count<T>> value;

  FURROW_HOST_DEVICE explicit extreme(T const& pixel) : value{} {
    auto const parts = detail::split_channels(pixel);
    for (int c = 0; c < channel_count<T>; ++c) value.at[c] = +parts.at[c];
  }

  FURROW_HOST_DEVICE void include(extreme const& other) {
    for (int c = 0; c < channel_count<T>; ++c) value.at[c] = pick(value.at[c], other.value.at[c]);
  }

  template <class Out>
  [[nodiscard]] FURROW_HOST_DEVICE Out as() const {
    channels<channel_t<T>, channel_count<T>> parts{};
    for (int c = 0; c < channel_count<T>; ++c) parts.at[c] = static_cast<channel_t<T>>(value.at[c]);
    return detail::saturate_channels<Out>(parts);
  }

 private:
  FURROW_HOST_DEVICE static wide pick(wide a, wide b) {
    if constexpr (std::is_floating_point_v<wide>) {
#ifndef __CUDA_ARCH__
      // The C library would let a signalling NaN win.
      if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
#endif
      return Greatest ? std::fmax(a, b) : std::fmin(a, b);
    } else {
      return Greatest ? greater(a, b) : lesser(a, b);
    }
  }
};

template <bool Greatest, class T, class Out>
struct extreme_pixel {
  using best = extreme<Greatest, T>;

  FURROW_HOST_DEVICE Out operator()(samples<T> s) const {
    best all(s[0]);
    for (int k = 1; k < static_cast<int>(s.size()); ++k) all.include(best(s[k]));
    return all.template as<Out>();
  }
};

// Row by row, so that the pixels of a patch share each row's result.
template <bool Greatest, class T, class Out, int R>
struct extreme_of_square {
  using best = extreme<Greatest, T>;
  // Held pixels of several channels would spill from the registers.
  static constexpr stencil_traits traits{
      .cost = (4 * R + 4) * channel_count<T>,
      .reads = std::is_same_v<T, std::uint8_t> ? pixel_reads::byte_pairs
               : channel_count<T> == 1         ? pixel_reads::constant_offsets
                                               : pixel_reads::anyhow};

  template <class Around>
  FURROW_HOST_DEVICE Out operator()(Around const& around) const {
    return fold([&](int row, int col) { return best(around(row, col)); }).template as<Out>();
  }

#ifdef __CUDACC__
  __device__ result_pair<Out> operator()(byte_pairs const& around) const {
    auto const both = fold([&](int row, int col) { return best_pair{around(row, col)}; }).halves;
    return {best(static_cast<T>(both)).template as<Out>(),
            best(static_cast<T>(both >> 16U)).template as<Out>()};
  }
#endif

 private:
#ifdef __CUDACC__
  struct best_pair {
    std::uint32_t halves;

    __device__ void include(best_pair other) {
      halves = Greatest ? __vmaxu2(halves, other.halves) : __vminu2(halves, other.halves);
    }
  };
#endif

  template <class Read>
  FURROW_ACCESSOR static auto fold(Read const& read) {
    auto const of_row = [&](int row) {
      auto line = read(row, -R);
      FURROW_UNROLL
      for (int col = 1 - R; col <= R; ++col) line.include(read(row, col));
      return line;
    };
    auto all = of_row(-R);
    FURROW_UNROLL
    for (int row = 1 - R; row <= R; ++row) all.include(of_row(row));
    return all;
  }
};

// Whether every offset of `bounds`, which holds them all, is among the taps.
inline bool fills(pattern const& taps, rect bounds) {
  if (bounds.rows > taps.size() || bounds.cols > taps.size() / bounds.rows) return false;
  bool seen[pattern::max_size] = {};
  index_t missing = bounds.rows * bounds.cols;
  for (index2 const tap : taps) {
    if (!std::exchange(seen[(tap.row - bounds.row) * bounds.cols + tap.col - bounds.col], true)) {
      --missing;
    }
  }
  return missing == 0;
}

inline pattern line_pattern(index2 first, index2 step, index_t count) {
  std::vector<index2> taps;
  taps.reserve(static_cast<std::size_t>(count));
  for (index_t i = 0; i < count; ++i) {
    taps.emplace_back(first.row + i * step.row, first.col + i * step.col);
  }
  return pattern{taps};
}

template <bool Greatest, class Call, class Ex, int Rank, class T, class Out>
void extreme_by_taps(filter_arguments<Call, Ex, Rank, T, Out> const& args, pattern const& taps) {
  args.run(pattern_reach<size_of<T>>(taps), extreme_pixel<Greatest, T, Out>{});
}

template <bool Greatest, class Call, class Ex, int Rank, class T, class Out>
void morphology(filter_arguments<Call, Ex, Rank, T, Out> const& args, pattern const& taps) {
  if (taps.empty()) refuse(args.call.name, "'taps' is empty, so there is no pixel to choose");
  rect const bounds = bounds_of(taps);
  if (!fills(taps, bounds)) return detail::extreme_by_taps<Greatest>(args, taps);

  auto const unrolled = [&]<int R>(std::integral_constant<int, R> /*radius*/) {
    args.run(fixed_reach<R>{}, extreme_of_square<Greatest, T, Out, R>{});
  };
  if (detail::with_fixed_radius<tuning::max_unrolled_radius>(square_radius(bounds), unrolled)) {
    return;
  }
  if (taps.size() < tuning::two_pass_gain * (bounds.rows + bounds.cols)) {
    return detail::extreme_by_taps<Greatest>(args, taps);
  }

  args.template in_two_passes<T>(
      bounds,
      [&](auto const& pass) {
        detail::extreme_by_taps<Greatest>(pass, line_pattern({0, bounds.col}, {0, 1}, bounds.cols));
      },
      [&](auto const& pass) {
        detail::extreme_by_taps<Greatest>(pass, line_pattern({bounds.row, 0}, {1, 0}, bounds.rows));
      });
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets each pixel to the least of those at `taps` from it. A NaN counts only if all are NaN.
///
/// A large full rectangle takes two passes and a scratch image.
template <executor Ex, class Src, class Out>
void erode(Ex ex, Src const& src, Out&& out, pattern const& taps) {
  detail::traced<detail::erode_call> const call("erode");
  detail::morphology<false>(detail::check_filter(call, ex, src, std::forward<Out>(out)), taps);
}

/// The same for the greatest. The pattern is not mirrored.
template <executor Ex, class Src, class Out>
void dilate(Ex ex, Src const& src, Out&& out, pattern const& taps) {
  detail::traced<detail::dilate_call> const call("dilate");
  detail::morphology<true>(detail::check_filter(call, ex, src, std::forward<Out>(out)), taps);
}

}  // namespace FURROW_MODE
}  // namespace furrow
