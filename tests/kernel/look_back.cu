// The look-back on types and operations beside the count that compactions use.
#include <cstring>
#include <furrow/block/look_back.cuh>
#include <random>

#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace kernel_look_back_suite {
namespace {

namespace detail = fw::detail;

// A tile is a warp and one value. Most are slow to publish their running value, so that others have
// to look back over many windows.
template <class T, class Op, class Combine>
__global__ void scan_tiles(detail::look_back<T, Op> status, fw::view1d<T> values, T init,
                           Combine combine) {
  index_t const tile = blockIdx.x;
  T const own = values[tile];
  if (threadIdx.x == 0) status.publish(tile, detail::tile_state::own, own);
  T const before = status.before(tile, init);
  __nanosleep(blockIdx.x % 97 == 0 ? 0 : 20'000);
  __syncwarp();
  if (threadIdx.x == 0) status.publish(tile, detail::tile_state::running, combine(before, own));
  if (threadIdx.x == tile % 32) values[tile] = before;  // every lane has the result
}

template <class Op, class Combine = Op, class Draw>
void check_scan(Draw draw) {
  fw::gpu const ex;
  std::mt19937_64 random;
  using value = decltype(draw(random));
  using look_back = detail::look_back<value, Op>;
  for (index_t const tiles : {1, 2, 32, 33, 64, 65, 3000}) {
    std::vector<value> own;
    std::vector<value> expected{draw(random)};
    for (index_t tile = 0; tile < tiles; ++tile) {
      own.push_back(draw(random));
      expected.push_back(Combine{}(expected.back(), own.back()));
    }
    auto values = fw::upload(ex, own);
    auto scratch = fw::make_array<u8>(ex, tiles == 1 ? 0 : tiles * look_back::bytes_per_tile);
    fw::launch(ex, {.grid = static_cast<unsigned>(tiles), .block = 32},
               scan_tiles<value, Op, Combine>, look_back(scratch.data()), values, expected[0],
               Combine{});
    INFO(tiles, " tiles");
    auto const found = to_vector(ex, values);
    bool const same_bits =
        std::memcmp(found.data(), expected.data(), own.size() * sizeof(value)) == 0;
    CHECK(same_bits);
  }
}

template <class Word>
affine<Word> draw_affine(std::mt19937_64& random) {
  return {static_cast<Word>(random() | 1U), static_cast<Word>(random())};
}

template <int Size>
blob<Size> draw_blob(std::mt19937_64& random) {
  blob<Size> made{};
  for (u8& byte : made.bytes) byte = static_cast<u8>(random());
  return made;
}

}  // namespace

TEST_CASE("counts add up, beyond 32 bits <gpu>") {
  check_scan<detail::add_counts, add>(
      [](auto& random) { return static_cast<index_t>(random() >> 24U); });
}

TEST_CASE("an operation need not commute <gpu>") {
  check_scan<compose>(draw_affine<u8>);
  check_scan<compose>(draw_affine<u64>);
}

TEST_CASE("a value may be no whole number of words, or larger than a sector <gpu>") {
  check_scan<add_bytes>(draw_blob<3>);
  check_scan<add_bytes>(draw_blob<41>);
}

TEST_CASE("a float sum has the bits of a serial loop <gpu>") {
  check_scan<add>([](auto& random) { return std::lognormal_distribution<float>{0, 3}(random); });
}

}  // namespace kernel_look_back_suite
