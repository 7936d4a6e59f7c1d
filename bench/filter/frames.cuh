// Images of any pixel type, as the plain filters that check and rival furrow's see them: as rows of
// channels, under a clamped border.
#pragma once

#include <cuda_fp16.h>

#include <string>
#include <type_traits>

#include "support/by_hand.cuh"
#include "support/reference.cuh"

namespace bench {

inline constexpr extent uhd{2160, 3840};

template <class T>
struct pixel_traits {
  using channel = T;
  static constexpr int count = 1;
};

template <class T>
  requires requires { T::x; }
struct pixel_traits<T> {
  using channel = decltype(T::x);
  static constexpr int count = sizeof(T) / sizeof(channel);
};

template <class T>
using channel_of = typename pixel_traits<T>::channel;

template <class X>
struct channel_image {
  plane<X> channels;
  int count;

  /// The same channel of another pixel.
  __device__ f32 operator()(int row, int col, int drow, int dcol) const {
    int const c = col % count;
    int const last = static_cast<int>(channels.cols) - count + c;
    return channels(min(max(row + drow, 0), static_cast<int>(channels.rows) - 1),
                    min(max(col + dcol * count, c), last));
  }

  template <class T>
  plane<T> pixels() const {
    return {reinterpret_cast<T*>(channels.data), channels.rows, channels.cols / count,
            channels.pitch};
  }
};

template <class X>
__device__ X rounded_to(f32 value) {
  return static_cast<X>(std::is_integral_v<X> ? rintf(value) : value);
}

/// A filter's input, of whole numbers up to 255, and its output, which must lie within `slack` of
/// what `expected` holds.
template <class X>
struct frames {
  frames(trial& of, extent shape, int count, f32 allowed = 0)
      : t(of),
        in{t.allocate<X>({shape.rows, shape.cols * count}), count},
        out{t.allocate<X>(in.channels.shape()), count},
        expected(t.allocate<X>(in.channels.shape())),
        wrong(t.scalar_output<u32>(0)),
        slack(allowed) {
    t.moves(2 * in.channels.bytes());
    draw(in.channels);
  }

  /// Times `call`, which writes `out`.
  void time(std::string const& contender, action const& call) const {
    auto const run = [&] {
      call();
      return 0;
    };
    t.time(contender, run,
           [&](int /*nothing*/) { count_wrong(out.channels, expected, wrong, slack); });
  }

  /// Takes f(image, row, col) as what is expected, and times it unless it would take too long.
  template <class F>
  void by_hand(F f, bool timed = true) const {
    reference::assign(expected, pass<X, X, F>{in, f});
    if (timed) time("by hand", [&] { assign_by_hand(out.channels, pass<X, X, F>{in, f}); });
  }

  /// The same in two passes, with floats between.
  template <class Across, class Down>
  void by_hand_twice(Across across, Down down) const {
    channel_image<f32> const middle{t.allocate<f32>(in.channels.shape()), in.count};
    auto const both = [&](plane<X> to) {
      assign_by_hand(middle.channels, pass<X, f32, Across>{in, across});
      assign_by_hand(to, pass<f32, X, Down>{middle, down});
    };
    both(expected);
    time("by hand", [&] { both(out.channels); });
  }

  template <class From, class To, class F>
  struct pass {
    channel_image<From> image;
    F f;
    __device__ To operator()(index_t row, index_t col) const {
      auto const read = [&](int drow, int dcol) {
        return image(static_cast<int>(row), static_cast<int>(col), drow, dcol);
      };
      return rounded_to<To>(f(read));
    }
  };

  // Smooth on the whole, so that a wide window's extreme still depends on its reach.
  static void draw(plane<X> to) {
    reference::assign(to, [=] __device__(index_t row, index_t col) {
      auto const noise = static_cast<int>(random_bits(0, row * to.cols + col) % 56);
      return static_cast<X>(static_cast<f32>((row + col / 4) / 3 % 200 + noise));
    });
  }

  // Also spoils the output, for the next contender.
  static void count_wrong(plane<X> found, plane<X> wanted, plane<u32> count, f32 slack) {
    store(count, 0U);
    reference::for_each(found.size(), [=] __device__(index_t i) {
      X& value = found(i / found.cols, i % found.cols);
      f32 const right = wanted(i / found.cols, i % found.cols);
      if (!(fabsf(static_cast<f32>(value) - right) <= slack)) *count.data = 1;
      value = static_cast<X>(right < 128 ? 255.F : 0.F);
    });
  }

  trial& t;
  channel_image<X> in;
  channel_image<X> out;
  plane<X> expected;
  plane<u32> wrong;
  f32 slack;
};

}  // namespace bench
