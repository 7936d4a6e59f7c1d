#include <bitset>
#include <furrow/expr/overlap.hpp>
#include <utility>
#include <vector>

#include "support/testing.hpp"

namespace view_overlap_suite {
namespace {

struct block {
  fw::detail::byte_block shape;
  std::bitset<64> bytes;
};

index_t misjudged_pairs(std::vector<block> const& blocks) {
  index_t wrong = 0;
  for (block const& a : blocks) {
    for (block const& b : blocks)
      wrong += overlap(a.shape, b.shape) != (a.bytes & b.bytes).any() ? 1 : 0;
  }
  return wrong;
}

}  // namespace

TEST_CASE("overlap is exact for every small pair of pitched blocks") {
  std::vector<block> blocks;
  for (index_t start = 0; start < 14; ++start) {
    for (index_t rows = 0; rows <= 4; ++rows) {
      for (index_t width = 0; width <= 4; ++width) {
        for (index_t pitch = width; pitch <= 7; ++pitch) {
          block made{{start, rows, width, pitch, 1}, {}};
          for (index_t i = 0; i < rows * width; ++i) {
            made.bytes.set(as_size(start + i / width * pitch + i % width));
          }
          blocks.push_back(made);
        }
      }
    }
  }
  CHECK(misjudged_pairs(blocks) == 0);
}

TEST_CASE("overlap is exact for every small pair of layered blocks") {
  std::vector<block> blocks;
  for (index_t code = 0; code < 12 * 3 * 2 * 2 * 3 * 4; ++code) {
    index_t rest = code;
    auto const digit = [&](index_t base) { return std::exchange(rest, rest / base) % base; };
    block made{{digit(12), 1 + digit(2), 1 + digit(2), 0, 1, 1 + digit(3)}, {}};
    auto& [start, rows, width, pitch, element_bytes, layers, layer_pitch] = made.shape;
    pitch = width + digit(3);
    layer_pitch = (rows - 1) * pitch + width + digit(4);
    for (index_t i = 0; i < layers * rows * width; ++i) {
      made.bytes.set(
          as_size(start + i / width / rows * layer_pitch + i / width % rows * pitch + i % width));
    }
    blocks.push_back(made);
  }
  CHECK(misjudged_pairs(blocks) == 0);
}

}  // namespace view_overlap_suite
