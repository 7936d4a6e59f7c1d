// The least or the greatest number in a small square, as a function for the stencil engine.
#pragma once

#include <cmath>
#include <cstdint>
#include <furrow/filter/detail/filter_arguments.hpp>
#include <furrow/kernel/narrowing.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

// Row by row, so that the pixels of a patch share each row's result.
template <bool Greatest, class X, class Y, int R>
struct extreme_of_square {
  static constexpr stencil_traits traits{.cost = 4 * R + 4,
                                         .reads = std::is_same_v<X, std::uint8_t>
                                                      ? pixel_reads::byte_pairs
                                                      : pixel_reads::constant_offsets};

  FURROW_HOST_DEVICE Y operator()(neighbours<X> const& around) const {
    auto const read = [&](int row, int col) { return +detail::as_builtin(around(row, col)); };
    return result(fold(read, [](auto a, auto b) { return pick(a, b); }));
  }

#ifdef __CUDACC__
  __device__ result_pair<Y> operator()(byte_pairs const& around) const {
    std::uint32_t const both = fold(around, [](std::uint32_t a, std::uint32_t b) {
      return Greatest ? __vmaxu2(a, b) : __vminu2(a, b);
    });
    return {result(both >> 8U), result(both >> 24U)};
  }
#endif

 private:
  // Small integers are held as ints, and half floats as floats.
  template <class Wide>
  FURROW_HOST_DEVICE static Y result(Wide found) {
    auto const pixel = static_cast<decltype(detail::as_builtin(X{}))>(found);
    return narrows<X, Y> ? detail::saturate_checked<Y>(pixel) : furrow::saturate<Y>(pixel);
  }

  template <class Wide>
  FURROW_HOST_DEVICE static Wide pick(Wide a, Wide b) {
    if constexpr (std::is_floating_point_v<Wide>) {
#ifndef __CUDA_ARCH__
      // The C library would let a signalling NaN win.
      if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
#endif
      return Greatest ? std::fmax(a, b) : std::fmin(a, b);
    } else {
      return Greatest ? greater(a, b) : lesser(a, b);
    }
  }

  template <class Read, class Pick>
  FURROW_ACCESSOR static auto fold(Read const& read, Pick const& better) {
    auto const of_row = [&](int row) {
      auto line = read(row, -R);
      FURROW_UNROLL
      for (int col = 1 - R; col <= R; ++col) line = better(line, read(row, col));
      return line;
    };
    auto all = of_row(-R);
    FURROW_UNROLL
    for (int row = 1 - R; row <= R; ++row) all = better(all, of_row(row));
    return all;
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
