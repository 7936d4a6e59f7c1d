// The algorithms of a block and a warp, against plain loops.
#include <cuda_fp16.h>

#include <algorithm>
#include <cuda/std/functional>
#include <functional>
#include <numeric>

#include "device/blocks.cuh"
#include "support/cuda.hpp"

namespace device_groups_suite {
namespace {

using memory = arena<fw::gpu>;

template <class T>
placed<T, fw::device> place(memory& in, index_t length, index_t skew) {
  return in.items<T>(length, skew * index_t{alignof(T)});
}

// x -> scale * x + shift. Composing these is associative, but does not commute.
struct affine {
  u32 scale;
  u32 shift;
};

struct then {
  __host__ __device__ affine operator()(affine a, affine b) const {
    return {a.scale * b.scale, b.scale * a.shift + b.shift};
  }
};

struct as_affine {
  __host__ __device__ affine operator()(u32 x) const { return {x | 1U, x}; }
};

struct mix {
  __host__ __device__ u32 operator()(u8 a, u32 b) const { return 31U * a ^ b; }
};

struct often {
  template <class T>
  __host__ __device__ bool operator()(T const& x) const {
    return first_byte(x) % 3 != 0;
  }
};

struct maps {
  template <class Group>
  __device__ void operator()(Group group, member /*self*/, fw::view1d<u8> bytes,
                             fw::view1d<u32> words, fw::view1d<u8> copied, fw::view1d<u16> filled,
                             fw::view1d<u32> counted) const {
    fw::transform(group, fw::zip(bytes, words), words, mix{});
    fw::copy(group, bytes, copied);
    fw::fill(group, filled, -1);
    fw::tabulate(group, counted, [](index_t i) { return static_cast<u32>(3 * i); });
    fw::for_each(group, counted.size(), [&](int i) { ++counted[counted.size() - 1 - i]; });
  }
};

struct reductions {
  template <class Group>
  __device__ void operator()(Group group, member self, fw::view1d<u8> bytes, fw::view1d<u32> words,
                             fw::view2d<index_t> results) const {
    auto const least = [](u32 a, u32 b) { return a < b ? a : b; };
    auto const sum = fw::reduce(group, bytes, 7, cuda::std::plus<>{});
    static_assert(std::is_same_v<decltype(sum), int const>);
    results(self.rank, 0) = sum;
    results(self.rank, 1) = fw::reduce(group, words, ~0U, least);
    results(self.rank, 2) =
        fw::reduce(group, fw::zip(bytes, words), 5U, cuda::std::plus<>{}, mix{});
    results(self.rank, 3) = fw::count(group, bytes, often{});
  }
};

struct scans {
  template <class Group>
  __device__ void operator()(Group group, member /*self*/, fw::view1d<u8> bytes,
                             fw::view1d<int> sums, fw::view1d<u32> words,
                             fw::view1d<affine> composed) const {
    fw::exclusive_scan(group, bytes, sums, -9, cuda::std::plus<>{});
    fw::inclusive_scan(group, words, composed, then{}, as_affine{});
    fw::inclusive_scan(group, words, words, cuda::std::plus<>{});
  }
};

struct compactions {
  template <class Group, class T>
  __device__ void operator()(Group group, member self, fw::view1d<T> in, fw::view1d<T> yes,
                             fw::view1d<T> no, fw::view1d<int> places,
                             fw::view2d<index_t> sizes) const {
    auto const [kept, rejected] = fw::split(group, in, yes, no, often{});
    sizes(self.rank, 0) = kept.size();
    sizes(self.rank, 1) = rejected.size();
    sizes(self.rank, 2) = fw::where(group, in, places, often{}).size();
    sizes(self.rank, 3) = fw::compact(group, in, in, often{}).size();
  }
};

template <class Group, class T>
void check_compactions() {
  for_each_length<Group>([](dim3 block, index_t length, index_t skew) {
    int const size = size_of_group<Group>(block);
    memory all(length * (3 * bytes_of<T> + 4) + 32 * size + 1024);
    auto const in = place<T>(all, length, skew);
    std::vector<T> const items = in.items();
    index_t const kept = std::ranges::count_if(items, often{});
    // The outputs have just enough room.
    auto const yes = place<T>(all, kept, 0);
    auto const no = place<T>(all, length - kept, skew);
    auto const places = place<int>(all, kept, 0);
    auto const sizes = all.rows<index_t>({size, 4});
    all.publish();
    run_in<Group>(block, compactions{}, in.line(), yes.line(), no.line(), places.line(),
                  sizes.view);

    index_t before = 0;
    for (index_t i = 0; i < length; ++i) {
      T const& item = items[as_size(i)];
      if (!often{}(item)) {
        no.set(i - before, item);
        continue;
      }
      yes.set(before, item);
      in.set(before, item);
      places[before++] = static_cast<int>(i);
    }
    for (index_t i = 0; i < 4 * size; ++i) sizes[i] = i % 4 == 1 ? length - kept : kept;
    REQUIRE_MIRRORED(all);
  });
}

struct ranks {
  template <class Group>
  __device__ void operator()(Group group, member self, fw::view2d<u8> flags,
                             fw::view2d<int2> found) const {
    for (index_t round = 0; round < flags.rows(); ++round) {
      auto const [place, many] = fw::rank(group, flags(round, self.rank) != 0);
      found(round, self.rank) = {place, many};
    }
  }
};

// Calls in a row and in a loop, on shared memory, with no barrier of the kernel's own.
struct chain {
  static constexpr int most = 3000;

  template <class Group>
  __device__ void operator()(Group group, member self, fw::view1d<u32> items, int skew,
                             fw::view1d<u32> seen) const {
    __shared__ __align__(16) u32 store[2][most + 4];
    fw::view1d<u32> a{store[0] + skew, items.size()};
    fw::view1d<u32> const b{store[1], items.size()};
    for (index_t i = self.rank; i < a.size(); i += self.size) a[i] = items[i];
    for (int round = 0; round < 3; ++round) {
      fw::inclusive_scan(group, a, a, cuda::std::plus<>{});
      u32 const total = fw::reduce(group, a, 1U, cuda::std::bit_xor<>{});
      fw::fill(group, b, total);
      fw::transform(group, fw::zip(a, b.sub(0, a.size())), a, cuda::std::minus<>{});
      a = fw::compact(group, a, a, often{});
      seen[self.rank] += a.empty() ? total : a[a.size() - 1 - self.rank % a.size()];
    }
    fw::copy(group, a, items.sub(0, a.size()));
  }
};

struct images {
  template <class Group>
  __device__ void operator()(Group group, member self, fw::view2d<u8> in, fw::view2d<u8> copied,
                             fw::view1d<u32> sums, fw::view1d<fw::index2> places,
                             fw::view1d<u8> kept, fw::view1d<index_t> totals) const {
    fw::copy(group, in, copied);
    fw::inclusive_scan(group, in, sums, cuda::std::plus<>{});
    fw::where(group, in, places, often{});
    fw::compact(group, in, kept, often{});
    totals[self.rank] = fw::reduce(group, in, index_t{0}, cuda::std::plus<>{});
  }
};

struct volumes {
  template <class Group>
  __device__ void operator()(Group group, member /*self*/, fw::view3d<u32> cells,
                             fw::view1d<fw::index3> diagonal) const {
    fw::tabulate(group, cells, [](int l, int r, int c) { return 10'000U * l + 100U * r + c; });
    fw::transform(group, cells, cells, [](u32 x) { return 2 * x; });
    fw::for_each(group, cells.shape(), [&](index_t l, index_t r, index_t c) { ++cells(l, r, c); });
    fw::where(group, cells.shape(), diagonal, [](int l, int r, int c) { return l == r && r == c; });
  }
};

// Each warp has a row of its own length, in a C array.
__global__ void sum_rows_by_warps(fw::view1d<float> sums, fw::view1d<__half> halves) {
  __shared__ float rows[4][200];
  __shared__ __half ones[3000];
  fw::block const all;
  fw::tabulate(all, rows, [](int row, int col) { return static_cast<float>(row + col); });
  int const row = flat_thread() / 32;
  fw::view1d<float> const mine{rows[row], 50 * row};
  sums[row] = fw::reduce(fw::warp{}, mine, 0, cuda::std::plus<>{});
  fw::fill(all, ones, 1);
  halves[0] = fw::reduce(all, ones, __half{}, cuda::std::plus<>{});
}

// The operation sees only items, never the blank value of an idle lane. The first thread alone sets
// the values that are passed by reference, and only just before the calls.
struct late_values {
  template <class Group>
  __device__ void operator()(Group group, member self, fw::view1d<u32> items) const {
    __shared__ u32 late[3];
    __shared__ u32 cube[2][3][4];
    auto const add_positive = [](u32 a, u32 b) {
      if (a == 0 || b == 0) __trap();
      return a + b;
    };
    if (self.rank == 0) late[0] = 2;
    fw::fill(group, items, late[0]);
    if (self.rank == 0) late[1] = 5;
    fw::exclusive_scan(group, items, items, late[1], add_positive);
    fw::fill(group, cube, 1);
    if (self.rank == 0) late[2] = 100;
    u32 const total = fw::reduce(group, cube, late[2], add_positive);
    fw::transform(group, items, items, [&](u32 x) { return x + total; });
  }
};

}  // namespace

TEST_ON_GROUPS("a call reads its arguments after its barrier, and combines only real items") {
  for_each_length<Group>([](dim3 block, index_t length, index_t skew) {
    memory all(4 * length + 1024);
    auto const items = place<u32>(all, length, skew);
    all.publish();
    run_in<Group>(block, late_values{}, items.line());
    for (index_t i = 0; i < length; ++i) items[i] = static_cast<u32>(5 + 2 * i + 124);
    REQUIRE_MIRRORED(all);
  });
}

TEST_ON_GROUPS("transform, copy, fill, tabulate and for_each") {
  for_each_length<Group>([](dim3 block, index_t length, index_t skew) {
    memory all(12 * length + 1024);
    auto const bytes = place<u8>(all, length, skew);
    auto const words = place<u32>(all, length, skew);
    auto const copied = place<u8>(all, length, 3 * skew);
    auto const filled = place<u16>(all, length, skew);
    auto const counted = place<u32>(all, length, 0);
    all.publish();
    run_in<Group>(block, maps{}, bytes.line(), words.line(), copied.line(), filled.line(),
                  counted.line());
    for (index_t i = 0; i < length; ++i) {
      words[i] = mix{}(bytes[i], words[i]);
      copied[i] = bytes[i];
      filled[i] = 0xFFFF;
      counted[i] = static_cast<u32>(3 * i + 1);
    }
    REQUIRE_MIRRORED(all);
  });
}

TEST_ON_GROUPS("every thread gets the result of reduce and count") {
  for_each_length<Group>([](dim3 block, index_t length, index_t skew) {
    int const size = size_of_group<Group>(block);
    memory all(5 * length + 32 * size + 1024);
    auto const bytes = place<u8>(all, length, skew);
    auto const words = place<u32>(all, length, skew);
    auto const results = all.rows<index_t>({size, 4});
    all.publish();
    run_in<Group>(block, reductions{}, bytes.line(), words.line(), results.view);
    std::array<index_t, 4> expected{7, 0xFFFFFFFF, 5, 0};
    for (index_t i = 0; i < length; ++i) {
      expected = {expected[0] + bytes[i], std::min<index_t>(expected[1], words[i]),
                  (expected[2] + mix{}(bytes[i], words[i])) & 0xFFFFFFFF,
                  expected[3] + (often{}(bytes[i]) ? 1 : 0)};
    }
    for (index_t i = 0; i < 4 * size; ++i) results[i] = expected[as_size(i % 4)];
    REQUIRE_MIRRORED(all);
  });
}

TEST_ON_GROUPS("scans, in place and by an operation that does not commute") {
  for_each_length<Group>([](dim3 block, index_t length, index_t skew) {
    memory all(17 * length + 1024);
    auto const bytes = place<u8>(all, length, skew);
    auto const sums = place<int>(all, length, 2 * skew);
    auto const words = place<u32>(all, length, skew);
    auto const composed = place<affine>(all, length, skew);
    all.publish();
    run_in<Group>(block, scans{}, bytes.line(), sums.line(), words.line(), composed.line());
    for (index_t i = 0; i < length; ++i) {
      affine const own = as_affine{}(words[i]);
      sums[i] = i == 0 ? -9 : sums[i - 1] + bytes[i - 1];
      composed[i] = i == 0 ? own : then{}(composed[i - 1], own);
      words[i] += i == 0 ? 0 : words[i - 1];
    }
    REQUIRE_MIRRORED(all);
  });
}

TEST_ON_GROUPS("split, where, and compact in place") {
  check_compactions<Group, u8>();
  check_compactions<Group, u32>();
}

TEST_CASE("a block compacts items of an odd size, and large ones <gpu>") {
  check_compactions<fw::block, blob<3>>();
  check_compactions<fw::block, blob<40, 8>>();
}

TEST_ON_GROUPS("rank counts the flags before each thread, in a loop") {
  for (dim3 const block : block_shapes) {
    int const size = size_of_group<Group>(block);
    memory all(64 * size + 1024);
    auto const flags = all.rows<u8>({4, size});
    auto const found = all.rows<int2>({4, size});
    for (int i = 0; i < size; ++i) {
      flags(0, i) = 0;
      flags(1, i) = 1;
      flags(2, i) &= 1;
      flags(3, i) = flags(3, i) < 8 ? 1 : 0;
    }
    all.publish();
    run_in<Group>(block, ranks{}, flags.view, found.view);
    for (int round = 0; round < 4; ++round) {
      u8 const* const row = &flags(round, 0);
      for (int i = 0; i < size; ++i) {
        found(round, i) = {std::accumulate(row, row + i, 0), std::accumulate(row, row + size, 0)};
      }
    }
    REQUIRE_MIRRORED(all);
  }
}

TEST_ON_GROUPS("calls follow each other on shared memory without a barrier") {
  for_each_length<Group>([](dim3 block, index_t wanted, index_t skew) {
    index_t const length = std::min<index_t>(wanted, chain::most);
    int const size = size_of_group<Group>(block);
    memory all(4 * length + 4 * size + 1024);
    auto const items = place<u32>(all, length, 0);
    auto const seen = place<u32>(all, size, 0);
    all.publish();
    run_in<Group>(block, chain{}, items.line(), static_cast<int>(skew), seen.line());

    std::vector<u32> a = items.items();
    for (int round = 0; round < 3; ++round) {
      std::partial_sum(a.begin(), a.end(), a.begin());
      u32 const total = std::accumulate(a.begin(), a.end(), 1U, std::bit_xor{});
      for (u32& x : a) x -= total;
      std::erase_if(a, std::not_fn(often{}));
      for (std::size_t t = 0; t < as_size(size); ++t) {
        seen[static_cast<index_t>(t)] += a.empty() ? total : a[a.size() - 1 - t % a.size()];
      }
    }
    for (index_t i = 0; i < std::ssize(a); ++i) items[i] = a[as_size(i)];
    REQUIRE_MIRRORED(all);
  });
}

TEST_ON_GROUPS("an image is read row by row, and its padding is left alone") {
  for (dim3 const block : block_shapes) {
    for (fw::shape2 const shape : {fw::shape2{0, 4}, {3, 0}, {900, 1}, {37, 29}, {70, 96}}) {
      INFO(threads_in(block), " threads, ", shape.rows, "x", shape.cols);
      index_t const count = shape.rows * shape.cols;
      int const size = size_of_group<Group>(block);
      memory all(32 * (count + size + shape.rows) + 1024);
      auto const in = all.rows<u8>(shape, 0, shape.rows % 2 == 0 ? 16 : 3);
      auto const copied = all.rows<u8>(shape, 1, 5);
      auto const sums = all.items<u32>(count);
      auto const places = all.items<fw::index2>(count);
      auto const kept = all.items<u8>(count);
      auto const totals = all.items<index_t>(size);
      all.publish();
      run_in<Group>(block, images{}, in.view, copied.view, sums.line(), places.line(), kept.line(),
                    totals.line());
      u32 sum = 0;
      for (index_t i = 0, before = 0; i < count; ++i) {
        copied[i] = in[i];
        sums[i] = sum += in[i];
        if (!often{}(in[i])) continue;
        places[before] = {i / shape.cols, i % shape.cols};
        kept[before++] = in[i];
      }
      for (index_t t = 0; t < size; ++t) totals[t] = sum;
      REQUIRE_MIRRORED(all);
    }
  }
}

TEST_CASE("a block visits each cell of a volume once <gpu>") {
  fw::gpu const ex;
  for (dim3 const block : block_shapes) {
    for (fw::shape3 const shape : {fw::shape3{2, 0, 3}, {90, 2, 1}, {5, 7, 33}, {11, 13, 40}}) {
      auto cells = fw::make_array<u32>(ex, shape);
      auto diagonal =
          fw::make_array<fw::index3>(ex, std::min({shape.layers, shape.rows, shape.cols}));
      run_in<fw::block>(block, volumes{}, cells.view(), diagonal.view());
      std::vector<u32> expected;
      for (index_t i = 0; i < cells.size(); ++i) {
        index_t const row = i / shape.cols;
        index_t const code =
            10'000 * (row / shape.rows) + 100 * (row % shape.rows) + i % shape.cols;
        expected.push_back(static_cast<u32>(2 * code + 1));
      }
      REQUIRE(to_vector(ex, cells) == expected);
      for (index_t k = 0; fw::index3 const at : to_vector(ex, diagonal)) {
        REQUIRE(at == fw::index3{k, k, k});
        ++k;
      }
    }
  }
}

TEST_CASE("warps work side by side, and half floats are summed as floats <gpu>") {
  fw::gpu const ex;
  auto sums = fw::make_array<float>(ex, 4);
  auto halves = fw::make_array<__half>(ex, 1);
  fw::launch(ex, {.grid = 1, .block = {16, 7}}, sum_rows_by_warps, sums, halves);
  CHECK(to_vector(ex, sums) == std::vector{0.F, 1275.F, 5150.F, 11625.F});
  CHECK(fw::saturate<int>(to_vector(ex, halves)[0]) == 3000);
}

}  // namespace device_groups_suite
