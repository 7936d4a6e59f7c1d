#include <bit>
#include <furrow/engine/compact/layout.hpp>

#include "support/testing.hpp"

namespace compact_layout_suite {

namespace detail = fw::detail;

TEST_CASE("advancing a packet equals dividing its number") {
  index_t wrong = 0;
  for (index_t per_row = 1; per_row <= 1100; ++per_row) {
    detail::packet_layout const layout(per_row, 1, 0);
    for (index_t const first : {index_t{0}, per_row / 2, per_row - 1, (index_t{1} << 40) + 5}) {
      for (int offset = 0; offset < detail::packet_layout::max_advance; ++offset) {
        fw::index2 const expected{(first + offset) / per_row, (first + offset) % per_row};
        wrong += layout.advance(layout.locate(first), offset) != expected ? 1 : 0;
      }
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("a row's packets hold each of its items once") {
  for (int to_align = 0; to_align < 16; ++to_align) {
    int const padding = detail::padding_for(to_align, 16);
    REQUIRE((to_align + padding) % 16 == 0);
    for (index_t cols = 0; cols <= 70; ++cols) {
      for (index_t packet = 0; packet < 7; ++packet) {
        unsigned expected = 0;
        for (unsigned item = 0; item < 16; ++item) {
          index_t const col = packet * 16 - padding + item;
          if (col >= 0 && col < cols) expected |= 1U << item;
        }
        REQUIRE(detail::valid_items(packet * 16 - padding, cols, 16) == expected);
        REQUIRE((expected == 0 || packet < detail::packet_layout(cols, 16, padding).per_row()));
      }
    }
  }
}

TEST_CASE("a byte packing moves the kept bytes down, in order, and zeroes the rest") {
  constexpr u64 bytes = 0x00000000'44332211;  // the two words that __byte_perm chooses from
  for (unsigned mask = 0; mask < 16; ++mask) {
    u32 const packing = detail::byte_packing(mask);
    u64 packed = 0;
    u64 expected = 0;
    for (unsigned i = 4; i-- > 0;) {
      packed = packed << 8U | (bytes >> 8 * (packing >> 4 * i & 15U) & 255U);
      if ((mask >> i & 1U) != 0) expected = expected << 8U | (bytes >> 8 * i & 255U);
    }
    CHECK(packed == expected);
    CHECK((packing >> 16U) == 8 * std::popcount(mask));
  }
}

}  // namespace compact_layout_suite
