// The calls that go row by row, on volumes: maps, copies, reductions and compactions.
#include <algorithm>
#include <functional>
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>

#include "support/cuda.hpp"
#include "support/functions.hpp"
#include "volume/functions.hpp"
#include "volume/solid.hpp"

namespace volume_rows_suite {
namespace {

constexpr fw::shape3 shapes[] = {{0, 3, 4},    {3, 0, 4},      {3, 4, 0},     {1, 1, 1},
                                 {5, 7, 3},    {19, 1, 300},   {1, 19, 300},  {20, 21, 67},
                                 {3, 5, 4099}, {70'000, 1, 1}, {23'000, 3, 2}};

/// Calls check(arena, shape, one spacing, another), with room for so many volumes of T.
template <class Ex, class T, class Check>
void for_each_case(index_t volumes, Check check) {
  for (fw::shape3 const shape : shapes) {
    arena<Ex> memory(volumes * room_for<T>(shape) + 1024);
    for (std::size_t i = 0; i < all_spacings.size(); ++i) {
      INFO(text_of(shape), ", spacing ", i);
      memory.clear();
      memory.publish();
      check(memory, shape, all_spacings[i], all_spacings[(i + as_size(shape.layers)) % 5]);
      REQUIRE_MIRRORED(memory);
    }
  }
}

template <class Ex, class T>
void check_maps() {
  Ex const ex;
  for_each_case<Ex, T>(5, [&](arena<Ex>& memory, fw::shape3 shape, spacing one, spacing other) {
    auto const a = place<T>(memory, shape, one);
    auto const b = place<T>(memory, shape, other);
    auto const c = place<T>(memory, shape, one);
    auto const d = place<T>(memory, shape, other);
    auto const e = place<T>(memory, shape, other);
    fw::tabulate(ex, c.view, of_position<T>{});
    c.expect(of_position<T>{});
    fw::transform(ex, fw::zip(a.view, b.view), b.view, blend{});
    b.expect([&](auto... at) { return blend{}(a(at...), b(at...)); });
    fw::copy(ex, a.view, d.view);
    d.expect(a);
    fw::fill(ex, e.view.sub(inside_of(shape)), voxel_of<T>(9));
    e.sub(inside_of(shape)).expect([](auto...) { return voxel_of<T>(9); });
  });
}

template <class T, class Space>
void expect_list(placed<T, Space> const& out, std::vector<T> const& items) {
  for (index_t i = 0; i < std::ssize(items); ++i) out.set(i, items[as_size(i)]);
}

template <class Ex, class T>
void check_compaction() {
  Ex const ex;
  keeps const half{128};
  for_each_case<Ex, T>(2, [&](arena<Ex>& memory, fw::shape3 shape, spacing how, spacing other) {
    auto const in = place<T>(memory, shape, how);
    auto kept = in.get().items;
    std::erase_if(kept, std::not_fn(half));
    auto out = memory.template items<T>(std::ssize(kept));
    if (how == other) {  // in place
      out = {{in.view.data(), {1, kept.size()}}, in.mirror, 0};
    }
    CHECK(fw::count(ex, in.view, half) == std::ssize(kept));
    CHECK(fw::compact(ex, in.view, out.line(), half).size() == std::ssize(kept));
    expect_list(out, kept);
  });
}

template <class Space>
struct count_visit {
  fw::view3d<u32, Space> visits;
  __host__ __device__ void operator()(index_t layer, index_t row, index_t col) const {
    ++visits(layer, row, col);
  }
};

struct on_diagonal {
  __host__ __device__ bool operator()(index_t layer, index_t row, index_t col) const {
    return (layer + 2 * row + col) % 7 == 0;
  }
  __host__ __device__ bool operator()(fw::index3 at) const {
    return (*this)(at.layer, at.row, at.col);
  }
};

struct from_bytes {
  __host__ __device__ int operator()(u8 layer, u8 row, u8 col) const { return layer + row + col; }
};

}  // namespace

TEST_ON_BOTH("tabulate, transform, copy and fill keep to a volume's elements") {
  check_maps<Ex, u8>();
  check_maps<Ex, u32>();
  check_maps<Ex, blob<3>>();
}

TEST_ON_BOTH("for_each visits each position once, and reductions take each element once") {
  Ex const ex;
  for_each_case<Ex, u32>(2, [&](arena<Ex>& memory, fw::shape3 shape, spacing one, spacing other) {
    auto const in = place<u32>(memory, shape, one);
    auto const out = place<u32>(memory, shape, other);
    auto const sum = memory.template items<u32>(1);
    fw::for_each(ex, shape, count_visit<typename Ex::space>{in.view});
    in.expect([&](auto... at) { return in(at...) + 1; });

    u32 total = 5;
    for (u32 const item : in.get().items) total += item;
    CHECK(fw::reduce(ex, in.view, u32{5}, add{}) == total);

    auto const places = fw::lazy::tabulate<u32>(shape, of_position<u32>{});
    fw::copy(ex, fw::lazy::transform<u32>(fw::zip(in.view, places), blend{}), out.view);
    out.expect([&](auto... at) { return blend{}(in(at...), of_position<u32>{}(at...)); });
    fw::transform(ex, out.view, fw::reduced(sum.line(), u32{0}, add{}), digest_of{});
    sum[0] = 0;
    for (u32 const item : out.get().items) sum[0] += digest(item);
  });
}

TEST_ON_BOTH("a compaction reads a volume layer by layer, in place too") {
  check_compaction<Ex, u8>();
  check_compaction<Ex, u32>();
  check_compaction<Ex, blob<68, 4>>();
}

TEST_ON_BOTH("partition and compact_by take volumes, lazy ones too") {
  Ex const ex;
  keeps const third{85};
  for_each_case<Ex, u16>(4, [&](arena<Ex>& memory, fw::shape3 shape, spacing one, spacing other) {
    auto const in = place<u16>(memory, shape, one);
    auto const keys = place<u16>(memory, shape, other);
    auto items = in.get().items;
    auto const parted = memory.template items<u16>(std::ssize(items));
    fw::partition(ex, in.view, parted.line(), third);
    std::stable_partition(items.begin(), items.end(), third);
    expect_list(parted, items);

    items.clear();
    for_each_voxel(shape, [&](auto... at) {
      if (third(keys(at...))) items.push_back(blend{}(in(at...), keys(at...)));
    });
    auto const chosen = memory.template items<u16>(std::ssize(items));
    fw::compact_by(ex, fw::lazy::transform<u16>(fw::zip(in.view, keys.view), blend{}), keys.view,
                   chosen.line(), third);
    expect_list(chosen, items);
  });
}

TEST_ON_BOTH("where gives index3, or numbers that count through the layers") {
  Ex const ex;
  keeps const few{40};
  for_each_case<Ex, u8>(
      1, [&](arena<Ex>& memory, fw::shape3 shape, spacing how, spacing /*other*/) {
        auto const in = place<u8>(memory, shape, how);
        std::vector<fw::index3> places;
        std::vector<int> numbers;
        std::vector<fw::index3> diagonal;
        int number = 0;
        for_each_voxel(shape, [&](auto... at) {
          if (few(in(at...))) {
            places.emplace_back(at...);
            numbers.push_back(number);
          }
          if (on_diagonal{}(at...)) diagonal.emplace_back(at...);
          ++number;
        });
        CHECK(to_vector(ex, fw::where<fw::index3>(ex, in.view, few)) == places);
        CHECK(to_vector(ex, fw::where<int>(ex, in.view, few)) == numbers);
        CHECK(to_vector(ex, fw::where<fw::index3>(ex, shape, on_diagonal{})) == diagonal);
        CHECK(to_vector(ex, fw::compact(ex, fw::lazy::indices(shape), on_diagonal{})) == diagonal);
      });
}

TEST_ON_BOTH("a volume goes to the executor and back, whatever the spacing on either side") {
  Ex const ex;
  for (fw::shape3 const shape : {fw::shape3{4, 5, 7}, {3, 1, 9}, {1, 6, 2}, {0, 2, 2}}) {
    arena<fw::cpu> here(2 * room_for<u32>(shape));
    arena<Ex> there(room_for<u32>(shape), 2);
    for (std::size_t i = 0; i < 25; ++i) {
      INFO(text_of(shape), ", spacings ", i);
      here.scramble(i);
      there.scramble(100 + i);
      here.publish();
      there.publish();
      auto const origin = place<u32>(here, shape, all_spacings[i / 5]);
      auto const away = place<u32>(there, shape, all_spacings[i % 5]);
      auto const back = place<u32>(here, shape, all_spacings[i / 5]);
      fw::copy(ex, origin.view, away.view);
      away.expect(origin);
      fw::copy(ex, away.view, back.view);
      back.expect(origin);
      REQUIRE_MIRRORED(there);
      REQUIRE_MIRRORED(here);
      CHECK(to_vector(ex, fw::upload(ex, origin.view)) == origin.get().items);
    }
  }
}

TEST_ON_BOTH("each index of a volume must fit its own parameter") {
  Ex const ex;
  auto voxels = fw::make_array<int>(ex, {257, 257, 2});
  fw::tabulate(ex, voxels.sub({0, 0, 0, 256, 256, 2}), from_bytes{});
  CHECK(to_vector(ex, voxels.sub({255, 255, 0, 2, 1, 2})) == std::vector{510, 511, 0, 0});
  CHECK_REFUSED("go up to 256", fw::tabulate(ex, voxels.sub({0, 0, 0, 257, 1, 2}), from_bytes{}));
  CHECK_REFUSED("go up to 256", fw::tabulate(ex, voxels.sub({0, 0, 0, 1, 257, 2}), from_bytes{}));
  CHECK_REFUSED("go up to 299", fw::lazy::tabulate<int>({1, 1, 300}, from_bytes{}));
  CHECK_REFUSED("cannot be negative", fw::for_each(ex, {1, -1, 1}, on_diagonal{}));
}

}  // namespace volume_rows_suite
