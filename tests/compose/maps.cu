// A lazy map is an input wherever the array that it stands for is one.
#include <algorithm>
#include <functional>
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <numeric>

#include "compose/picture.hpp"
#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace compose_maps_suite {
namespace {

using large = blob<80>;

struct enlarge {
  __host__ __device__ large operator()(u16 x) const {
    large made{};
    made.bytes[0] = static_cast<u8>(x);
    made.bytes[79] = static_cast<u8>(x >> 8U);
    return made;
  }
};

struct takes_bytes {
  __host__ __device__ int operator()(u8 i) const { return i; }
};

struct on_diagonal {
  __host__ __device__ bool operator()(u16 x, fw::index2 at) const {
    return (x + at.row + 2 * at.col) % 3 == 0;
  }
};

template <class Sampler>
struct between_pixels {
  Sampler src;
  __host__ __device__ float operator()(index_t row, index_t col) const {
    return src.linear(row - 1, static_cast<float>(col) + 0.5F);
  }
};

// Up to several tiles of a compaction, in one row and in many.
template <class Check>
void for_each_layout(Check check) {
  for (fw::shape2 const shape : {fw::shape2{0, 9}, fw::shape2{1, 1}, fw::shape2{37, 5},
                                 fw::shape2{1, 70'001}, fw::shape2{41, 2050}}) {
    INFO(shape.rows, "x", shape.cols);
    check(shape);
  }
}

}  // namespace

TEST_ON_BOTH("maps of maps, tables and indices are copied, transformed, summed and downloaded") {
  for (fw::shape2 const shape : {fw::shape2{0, 3}, fw::shape2{7, 9}, fw::shape2{601, 1003}}) {
    arena<Ex> memory(8 << 20);
    auto const a = memory.template rows<u8>(shape, 1, 3);
    auto const b = memory.template rows<u16>(shape, 0, 2);
    auto const out = memory.template rows<u32>(shape, 4);
    memory.publish();

    auto const table = fw::lazy::tabulate<u16>(shape, stirred<u16>{});
    auto const inner = fw::lazy::transform<u8>(fw::zip(a.view, table), stirred<u8>{});
    auto const outer = fw::lazy::transform<u32>(fw::zip(b.view, inner, a.view), stirred<u32>{});
    auto const expected = picture_of<u32>(shape, [&](index_t r, index_t c) {
      return stirred<u32>{}(b(r, c), stirred<u8>{}(a(r, c), stirred<u16>{}(r, c)), a(r, c));
    });
    REQUIRE(outer.shape() == shape);
    REQUIRE(to_vector(Ex{}, outer) == expected.pixels);
    REQUIRE(fw::reduce(Ex{}, outer, u64{0}, add{}) ==
            std::accumulate(expected.pixels.begin(), expected.pixels.end(), u64{0}));
    fw::copy(Ex{}, outer, out.view);
    fw::transform(Ex{}, outer, b.view, stirred<u16>{});

    predict(out, expected.pixels);
    for (index_t i = 0; i < out.view.size(); ++i) b[i] = stirred<u16>{}(out[i]);
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("lazy items are compacted, split and partitioned") {
  for_each_layout([](fw::shape2 shape) {
    studio<Ex> s;
    auto const in = s.template image<u32>(shape);
    auto const yes = s.memory.template items<u8>(in.view.size(), 1);
    auto const no = s.memory.template items<u8>(in.view.size());
    auto const all = s.memory.template items<u8>(in.view.size(), 2);
    s.memory.publish();

    auto const items = fw::lazy::transform<u8>(in.view, stirred<u8>{});
    auto values =
        picture_of<u8>(shape, [&](index_t r, index_t c) { return stirred<u8>{}(in(r, c)); });
    low_bits_set const pred{1};
    REQUIRE(to_vector(Ex{}, fw::where<int>(Ex{}, items, pred)) == places_of<int>(values, pred));
    fw::split(Ex{}, items, yes.line(), no.line(), pred);
    fw::partition(Ex{}, items, all.line(), pred);

    predict(yes, kept_of(values.pixels, pred));
    predict(no, kept_of(values.pixels, std::not_fn(pred)));
    std::ranges::stable_partition(values.pixels, pred);
    predict(all, values.pixels);
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH("a zip with indices gives items and their positions in one pass") {
  for_each_layout([](fw::shape2 shape) {
    studio<Ex> s;
    auto const in = s.template image<u16>(shape);
    s.memory.publish();

    auto const both = fw::zip(in.view, fw::lazy::indices(shape));
    std::vector<u16> items;
    std::vector<fw::index2> places;
    for (index_t i = 0; i < in.view.size(); ++i) {
      fw::index2 const at{i / shape.cols, i % shape.cols};
      if (!on_diagonal{}(in[i], at)) continue;
      items.push_back(in[i]);
      places.push_back(at);
    }
    auto const [kept, positions] = fw::compact(Ex{}, both, on_diagonal{});
    REQUIRE(to_vector(Ex{}, kept) == items);
    REQUIRE(to_vector(Ex{}, positions) == places);
    REQUIRE(to_vector(Ex{}, fw::where<fw::index2>(Ex{}, both, on_diagonal{})) == places);
  });
}

TEST_ON_BOTH("keys may be lazy, and so may large items") {
  studio<Ex> s;
  index_t const size = 9001;
  auto const in = s.memory.template items<u16>(size, 2);
  auto const out = s.memory.template items<large>(size);
  auto const picked = s.memory.template items<index_t>(size);
  s.memory.publish();

  auto const keys = fw::lazy::transform<u8>(in.line(), stirred<u8>{});
  low_bits_set const pred{3};
  fw::compact_by(Ex{}, fw::lazy::transform<large>(in.line(), enlarge{}), keys, out.line(), pred);
  fw::compact_by(Ex{}, fw::lazy::indices(size), keys, picked.line(), pred);
  for (index_t i = 0, kept = 0; i < size; ++i) {
    if (!pred(stirred<u8>{}(in[i]))) continue;
    out[kept] = enlarge{}(in[i]);
    picked[kept++] = i;
  }
  REQUIRE_MIRRORED(s.memory);
}

TEST_ON_BOTH("a lazy view may be counted, before or after its map, and compacted in place") {
  studio<Ex> s;
  auto const in = s.memory.template items<u16>(50'000, 2);
  auto const total = s.memory.template items<index_t>(1);
  total[0] = 33'333;
  s.memory.publish();

  auto const indices = fw::counted(fw::lazy::indices(50'000), total.line());
  CHECK(fw::reduce(Ex{}, indices, index_t{0}, add{}) == total[0] * (total[0] - 1) / 2);
  CHECK(to_vector(Ex{}, fw::compact(Ex{}, indices, low_bits_set{0x3FFF})) ==
        std::vector<index_t>{0x3FFF, 0x7FFF});

  auto const mapped =
      fw::lazy::transform<u16>(fw::counted(in.line(), total.line()), stirred<u16>{});
  fw::compact(Ex{}, mapped, in.line(), low_bits_set{1});
  auto const values =
      picture_of<u16>({1, total[0]}, [&](index_t, index_t i) { return stirred<u16>{}(in[i]); });
  predict(in, kept_of(values.pixels, low_bits_set{1}));
  REQUIRE_MIRRORED(s.memory);
}

TEST_ON_BOTH("a sampler of a lazy map gives single pixels") {
  studio<Ex> s;
  auto const in = s.template image<u8>({3, 4});
  auto const out = s.template image<float>({3, 4});
  s.memory.publish();
  auto const src =
      fw::sampler(fw::lazy::transform<u16>(in.view, stirred<u16>{}),
                  fw::borders{.rows = fw::border::constant, .cols = fw::border::wrap}, 8);
  fw::tabulate(Ex{}, out.view, between_pixels<decltype(src)>{src});
  for (index_t i = 0; i < 12; ++i) {
    auto const pixel = [&](index_t col) { return stirred<float>{}(in(i / 4 - 1, col % 4)); };
    out[i] = i < 4 ? 8 : (pixel(i) + pixel(i + 1)) / 2;
  }
  REQUIRE_MIRRORED(s.memory);
}

TEST_ON_BOTH("bad sizes, narrow indices and outputs that overlap a leaf are refused") {
  studio<Ex> s;
  auto const in = s.memory.template items<u16>(301);
  auto const out = s.memory.template items<int>(300);
  s.memory.publish();
  CHECK_REFUSED("negative", fw::lazy::indices(-1));
  CHECK_REFUSED("negative", fw::lazy::tabulate<u8>({2, -1}, stirred<u8>{}));
  CHECK_REFUSED("holds only up to 255", fw::lazy::tabulate<int>(300, takes_bytes{}));
  CHECK_REFUSED("holds only up to 255",
                fw::transform(Ex{}, fw::lazy::indices(300), out.line(), takes_bytes{}));
  CHECK_REFUSED("300 elements", fw::zip(in.line(), fw::lazy::indices(300)));
  auto const mapped = fw::lazy::transform<u16>(in.line().sub(0, 300), stirred<u16>{});
  CHECK_REFUSED("overlaps", fw::copy(Ex{}, mapped, in.line().sub(1, 300)));
  REQUIRE_MIRRORED(s.memory);
}

}  // namespace compose_maps_suite
