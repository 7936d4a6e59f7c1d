#pragma once

#include <cstdint>

namespace furrow {

/// Which pixels are neighbours.
enum class connectivity : std::uint8_t {
  four = 4,   ///< those that share a side
  eight = 8,  ///< those that share a side or a corner
};

}  // namespace furrow
