#pragma once

#include <cstdint>

namespace furrow {

/// How an image `a b c d` continues past its edges.
enum class border : std::uint8_t {
  constant,   ///< k k | a b c d | k k
  clamp,      ///< a a | a b c d | d d
  wrap,       ///< c d | a b c d | a b
  symmetric,  ///< b a | a b c d | d c
  mirror,     ///< c b | a b c d | c b
};

/// A border for each axis, to be given by name: `layers` before and behind a volume, `rows` above
/// and below an image, and `cols` to its left and right. A corner is the constant if any is.
struct borders {
  border layers = border::clamp;
  border rows = border::clamp;
  border cols = border::clamp;
};

}  // namespace furrow
