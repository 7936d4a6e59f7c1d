// The head, body and tail of rows, at every alignment and for elements of every kind of size.
#include <furrow/launch.cuh>

#include "support/arena.hpp"
#include "support/thinned.hpp"

namespace map_rows_suite {
namespace {

// Each byte of the result depends on its place and on a byte of the argument.
template <class To>
struct scramble {
  template <class From>
  __host__ __device__ To operator()(From const& from) const {
    To to{};
    for (std::size_t i = 0; i < sizeof(To); ++i) {
      to.bytes[i] = static_cast<u8>(from.bytes[i % sizeof(From)] * 3U + i);
    }
    return to;
  }
};

template <class T>
struct stamp {
  __host__ __device__ T operator()(index_t row, index_t col) const {
    return scramble<T>{}(blob<2>{{static_cast<u8>(col + row * 101), static_cast<u8>(col >> 8)}});
  }
};

struct layout {
  fw::shape2 shape;
  index_t from_offset;  // each in units of the element's alignment
  index_t to_offset;
  index_t from_padding;
  index_t to_padding;
};

// Runs transform, tabulate, fill and copy for each layout.
template <class From, class To, class Ex>
void check_layouts(Ex ex, std::vector<layout> const& layouts) {
  constexpr index_t from_unit = alignof(From);
  constexpr index_t to_unit = alignof(To);
  index_t bytes = 0;
  for (layout const& l : layouts) {
    bytes += 2 * (l.shape.rows * (l.shape.cols * bytes_of<From> + l.from_padding * from_unit) +
                  l.from_offset * from_unit + 160) +
             3 * (l.shape.rows * (l.shape.cols * bytes_of<To> + l.to_padding * to_unit) +
                  l.to_offset * to_unit + 160);
  }
  arena<Ex> memory(bytes);
  memory.publish();
  To const value = stamp<To>{}(7, 9);
  for (layout const& l : layouts) {
    auto const output = [&] {
      return memory.template rows<To>(l.shape, l.to_offset * to_unit, l.to_padding * to_unit);
    };
    auto const in =
        memory.template rows<From>(l.shape, l.from_offset * from_unit, l.from_padding * from_unit);
    auto const copied = memory.template rows<From>(l.shape, l.to_offset % 16 * from_unit % 128,
                                                   l.from_padding / 2 * from_unit);
    auto const mapped = output();
    auto const stamped = output();
    auto const filled = output();
    fw::transform(ex, in.view, mapped.view, scramble<To>{});
    fw::tabulate(ex, stamped.view, stamp<To>{});
    fw::fill(ex, filled.view, value);
    fw::copy(ex, in.view, copied.view);
    for (index_t row = 0; row < l.shape.rows; ++row) {
      for (index_t col = 0; col < l.shape.cols; ++col) {
        mapped(row, col) = scramble<To>{}(in(row, col));
        stamped(row, col) = stamp<To>{}(row, col);
        filled(row, col) = value;
        copied(row, col) = in(row, col);
      }
    }
  }
  INFO(sizeof(From), "-byte to ", sizeof(To), "-byte elements");
  REQUIRE_MIRRORED(memory);
}

// Widths around packets, warps and blocks, in dense and padded rows.
std::vector<layout> edge_layouts(index_t max_cols) {
  std::vector<layout> layouts;
  index_t turn = 0;
  for (index_t const cols : {0, 1, 3, 15, 16, 17, 47, 127, 129, 511, 530, 1025, 4096, 4113, 8209}) {
    if (cols > max_cols) break;
    layouts.push_back({{3, cols}, 0, 0, 0, 0});
    layouts.push_back({{5, cols}, turn % 16, (turn * 7 + 3) % 16, turn % 3, 1 + turn % 5});
    ++turn;
  }
  layouts.push_back({{300, 2}, 1, 2, 1, 3});
  layouts.push_back({{0, 5}, 0, 0, 1, 1});
  return layouts;
}

// Every width and pitch up to 70, at each of the output's offsets [first, last).
template <class Ex>
void check_every_width(Ex ex, index_t first, index_t last) {
  for (index_t offset = first; offset < last; ++offset) {
    std::vector<layout> layouts;
    for (index_t pitch = 1; pitch <= 70; ++pitch) {
      for (index_t width = 0; width <= pitch; ++width) {
        // The input's offset and pitch pass through every difference from the output's.
        layouts.push_back({{3, width},
                           (offset + width + pitch) % 16,
                           offset,
                           (pitch - width + offset) % 17,
                           pitch - width});
      }
    }
    INFO("offset ", offset);
    check_layouts<blob<1>, blob<1>>(ex, thinned(layouts));
  }
}

}  // namespace

TEST_ON_BOTH("bytes: every width and pitch up to 70, at every misalignment [no shared memory]") {
  check_every_width(Ex{}, 0, 16);
}

TEST_ON_BOTH("bytes: the same at further offsets, up to 70 [large]") {
  check_every_width(Ex{}, 16, 71);
}

TEST_ON_BOTH("elements of one size, around every edge") {
  Ex const ex;
  auto const layouts = edge_layouts(9000);
  check_layouts<blob<1>, blob<1>>(ex, layouts);
  check_layouts<blob<2, 2>, blob<2, 2>>(ex, layouts);
  check_layouts<blob<3>, blob<3>>(ex, layouts);
  check_layouts<blob<4, 4>, blob<4, 4>>(ex, layouts);
  check_layouts<blob<8, 8>, blob<8, 8>>(ex, layouts);
  check_layouts<blob<12, 4>, blob<12, 4>>(ex, layouts);
}

TEST_ON_BOTH("elements of different sizes, less aligned than their size, or large") {
  Ex const ex;
  auto const layouts = edge_layouts(1100);
  check_layouts<blob<1>, blob<4, 4>>(ex, layouts);
  check_layouts<blob<8, 8>, blob<1>>(ex, layouts);
  check_layouts<blob<3>, blob<12, 4>>(ex, layouts);
  check_layouts<blob<4>, blob<8, 4>>(ex, layouts);
  check_layouts<blob<5>, blob<6, 2>>(ex, layouts);
  check_layouts<blob<33>, blob<32, 16>>(ex, layouts);
  check_layouts<blob<132, 4>, blob<2>>(ex, layouts);
  check_layouts<blob<1>, blob<144, 16>>(ex, layouts);
}

TEST_ON_BOTH("enough data that a thread takes several packets [large]") {
  Ex const ex;
  std::vector<layout> const layouts{
      {{1, 17'000'003}, 3, 5, 0, 0}, {{1500, 11'111}, 0, 0, 9, 25}, {{300'000, 61}, 1, 0, 3, 3}};
  check_layouts<blob<1>, blob<1>>(ex, layouts);
  check_layouts<blob<1>, blob<3>>(ex, layouts);
  check_layouts<blob<1>, blob<4, 4>>(ex, layouts);
}

}  // namespace map_rows_suite
