// Keys, zips, indices, owning and asynchronous forms, and short outputs.
#include <algorithm>
#include <functional>
#include <furrow/compact.cuh>
#include <numeric>

#include "compact/checks.cuh"
#include "support/cuda.hpp"

namespace compact_forms_suite {
namespace {

struct second_is_odd {
  __host__ __device__ bool operator()(u8 /*a*/, u32 b, blob<3> /*c*/) const { return b % 2 == 1; }
};

struct on_diagonal {
  __host__ __device__ bool operator()(index_t row, index_t col) const {
    return (row + col) % 7 == 0;
  }
};

template <class Call>
index_t needed_by(Call call) {
  try {
    call();
  } catch (fw::output_too_small const& error) {
    return error.needed();
  }
  return -1;
}

}  // namespace

TEST_ON_BOTH("partition of 5 2 7 4 9 6 by is_even gives 2 4 6 5 7 9") {
  Ex const ex;
  auto const in = fw::upload(ex, std::vector{5, 2, 7, 4, 9, 6});
  auto out = fw::make_array<int>(ex, 6);
  CHECK(fw::partition(ex, in, out, fw::is_even).first.size() == 3);
  CHECK(to_vector(ex, out) == std::vector{2, 4, 6, 5, 7, 9});
}

TEST_ON_BOTH("the owning forms return arrays of just the right size") {
  Ex const ex;
  auto const in = fw::upload(ex, std::vector{-3, INT32_MIN, 0, 7, 8, -3});
  CHECK(to_vector(ex, fw::compact(ex, in, fw::is_even)) == std::vector{INT32_MIN, 0, 8});
  auto const [evens, odds] = fw::split(ex, in, fw::is_even);
  CHECK(to_vector(ex, evens) == std::vector{INT32_MIN, 0, 8});
  CHECK(to_vector(ex, odds) == std::vector{-3, 7, -3});
  CHECK(to_vector(ex, fw::where(ex, in, fw::equals(-3))) == std::vector<index_t>{0, 5});
  CHECK(fw::where(ex, in, fw::equals(1)).empty());
  auto const image = in.reshape({2, 3});
  CHECK(to_vector(ex, fw::where<fw::index2>(ex, image, fw::is_odd)) ==
        std::vector<fw::index2>{{0, 0}, {1, 0}, {1, 2}});
}

TEST_ON_BOTH("compact_by tests keys of another type, and may work in place") {
  Ex const ex;
  for (index_t const size : {0, 100, 20'001}) {
    arena<Ex> memory(1 << 20);
    auto const values = memory.template items<u32>(size, 4);
    auto const flags = memory.template items<u8>(size, 1);
    auto const out = memory.template items<u32>(size, 8);
    for (index_t i = 0; i < size; ++i) flags[i] &= 0x82;
    memory.publish();
    std::vector<u32> flagged;
    std::vector<u32> low;
    for (index_t i = 0; i < size; ++i) {
      if (flags[i] != 0) flagged.push_back(values[i]);
      if (flags[i] < 3) low.push_back(values[i]);
    }
    CHECK(fw::compact_by(ex, values.line(), flags.line(), out.line()).size() ==
          std::ssize(flagged));
    CHECK(fw::compact_by(ex, values.line(), flags.line(), values.line(), keeps{3}).size() ==
          std::ssize(low));
    expect(out, flagged);
    expect(values, low);
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("one scan filters or splits a zip") {
  Ex const ex;
  for (fw::shape2 const shape : {fw::shape2{1, 9001}, {41, 203}}) {
    index_t const size = shape.rows * shape.cols;
    arena<Ex> memory(1 << 19);
    auto const a = memory.template rows<u8>(shape, 1, 3);
    auto const b = memory.template rows<u32>(shape, 4, 0);
    auto const c = memory.template rows<blob<3>>(shape, 2, 7);
    auto const outputs = [&] {
      return std::tuple{memory.template items<u8>(size, 3), memory.template items<u32>(size),
                        memory.template items<blob<3>>(size, 1)};
    };
    auto const zipped = [](auto const& out) {
      return fw::zip(std::get<0>(out).line(), std::get<1>(out).line(), std::get<2>(out).line());
    };
    auto const kept = outputs();
    auto const yes = outputs();
    auto const no = outputs();
    memory.publish();

    index_t passed = 0;
    auto const append = [&](auto const& out, index_t at, index_t i) {
      std::get<0>(out)[at] = a[i];
      std::get<1>(out)[at] = b[i];
      std::get<2>(out)[at] = c[i];
    };
    for (index_t i = 0; i < size; ++i) {
      if (b[i] % 2 == 1) {
        append(kept, passed, i);
        append(yes, passed++, i);
      } else {
        append(no, i - passed, i);
      }
    }
    auto const in = fw::zip(a.view, b.view, c.view);
    CHECK(fw::compact(ex, in, zipped(kept), second_is_odd{}).size() == passed);
    CHECK(fw::split(ex, in, zipped(yes), zipped(no), second_is_odd{}).second.size() ==
          size - passed);
    REQUIRE_MIRRORED(memory);
    auto const owned = fw::compact(ex, in, second_is_odd{});
    CHECK(to_vector(ex, std::get<1>(owned)) == filtered(b.items(), fw::is_odd));
  }
}

TEST_ON_BOTH("split may write either side in place") {
  for (bool const keep_in_place : {true, false}) {
    arena<Ex> memory(1 << 19);
    auto const in = memory.template items<u16>(70'001, 2);
    auto const other = memory.template items<u16>(70'001);
    auto const& yes = keep_in_place ? in : other;
    auto const& no = keep_in_place ? other : in;
    memory.publish();
    fw::split(Ex{}, in.line(), yes.line(), no.line(), keeps{100});
    auto const items = in.items();
    expect(yes, filtered(items, keeps{100}));
    expect(no, filtered(items, std::not_fn(keeps{100})));
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("where tests the indices of a size or a shape") {
  Ex const ex;
  std::vector<index_t> odd(15'000);
  for (index_t i = 0; i < 15'000; ++i) odd[as_size(i)] = 2 * i + 1;
  CHECK(to_vector(ex, fw::where(ex, 30'001, fw::is_odd)) == odd);
  for (fw::shape2 const shape : {fw::shape2{0, 5}, {5, 0}, {3001, 3}, {7, 2501}}) {
    std::vector<fw::index2> expected;
    for (index_t i = 0; i < shape.rows * shape.cols; ++i) {
      if (on_diagonal{}(i / shape.cols, i % shape.cols))
        expected.emplace_back(i / shape.cols, i % shape.cols);
    }
    CHECK(to_vector(ex, fw::where<fw::index2>(ex, shape, on_diagonal{})) == expected);
  }
}

TEST_ON_BOTH("a short output gets the first items, and nothing past its end") {
  Ex const ex;
  for (index_t const room : {0, 1, 4097, 9001}) {
    arena<Ex> memory(1 << 19);
    auto const in = memory.template items<u8>(70'000);
    auto const out = memory.template items<u8>(room, 1);
    auto const later = memory.template items<u8>(room, 2);
    auto const yes = memory.template items<u8>(70'000);
    auto const no = memory.template items<u8>(room, 3);
    auto const both = memory.template items<u8>(room + 30'000);
    auto const at = memory.template items<int>(room);
    auto const total = memory.template items<index_t>(1);
    memory.publish();
    keeps const pred{128};
    auto ordered = in.items();
    index_t const kept =
        std::stable_partition(ordered.begin(), ordered.end(), pred) - ordered.begin();

    CHECK(needed_by([&] { fw::compact(ex, in.line(), out.line(), pred); }) == kept);
    CHECK(needed_by([&] { fw::split(ex, in.line(), yes.line(), no.line(), pred); }) ==
          70'000 - kept);
    CHECK(needed_by([&] { fw::partition(ex, in.line(), both.line(), pred); }) == 70'000);
    CHECK(needed_by([&] { fw::where(ex, in.line(), at.line(), pred); }) == kept);
    fw::compact_async(ex, in.line(), later.line(), total.line(), pred);

    expect(out, ordered);
    expect(later, ordered);
    expect(yes, filtered(ordered, pred));
    expect(no, filtered(ordered, std::not_fn(pred)));
    expect(both, ordered);
    for (int i = 0, found = 0; found < room; ++i) {
      if (pred(in[i])) at[found++] = i;
    }
    total[0] = kept;
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("each _async form takes a counted input and stores its total, 0 for no items") {
  Ex const ex;
  for (index_t const size : {0, 70'000}) {
    for (index_t const limit : {-1, 0, 1, 32'767, 32'768, 40'000, 80'000}) {
      arena<Ex> memory(1 << 20);
      auto const in = memory.template items<u8>(size, 1);
      auto const out = memory.template items<u8>(size);
      auto const by = memory.template items<u8>(size);
      auto const yes = memory.template items<u8>(size);
      auto const no = memory.template items<u8>(size);
      auto const both = memory.template items<u8>(size);
      auto const at = memory.template items<int>(size);
      auto const totals = memory.template items<index_t>(7);
      totals[6] = limit;
      memory.publish();

      keeps const pred{128};
      auto const total = [&](int i) { return totals.line().sub(i, 1); };
      auto const some = fw::counted(in.line(), total(6), fw::truncated);
      fw::compact_async(ex, some, out.line(), total(0), pred);
      fw::compact_by_async(ex, some, in.line(), by.line(), total(1), pred);
      fw::split_async(ex, some, yes.line(), no.line(), total(2), pred);
      fw::partition_async(ex, some, both.line(), total(3), pred);
      fw::where_async(ex, some, at.line(), total(4), pred);
      fw::count_async(ex, some, total(5), pred);

      auto items = in.items();
      items.resize(as_size(std::clamp<index_t>(limit, 0, size)));
      for (int i = 0, found = 0; i < std::ssize(items); ++i) {
        if (pred(in[i])) at[found++] = i;
      }
      auto const kept = filtered(items, pred);
      for (auto const& side : {out, by, yes}) expect(side, kept);
      expect(no, filtered(items, std::not_fn(pred)));
      std::stable_partition(items.begin(), items.end(), pred);
      expect(both, items);
      for (int i = 0; i < 6; ++i) totals[i] = std::ssize(kept);
      INFO(limit, " of ", size);
      REQUIRE_MIRRORED(memory);
    }
  }
}

TEST_ON_BOTH("overlaps and narrow indices are refused before anything is written") {
  Ex const ex;
  arena<Ex> memory(1 << 14);
  auto const in = memory.template items<index_t>(300).line();
  auto const out = memory.template items<index_t>(300).line();
  auto const narrow = memory.template items<u8>(300).line();
  auto const total = memory.template items<index_t>(1).line();
  memory.publish();
  keeps const pred{128};
  CHECK_REFUSED("'out' overlaps 'in'", fw::compact(ex, in.sub(0, 200), in.sub(1, 200), pred));
  CHECK_REFUSED("'no' overlaps 'yes'", fw::split(ex, in, out, out.sub(100, 100), pred));
  CHECK_REFUSED("'out' overlaps 'in'", fw::partition(ex, in, in, pred));
  CHECK_REFUSED("'out' overlaps 'in'", fw::where(ex, in, in, pred));
  CHECK_REFUSED("'keys' has 299 elements", fw::compact_by(ex, in, in.sub(0, 299), out, pred));
  CHECK_REFUSED("counts only to 255", fw::where(ex, 257, narrow, fw::is_odd));
  CHECK_REFUSED("counts only to 255", fw::where<u8>(ex, 257, fw::is_odd));
  CHECK_REFUSED("'total' has 300 elements", fw::count_async(ex, in, out, pred));
  CHECK_REFUSED("'total' overlaps", fw::compact_async(ex, in, out, out.sub(5, 1), pred));
  CHECK_REFUSED("is counted by",
                fw::compact_async(ex, fw::counted(in, total, fw::truncated), out, total, pred));
  REQUIRE_MIRRORED(memory);
  CHECK(fw::where(ex, 256, narrow, fw::is_odd).size() == 128);
}

}  // namespace compact_forms_suite
