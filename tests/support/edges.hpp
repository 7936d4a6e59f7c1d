// Sizes around the edges of an engine's threads, warps and tiles.
#pragma once

#include <initializer_list>
#include <vector>

#include "support/types.hpp"

/// 0, 1, and each of `edges` with its two neighbours.
inline std::vector<index_t> sizes_around(std::initializer_list<index_t> edges) {
  std::vector<index_t> sizes{0, 1};
  for (index_t const edge : edges) sizes.insert(sizes.end(), {edge - 1, edge, edge + 1});
  return sizes;
}
