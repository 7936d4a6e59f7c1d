#include <algorithm>
#include <furrow/engine/tiling.hpp>
#include <furrow/runtime/grid.hpp>
#include <vector>

#include "support/testing.hpp"

namespace kernel_geometry_suite {

namespace detail = fw::detail;

TEST_CASE("a packet is whole words of the widest and of every odd operand") {
  CHECK(detail::packet_length(16, {1}) == 16);
  CHECK(detail::packet_length(16, {1, 4}) == 4);
  CHECK(detail::packet_length(16, {3}) == 16);
  CHECK(detail::packet_length(16, {3, 4}) == 16);
  CHECK(detail::packet_length(16, {12}) == 4);
  CHECK(detail::packet_length(16, {3, 12}) == 4);
  CHECK(detail::packet_length(16, {132}) == 1);
  CHECK(detail::packet_length(4, {0, 0, 1}) == 4);
  CHECK(detail::packet_length(16, {0}) == 1);
}

TEST_CASE("the head of a row ends at the first aligned element, where there is one") {
  for (int size = 1; size <= 64; ++size) {
    int const length = detail::packet_length(16, {size});
    int const width = detail::word_width(size * length);
    for (int address = 0; address < 64; ++address) {
      int first = 0;
      while (first < length && (address + first * size) % width != 0) ++first;
      int const head =
          detail::elements_to_align(static_cast<std::uintptr_t>(address), size, length);
      INFO("size ", size, ", address ", address);
      REQUIRE((first < length ? head == first : head >= 0 && head < length));
    }
  }
}

TEST_CASE("head, body and tail make up the row") {
  for (int to_align = 0; to_align < 16; ++to_align) {
    for (index_t cols = 0; cols <= 70; ++cols) {
      auto const [head, packets, tail] = detail::split_row(cols, to_align, 16);
      REQUIRE(head + 16 * packets + tail == cols);
      REQUIRE((head == to_align || head == cols));
      REQUIRE((tail >= 0 && tail < 16));
    }
  }
}

TEST_CASE("tiles cover the shape, and none is spare") {
  for (index_t const rows : {1, 2, 255, 257, 70001, 67107841}) {
    for (index_t const cols : {1, 3, 15, 16, 17, 640, 4097, 67107841}) {
      for (auto const [each, tiles] : {detail::plan_tiles({rows, cols}, 16, 1, 4),
                                       detail::plan_compact_tiles({rows, cols}, 16)}) {
        index_t const packets = std::max<index_t>(cols / 16, 1);
        INFO(rows, "x", cols);
        REQUIRE(each.lanes() * each.rows() == detail::block_size);
        REQUIRE((tiles.rows * each.rows() >= rows && (tiles.rows - 1) * each.rows() < rows));
        REQUIRE((tiles.cols * each.packets() >= packets &&
                 (tiles.cols - 1) * each.packets() < packets));
      }
    }
  }
}

TEST_CASE("grids within the limits start each tile once") {
  for (index_t rows = 1; rows <= 30; ++rows) {
    constexpr index_t cols = 9;
    std::vector<int> starts(as_size(rows * cols));
    auto const launch = [&](fw::index2 first, detail::grid_size grid) {
      REQUIRE((grid.x <= 4 && grid.y <= 3 && grid.z <= 3));
      for (index_t row = first.row; row < std::min(rows, first.row + index_t{grid.y} * grid.z);
           ++row) {
        for (index_t col = first.col; col < first.col + grid.x; ++col)
          ++starts.at(as_size(row * cols + col));
      }
    };
    detail::for_each_grid({rows, cols}, launch, {4, 3, 3});
    REQUIRE(std::ranges::count(starts, 1) == rows * cols);
  }
}

TEST_CASE("a flat order divides exactly, up to its largest size") {
  constexpr index_t most = detail::flat_order::max_size;
  for (index_t const cols : {1L, 2L, 3L, 7L, 50L, 641L, 65'537L, (1L << 30) + 1, most - 1, most}) {
    detail::flat_order const order{{most / cols, cols}};
    for (index_t const row : {0L, 1L, most / cols / 3, most / cols - 1}) {
      for (index_t const col : {0L, cols / 2, cols - 1}) {
        if (row >= most / cols) continue;
        CHECK(order[static_cast<unsigned>(row * cols + col)] == fw::index2{row, col});
      }
    }
  }
}

TEST_CASE("a long_divisor is exact beside every multiple, up to the last index") {
  constexpr index_t most = INT64_MAX;
  for (index_t const value :
       {index_t{1}, index_t{2}, index_t{3}, index_t{7}, index_t{1080}, index_t{1} << 32,
        (index_t{1} << 32) + 1, (index_t{1} << 62) + 1, most}) {
    fw::detail::long_divisor const by(value);
    for (index_t const near :
         {index_t{0}, value, most / 3 / value * value, most / value * value, most}) {
      for (index_t const i : {near, near == 0 ? 1 : near - 1}) {
        CHECK(by.quotient(i) == i / value);
        CHECK(by.remainder(i) == i % value);
      }
    }
  }
}

}  // namespace kernel_geometry_suite
