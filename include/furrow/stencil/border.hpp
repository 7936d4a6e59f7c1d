#pragma once

#include <cstdint>

namespace furrow {
namespace detail {

// Leads an aggregate whose members may be given only by name. Its own is the compiler's message.
struct name_the_axes_as_in_dot_rows_and_dot_cols {};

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
  detail::name_the_axes_as_in_dot_rows_and_dot_cols by_name_only_{};
  border layers = border::clamp;
  border rows = border::clamp;
  border cols = border::clamp;
};

}  // namespace furrow
