// Many calls at once on a busy GPU, and the memory that a call takes.
#include <array>
#include <furrow/compact.cuh>

#include "support/cuda.hpp"

namespace {

// Takes a share of every SM for about `cycles`.
__global__ void hog(long long cycles) {
  long long const start = clock64();
  while (clock64() - start < cycles) __nanosleep(200);
}

// Round `r` of a stream compacts r, r + 1, ... and so keeps a sequence that is known.
struct from_round {
  u32 round;
  __device__ u32 operator()(index_t i) const { return round + static_cast<u32>(i); }
};

struct not_third {
  __device__ bool operator()(u32 x) const { return x % 3 != 0; }
};

__global__ void count_faults(fw::view1d<u32 const> kept, index_t const* total, u32 round,
                             index_t size, int* faults) {
  // The k-th number that is no multiple of 3 is k + k / 2 + 1.
  auto const below = [](index_t n) { return n - (n + 2) / 3; };
  index_t const expected = below(round + size) - below(round);
  for (index_t const i : fw::grid_stride(expected)) {
    index_t const k = below(round) + i;
    if (*total != expected || kept[i] != k + k / 2 + 1) atomicAdd(faults, 1);
  }
}

}  // namespace

TEST_CASE("thousands of compactions on four streams, beside a hog, half in place <gpu> [large]") {
  constexpr index_t most = 3'000'000;
  owned_stream const hog_stream;
  std::array<owned_stream, 4> const streams;
  fw::gpu const first{streams[0].get()};
  auto in = fw::make_array<u32>(first, {streams.size(), most});
  auto out = fw::make_array<u32>(first, in.shape());
  auto totals = fw::make_array<index_t>(first, streams.size());
  auto faults = fw::make_array<int>(first, 1);
  first.wait();

  for (u32 round = 0; round < 1000; ++round) {
    fw::launch(fw::gpu{hog_stream.get()},
               {.grid = 60 + round % 200, .block = 1024, .shared_bytes = 40'000}, hog, 300'000);
    for (std::size_t s = 0; s < streams.size(); ++s) {
      fw::gpu const ex{streams[s].get()};
      // Mostly a whole number of tiles, give or take an item.
      index_t const size =
          (round * 7919 + static_cast<index_t>(s) * 104'729) % (most / 8192) * 8192 + 8191 +
          round % 3;
      auto const items = in.row(s).sub(0, size);
      auto const kept = s % 2 == 0 ? items : out.row(s);
      fw::tabulate(ex, items, from_round{round});
      fw::compact_async(ex, items, kept, totals.sub(s, 1), not_third{});
      fw::launch(ex, size, count_faults, kept, totals.data() + s, round, size, faults.data());
    }
  }
  fw::check(cudaDeviceSynchronize());
  CHECK(to_vector(first, faults)[0] == 0);
}

TEST_CASE("scratch memory is under 1% of the input <gpu>") {
  exact_resource resource;
  fw::gpu const plain;
  auto const in = fw::make_array<u8>(plain, 1 << 20);
  auto out = fw::make_array<u8>(plain, in.size());
  fw::partition(fw::gpu{nullptr, resource}, in, out, fw::is_odd);
  CHECK(resource.peak_bytes > 0);
  CHECK(resource.peak_bytes < as_size(in.size() / 100));
  CHECK(resource.live_bytes == 0);
}

TEST_CASE("a list that one large tile holds takes no scratch <gpu>") {
  exact_resource resource;
  fw::gpu const plain;
  auto const in = fw::make_array<u8>(plain, 32'768);
  auto out = fw::make_array<u8>(plain, in.size());
  // A small tile holds 8192 bytes, less those that a misaligned start leaves empty.
  for (index_t const first : {0, 1}) {
    for (index_t const size : {1, 8191, 8192, 8193, 32'767}) {
      INFO(size, " from ", first);
      auto const kept =
          fw::compact(fw::gpu{nullptr, resource}, in.sub(first, size), out, fw::is_even);
      CHECK(kept.size() == size);
      CHECK(resource.peak_bytes == 0);
    }
  }
}
