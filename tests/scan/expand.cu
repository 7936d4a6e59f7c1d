#include <algorithm>
#include <furrow/scan.cuh>
#include <limits>

#include "support/arena.hpp"
#include "support/cuda.hpp"
#include "support/edges.hpp"

namespace scan_expand_suite {
namespace {

struct origin {
  struct pair {
    int i;
    u16 k;
  };

  FURROW_HOST_DEVICE pair operator()(index_t i, index_t k) const {
    return {static_cast<int>(i), static_cast<u16>(k % 65'521)};
  }
};

// Expands count(i) into an output that has `spare` elements more than it needs, or fewer.
template <class Count, class Ex, class Draw>
void check_expansion(fw::shape2 shape, Draw count, index_t spare = 2) {
  std::vector<Count> counts;
  index_t total = 0;
  for (index_t i = 0; i < shape.rows * shape.cols; ++i) {
    counts.push_back(static_cast<Count>(count(i)));
    total += std::max<index_t>(counts.back(), 0);
  }
  index_t const room = std::max<index_t>(total + spare, 0);
  arena<Ex> memory(shape.rows * (shape.cols + 1) * bytes_of<Count> + 6 * room + 4096);
  auto const in = memory.template rows<Count>(shape, 0, bytes_of<Count>);
  auto const owners = memory.template items<int>(room, 4);
  auto const places = memory.template items<u16>(room);
  auto const found = memory.template items<index_t>(1);
  for (index_t i = 0; i < in.view.size(); ++i) in[i] = counts[as_size(i)];
  memory.publish();

  fw::expand_async(Ex{}, in.view, fw::zip(owners.line(), places.line()), found.line(), origin{});
  found[0] = total;
  index_t next = 0;
  for (index_t i = 0; i < in.view.size(); ++i) {
    for (index_t k = 0; k < in[i] && next < room; ++k, ++next) {
      owners[next] = origin{}(i, k).i;
      places[next] = origin{}(i, k).k;
    }
  }
  INFO(shape.rows, "x", shape.cols, " counts give ", total, " items, with room for ", room);
  REQUIRE_MIRRORED(memory);
}

index_t scrambled(index_t i) {
  return static_cast<index_t>(static_cast<u64>(i + 1) * 0x9E3779B97F4A7C15U >> 40U);
}

// `each` is the number of counts that a thread takes on the GPU.
template <class Count, class Ex>
void check_counts(index_t each) {
  index_t const tile = 256 * each;
  auto const few = [](index_t i) { return scrambled(i) % 7 - 2; };
  for (index_t const size : sizes_around({each, 32 * each, tile, 33 * tile}))
    check_expansion<Count, Ex>({1, size}, few);
  for (fw::shape2 const shape : {fw::shape2{0, 4}, {4, 0}, {3001, 3}, {5, 3001}})
    check_expansion<Count, Ex>(shape, few);
  for (index_t const spare : {0, -1, -5000, -100'000})
    check_expansion<Count, Ex>({1, 3 * tile}, few, spare);

  check_expansion<Count, Ex>({1, 3 * tile}, [](index_t) { return 0; });
  check_expansion<Count, Ex>({1, 70 * tile},
                             [](index_t i) { return scrambled(i) % 9000 == 0 ? 3 : 0; });
  check_expansion<Count, Ex>({1, 2 * tile + 9}, [](index_t i) { return scrambled(i) % 100; });
  for (index_t const heavy : {index_t{0}, tile - 1, tile, 5 * tile - 1}) {
    check_expansion<Count, Ex>(
        {1, 5 * tile}, [&](index_t i) { return i == heavy ? 150'001 : few(i); },
        heavy == tile ? -70'000 : 1);
  }
  check_expansion<Count, Ex>({1, 40 * tile},
                             [&](index_t i) { return i % (3 * tile) == 7 ? 100'003 : 0; });
}

struct sum_of_both {
  FURROW_HOST_DEVICE int operator()(u8 i, int k) const { return 100 * i + k; }
};

}  // namespace

TEST_ON_BOTH("expand agrees with a plain loop, on counts that are small, negative, rare or huge") {
  check_counts<int, Ex>(36);
  check_counts<index_t, Ex>(18);
}

TEST_ON_BOTH("expand returns the filled part, and says how much a short output lacks") {
  Ex const ex;
  auto const counts = fw::upload(ex, std::vector<u64>{2, 0, 3});
  auto out = fw::make_array<int>(ex, 6, -1);
  CHECK(to_vector(ex, fw::expand(ex, counts, out, sum_of_both{})) ==
        std::vector{0, 1, 200, 201, 202});

  auto const needed = [&](auto const& of) {
    try {
      fw::expand(ex, of, out.sub(0, 4), sum_of_both{});
    } catch (fw::output_too_small const& failure) {
      return failure.needed();
    }
    return index_t{0};
  };
  CHECK(needed(counts) == 5);
  // No counts, however large, make the total wrap.
  CHECK(needed(fw::make_array<u64>(ex, 200, std::numeric_limits<u64>::max())) ==
        (index_t{1} << 62) - 1);
  CHECK(to_vector(ex, out) == std::vector{0, 1, 2, 3, 202, -1});
}

TEST_ON_BOTH("expand refuses an overlap, and more counts than its function can number") {
  Ex const ex;
  auto counts = fw::make_array<u64>(ex, 257, u64{1});
  auto out = fw::make_array<int>(ex, 257, -1);
  CHECK_REFUSED("the indices go up to 256", fw::expand(ex, counts, out, sum_of_both{}));
  fw::view1d<int, typename Ex::space> const same{reinterpret_cast<int*>(counts.data()), 4};
  CHECK_REFUSED("'out' overlaps 'counts'", fw::expand(ex, counts.sub(0, 4), same, sum_of_both{}));
  CHECK(to_vector(ex, out) == std::vector<int>(257, -1));
}

}  // namespace scan_expand_suite
