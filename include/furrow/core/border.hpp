#pragma once

#include <cstdint>

namespace furrow {
namespace detail {

// Leads an aggregate whose members may be given only by name.
struct by_name_only {
  by_name_only() = default;

  template <class First>
  constexpr by_name_only(First const& /*first*/) {
    static_assert(sizeof(First) == 0,
                  "furrow: give each axis by its name, as in fw::sigmas{.row = 1, .col = 2} or "
                  "fw::borders{.rows = fw::border::wrap}");
  }
};

}  // namespace detail

/// How an image `a b c d` continues past its edges.
enum class border : std::uint8_t {
  constant,   ///< k k | a b c d | k k
  clamp,      ///< a a | a b c d | d d
  wrap,       ///< c d | a b c d | a b
  symmetric,  ///< b a | a b c d | d c
  mirror,     ///< c b | a b c d | c b
};

/// A border for each axis, given by name: `layers` before and behind a volume, `rows` above
/// and below an image, and `cols` to its left and right. A corner is the constant if any is.
struct borders {
  detail::by_name_only by_name_only_{};
  border layers = border::clamp;
  border rows = border::clamp;
  border cols = border::clamp;
};

/// What the steps of `iterate` do to the part of an image that lies outside the sampler's region.
enum class outside : std::uint8_t {
  held,     ///< It stays as it is, which makes it a fixed boundary.
  stepped,  ///< The steps cover the whole image, as they do ghost cells.
};

}  // namespace furrow
