#pragma once

#include <cstdint>

namespace furrow {

/// What the steps of `iterate` do to the part of an image that lies outside the sampler's region.
enum class outside : std::uint8_t {
  held,     ///< It stays as it is, which makes it a fixed boundary.
  stepped,  ///< The steps cover the whole image, as they do ghost cells.
};

}  // namespace furrow
