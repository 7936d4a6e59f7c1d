// The arithmetic of a sampler between pixels.
#pragma once

#include <cmath>
#include <furrow/core/detail/channels.hpp>
#include <type_traits>

namespace furrow::detail {

// A coordinate as a pixel, and the fraction of the way to the next.
template <class Real>
struct between {
  index_t pixel;
  Real fraction;

  template <class Coordinate>
  FURROW_HOST_DEVICE explicit between(Coordinate coordinate) : pixel(0), fraction(0) {
    if constexpr (std::is_floating_point_v<Coordinate>) {
      // Keeps the conversion defined, and pixel + 1 in range. NaN becomes the lower limit.
      constexpr auto limit = static_cast<Coordinate>(index_t{1} << 62);
      Coordinate const finite = coordinate > -limit ? lesser(coordinate, limit) : -limit;
      Coordinate const below = std::floor(finite);
      pixel = static_cast<index_t>(below);
      fraction = static_cast<Real>(finite - below);
    } else if constexpr (is_floating<Coordinate>) {
      *this = between(static_cast<float>(coordinate));
    } else {
      pixel = detail::to_index(coordinate);
    }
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

// Serves as a float3 and as a double3, say.
template <int Count>
struct precise_pixel : named_doubles<Count> {
  template <class Vector>
    requires std::is_floating_point_v<channel_t<Vector>> && (channel_count<Vector> == Count)
  FURROW_HOST_DEVICE operator Vector() const {
    auto const given = detail::split_channels(*this);
    channels<channel_t<Vector>, Count> parts{};
    for (int c = 0; c < Count; ++c) parts.at[c] = static_cast<channel_t<Vector>>(given.at[c]);
    return detail::join_channels<Vector>(parts);
  }
};

template <int Count>
using float_pixel =
    std::conditional_t<Count == 2, float2, std::conditional_t<Count == 3, float3, float4>>;

// T with real channels.
template <class T, int Count = channel_count<T>>
using real_pixel_t =
    std::conditional_t<std::is_floating_point_v<channel_t<T>>, T,
                       std::conditional_t<Count == 1, real_t<T>,
                                          std::conditional_t<fits_float<T>, float_pixel<Count>,
                                                             precise_pixel<Count>>>>;

// Leaves equal values as they are, infinite ones too.
template <class Real, int Count>
FURROW_HOST_DEVICE void blend(channels<Real, Count>& value, channels<Real, Count> const& next,
                              Real fraction) {
  for (int c = 0; c < Count; ++c) {
    if (value.at[c] != next.at[c])
      value.at[c] = (1 - fraction) * value.at[c] + fraction * next.at[c];
  }
}

}  // namespace furrow::detail
