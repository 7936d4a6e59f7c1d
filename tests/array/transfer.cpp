#include <furrow/array.cuh>

#include "support/arena.hpp"
#include "support/cuda.hpp"
#include "support/thinned.hpp"

namespace array_transfer_suite {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

}  // namespace

TEST_CASE("a download takes the memory of one that is gone, and of no other <gpu>") {
  fw::gpu const ex;
  std::vector<int> numbers(1'000'000, 1);
  auto const ones = fw::upload(ex, numbers);
  numbers.assign(900'000, 2);
  auto const twos = fw::upload(ex, numbers);

  int const* const first = fw::download(ex, ones).data();
  auto const second = fw::download(ex, twos);
  auto const third = fw::download(ex, ones);
  CHECK(second.data() == first);
  CHECK(third.data() != first);
  CHECK(std::ranges::equal(second, numbers));
}

TEST_CASE("on the CPU it keeps none") {
  auto& cache = fw::detail::host_cache::of_process();
  auto const before = cache.idle_bytes();
  CHECK(fw::download(fw::cpu{}, std::vector<int>(3'000'000)).size() == 3'000'000);
  CHECK(cache.idle_bytes() == before);
}

TEST_CASE("at most a gibibyte lies idle, and the oldest goes first") {
  fw::detail::host_cache cache;
  auto const older = cache.take(400 * mebibyte);
  auto const old = cache.take(300 * mebibyte);
  auto const newest = cache.take(500 * mebibyte);
  for (auto const block : {older, old, newest}) cache.give_back(block);
  CHECK(cache.idle_bytes() == 800 * mebibyte);

  // Too large to keep, too small to be worth it, and too small for either block.
  for (std::size_t const bytes : {1025 * mebibyte, mebibyte - 1})
    cache.give_back(cache.take(bytes));
  cache.take(200 * mebibyte).free();
  CHECK(cache.idle_bytes() == 800 * mebibyte);

  auto const again = cache.take(290 * mebibyte);
  CHECK(again.data == old.data);
  CHECK(cache.idle_bytes() == 500 * mebibyte);
  again.free();
}

TEST_CASE("of the idle blocks that fit, the latest is taken") {
  fw::detail::host_cache cache;
  auto const old = cache.take(4 * mebibyte);
  auto const latest = cache.take(4 * mebibyte);
  auto const too_large = cache.take(6 * mebibyte);
  for (auto const block : {old, latest, too_large}) cache.give_back(block);

  auto const again = cache.take(4 * mebibyte);
  CHECK(again.data == latest.data);
  CHECK(cache.idle_bytes() == 10 * mebibyte);
  again.free();
}

TEST_CASE("many short rows cross the bus, with gaps on either side or both <gpu>") {
  fw::gpu const ex;
  // The last has more than one piece of either size.
  for (fw::shape2 const shape : thinned<fw::shape2>({{256, 1}, {999, 13}, {5000, 4001}})) {
    for (auto const& [host_gap, device_gap] : {std::pair{0, 5}, {3, 0}, {7, 7}}) {
      index_t const bytes = shape.rows * (shape.cols + 7) + 1024;
      arena<fw::cpu> on_host(2 * bytes, 1);
      arena<fw::gpu> on_device(bytes, 2);
      auto const source = on_host.rows<u8>(shape, 1, host_gap);
      auto const middle = on_device.rows<u8>(shape, 3, device_gap);
      auto const back = on_host.rows<u8>(shape, 5, host_gap);
      on_host.publish();
      on_device.publish();
      fw::copy(ex, source.view, middle.view);
      fw::copy(ex, middle.view, back.view);
      for (index_t row = 0; row < shape.rows; ++row) {
        std::memcpy(&middle(row, 0), &source(row, 0), as_size(shape.cols));
        std::memcpy(&back(row, 0), &source(row, 0), as_size(shape.cols));
      }
      REQUIRE_MIRRORED(on_host);
      REQUIRE_MIRRORED(on_device);
    }
  }
}

TEST_CASE("a graph copies such rows afresh at each replay <gpu>") {
  owned_stream const stream;
  fw::gpu const ex{stream.get()};
  auto source = fw::make_array<float>(fw::cpu{}, {1000, 17});
  auto there = fw::make_array<float>(ex, source.shape());
  captured_graph const upload(stream.get(), [&] { fw::copy_async(ex, source, there); });
  source(999, 16) = 4;
  upload.replay();
  CHECK(to_vector(ex, there).back() == 4);
}

}  // namespace array_transfer_suite
