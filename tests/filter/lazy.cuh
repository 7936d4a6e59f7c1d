// A lazy filter is the array that the eager one fills, whatever comes before and after it. The
// other suites of this folder check the eager filters against plain loops.
#pragma once

#include <furrow/reduce.cuh>
#include <numeric>

#include "compose/picture.hpp"
#include "filter/compiled.hpp"

namespace lazy_filters {

struct add_u64 {
  FURROW_HOST_DEVICE u64 operator()(u64 a, u64 b) const { return a + b; }
};

// Hashes the bytes of its arguments, so that the last bit of a float counts.
struct bytes_hash {
  template <class... Ts>
  FURROW_HOST_DEVICE u32 operator()(Ts... values) const {
    u32 sum = 0;
    auto const add = [&](auto const& all) {
      for (u8 const byte : all.bytes) sum = sum * 31 + byte;
    };
    (add(__builtin_bit_cast(blob<sizeof(Ts)>, values)), ...);
    return sum;
  }
};

struct beside {
  FURROW_EITHER_SIDE
  template <class Window>
  FURROW_HOST_DEVICE u32 operator()(Window w) const {
    return bytes_hash{}(w(-1, 1), w(0, 0), w(1, -1));
  }
};

struct unchanged {
  template <class T>
  FURROW_HOST_DEVICE T operator()(T pixel) const {
    return pixel;
  }
};

enum class uses : std::uint8_t { in_a_chain, every_way };

// draw(s) gives a pair of functions: eager(src, out) and lazy(src).
template <class Ex, class T, uses Uses, class Draw>
void check_filter(Draw draw) {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    auto const [eager, lazy] = draw(s);
    fw::borders const mode = s.borders();
    fw::rect const part = s.part_of(shape);
    auto const in = s.template image<T>(shape);
    s.memory.publish();
    T const outside = shape.rows == 0 ? T{} : in[0];
    auto const src = fw::sampler(in.view, mode, outside).region(part);
    auto stored = fw::make_array<T>(Ex{}, shape_of(part));
    eager(src, stored.view());
    auto const filtered = fw::download(Ex{}, stored);
    auto const expected = picture_of<T>(shape_of(part), filtered.view());

    auto const check = [&](auto const& view, auto value) {
      auto const hashes = fw::download(Ex{}, view);
      index_t wrong = 0;
      for (index_t i = 0; i < hashes.size(); ++i) {
        index_t const r = i / hashes.cols();
        index_t const c = i % hashes.cols();
        wrong += bytes_hash{}(hashes(r, c)) != bytes_hash{}(value(r, c)) ? 1 : 0;
      }
      REQUIRE(wrong == 0);
    };

    // After a map, and before a stencil.
    auto const mapped =
        fw::sampler(fw::lazy::transform<T>(in.view, unchanged{}), mode, outside).region(part);
    fw::borders const then = s.borders();
    check(fw::lazy::stencil<u32, 1>(fw::sampler(lazy(mapped), then), beside{}),
          stencil_of<u32>(beside{}, expected.whole(), continued{expected, then, T{}}));

    if constexpr (Uses == uses::every_way) {
      check(lazy(src), expected);
      auto const own = in.sub(part);
      auto const hashed = fw::lazy::transform<u32>(fw::zip(own.view, lazy(src)), bytes_hash{});
      auto const hashes = picture_of<u32>(expected.shape, [&](index_t r, index_t c) {
        return bytes_hash{}(own(r, c), expected(r, c));
      });
      check(hashed, hashes);
      CHECK(fw::reduce(Ex{}, hashed, u64{0}, add_u64{}) ==
            std::accumulate(hashes.pixels.begin(), hashes.pixels.end(), u64{0}));

      fw::shape2 const steps = s.memory.draw(3) == 0 ? fw::shape2{3, 1} : fw::shape2{2, 2};
      check(lazy(src.every(steps)),
            [&](index_t r, index_t c) { return expected(r * steps.rows, c * steps.cols); });
    }
  });
}

}  // namespace lazy_filters
