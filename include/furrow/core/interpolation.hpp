// The arithmetic with which a sampler interpolates between pixels.
#pragma once

#include <furrow/core/channels.hpp>

namespace furrow::detail {

// Splits a coordinate into the pixel at or below it, and the fraction of the way to the next.
template <class Real>
struct between {
  index_t pixel;
  Real fraction;

  template <class Coordinate>
  FURROW_HOST_DEVICE explicit between(Coordinate coordinate) : pixel(0), fraction(0) {
    if constexpr (std::is_floating_point_v<Coordinate>) {
      // Keeps the conversion defined, and pixel + 1 in range. NaN becomes the lower limit.
      constexpr auto limit = static_cast<Coordinate>(index_t{1} << 62);
      Coordinate const finite = coordinate > -limit ? min(coordinate, limit) : -limit;
      Coordinate const below = std::floor(finite);
      auto const rest = static_cast<Real>(finite - below);  // which may round up to 1
      pixel = static_cast<index_t>(rest == 1 ? below + 1 : below);
      fraction = rest == 1 ? 0 : rest;
    } else if constexpr (is_floating<Coordinate>) {
      *this = between(static_cast<float>(coordinate));
    } else {
      pixel = detail::to_index(coordinate);
    }
  }

  // The second pixel to blend, or the same pixel if the fraction is 0.
  [[nodiscard]] FURROW_HOST_DEVICE index_t next() const { return pixel + (fraction == 0 ? 0 : 1); }
};

// A faster `between` for floats, without conversion instructions. Valid only if holds_pair().
struct short_between {
  // From 2^23 on, a float's ulp is 1, so its mantissa bits count whole numbers.
  static constexpr float first_whole = 1 << 23;

  std::uint32_t pixel;
  float fraction;

  FURROW_HOST_DEVICE explicit short_between(float coordinate) {
#ifdef __CUDA_ARCH__
    float const shifted = __fadd_rd(coordinate, first_whole);
    fraction = coordinate - __fadd_rn(shifted, -first_whole);
#else
    float const shifted = std::floor(coordinate) + first_whole;
    fraction = coordinate - std::floor(coordinate);
#endif
    // A negative coordinate, a large one and a NaN all give 2^23 or more.
    pixel = detail::bit_cast<std::uint32_t>(shifted) -
            __builtin_bit_cast(std::uint32_t, float{first_whole});
  }

  // Whether this pixel and the next lie in an axis of `size`, at least `margin` from its ends.
  [[nodiscard]] FURROW_HOST_DEVICE bool holds_pair(index_t size, unsigned margin = 0) const {
    return pixel - margin <
           static_cast<std::uint32_t>(clamp(size - 1 - 2 * margin, 0, (1 << 23) - margin));
  }
};

// The type in which channels of T are interpolated.
template <class T>
using real_t = std::conditional_t<fits_float<T>, float, double>;

template <int Count>
struct named_doubles;
template <>
struct named_doubles<2> {
  double x, y;
};
template <>
struct named_doubles<3> {
  double x, y, z;
};
template <>
struct named_doubles<4> {
  double x, y, z, w;
};

// An interpolated pixel of doubles that converts to either precision, such as float3 or double3.
template <int Count>
struct precise_pixel : named_doubles<Count> {
  template <class Vector>
    requires std::is_floating_point_v<channel_t<Vector>> && (channel_count<Vector> == Count)
  FURROW_HOST_DEVICE operator Vector() const {
    auto const given = detail::split_channels(*this);
    return detail::pixel_by_channel<Vector>(
        [&](int c) { return static_cast<channel_t<Vector>>(given.at[c]); });
  }
};

template <int Count>
using float_pixel =
    std::conditional_t<Count == 2, float2, std::conditional_t<Count == 3, float3, float4>>;

// The result of interpolating pixels of T: the same channels, in floating point.
template <class T, int Count = channel_count<T>>
using real_pixel_t =
    std::conditional_t<std::is_floating_point_v<channel_t<T>>, T,
                       std::conditional_t<Count == 1, real_t<T>,
                                          std::conditional_t<fits_float<T>, float_pixel<Count>,
                                                             precise_pixel<Count>>>>;

template <class T>
using real_channels = channels<real_t<T>, channel_count<T>>;

template <class T>
FURROW_HOST_DEVICE real_channels<T> as_real(T const& pixel) {
  auto const given = detail::split_channels(pixel);
  return detail::pixel_by_channel<real_channels<T>>(
      [&](int c) { return static_cast<real_t<T>>(detail::as_builtin(given.at[c])); });
}

// Two adjacent pixels of a row, with their channels converted to floating point.
template <class T>
struct pixel_pair {
  // Pixels with too little alignment would load channel by channel. The GPU loads the aligned
  // 32-bit words that hold them instead, which may reach into one more pixel on either side.
  static constexpr bool in_words =
      std::is_unsigned_v<channel_t<T>> && align_of<T> < 4 && channel_count<T> >= 3;
  static constexpr unsigned margin = in_words ? 1 : 0;

  real_channels<T> left;
  real_channels<T> right;

  FURROW_HOST_DEVICE static pixel_pair load(T const* first) {
#ifdef __CUDA_ARCH__
    if constexpr (in_words) {
      return load_words(first);
    } else
#endif
    {
      return {detail::as_real(first[0]), detail::as_real(first[1])};
    }
  }

#ifdef __CUDACC__
  __device__ static pixel_pair load_words(T const* first) {
    constexpr int count = ceil_div(2 * size_of<T>, 4);
    int const skew = misalignment(first, 4);
    auto const* const words = words_at<4>(detail::as_bytes(first) - skew);
    std::uint32_t held[count + 1];
#pragma unroll
    for (int i = 0; i < count; ++i) held[i] = words[i].bits;
    held[count] = skew + 2 * size_of<T> > 4 * count ? words[count].bits : 0;

    // Placing a small integer n in the mantissa of 2^23 gives the float 2^23 + n. That is faster
    // than a conversion instruction.
    auto const from_byte = [&](int byte) {
      auto const word =
          __funnelshift_r(held[byte / 4], held[byte / 4 + 1], static_cast<unsigned>(8 * skew));
      auto const selector = static_cast<unsigned>(
          sizeof(channel_t<T>) == 1 ? 0x7440 + byte % 4 : 0x7410 + 0x11 * (byte % 4));
      return __uint_as_float(__byte_perm(word, 0x4B000000, selector)) - short_between::first_whole;
    };
    auto const pixel = [&](int offset) {
      return detail::pixel_by_channel<real_channels<T>>(
          [&](int c) { return from_byte(offset + c * size_of<channel_t<T>>); });
    };
    return {pixel(0), pixel(size_of<T>)};
  }
#endif
};

// Interpolates linearly from `value` to `next`, which are pixels of T or blends of them. If
// `fraction` is 0 or the two are equal, it returns exactly `value`, even if one is not finite.
template <class T>
FURROW_HOST_DEVICE real_channels<T> blend(real_channels<T> const& value,
                                          real_channels<T> const& next, real_t<T> fraction) {
  return detail::pixel_by_channel<real_channels<T>>([&](int c) {
    real_t<T> const a = value.at[c];
    real_t<T> const b = next.at[c];
    if constexpr (is_floating<channel_t<T>>) {
      return fraction == 0 || a == b ? a : std::fma(fraction, b, (1 - fraction) * a);
    } else {
      return std::fma(fraction, b - a, a);
    }
  });
}

}  // namespace furrow::detail
