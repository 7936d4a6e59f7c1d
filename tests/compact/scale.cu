// More than 2^32 items.
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <furrow/scan.cuh>

#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace {

constexpr index_t beyond_32_bits = (index_t{1} << 32) + 5;

struct low_byte {
  __host__ __device__ u8 operator()(index_t i) const { return static_cast<u8>(i); }
};

struct high_and_low {
  __host__ __device__ u8 operator()(index_t i, index_t k) const {
    return static_cast<u8>(100 * i + 10 * (k >> 32) + k % 8);
  }
};

}  // namespace

TEST_ON_BOTH("2^32 + 5 counting bytes have 2,147,483,651 evens, and the last is 4 [large]") {
  Ex const ex;
  auto bytes = fw::make_array<u8>(ex, beyond_32_bits, fw::uninitialized);
  fw::tabulate(ex, bytes, low_byte{});
  CHECK(fw::count(ex, bytes, fw::is_even) == 2'147'483'651);
  auto const evens = fw::compact(ex, bytes, bytes, fw::is_even);
  REQUIRE(evens.size() == 2'147'483'651);
  CHECK(to_vector(ex, evens.sub(evens.size() - 4, 4)) == std::vector<u8>{254, 0, 2, 4});
}

TEST_ON_BOTH(
    "where finds an index beyond 32 bits, and refuses an output that cannot hold it [large]") {
  Ex const ex;
  auto bytes = fw::make_array<u8>(ex, beyond_32_bits);
  fw::fill(ex, bytes.sub(4'294'967'298, 1), u8{1});
  auto wide = fw::make_array<index_t>(ex, 2);
  auto narrow = fw::make_array<std::int32_t>(ex, 2);
  CHECK(to_vector(ex, fw::where(ex, bytes, wide, fw::is_odd)) ==
        std::vector<index_t>{4'294'967'298});
  CHECK_REFUSED("use fw::index_t", fw::where(ex, bytes, narrow, fw::is_odd));
}

TEST_ON_BOTH("sums, positions and lengths pass 32 bits [large]") {
  Ex const ex;
  auto bytes = fw::make_array<u8>(ex, beyond_32_bits, u8{1});
  fw::fill(ex, bytes.sub(beyond_32_bits - 2, 1), u8{3});
  CHECK(fw::sum(ex, bytes) == beyond_32_bits + 2);
  CHECK(fw::argmax(ex, bytes).index == beyond_32_bits - 2);
  auto counts = fw::make_array<index_t>(ex, 4);
  fw::histogram(ex, bytes, counts);
  CHECK(to_vector(ex, counts) == std::vector<index_t>{0, beyond_32_bits - 1, 0, 1});
  auto values = fw::make_array<u8>(ex, 4);
  CHECK(to_vector(ex, fw::run_lengths(ex, bytes, values, counts).second) ==
        std::vector<index_t>{beyond_32_bits - 2, 1, 1});
  fw::inclusive_scan(ex, bytes, bytes, add_bytes{});
  CHECK(to_vector(ex, bytes.sub(beyond_32_bits - 4, 4)) == std::vector<u8>{2, 3, 6, 7});
}

TEST_ON_BOTH("one count expands to more than 2^32 items [large]") {
  Ex const ex;
  auto bytes = fw::make_array<u8>(ex, beyond_32_bits, fw::uninitialized);
  auto const counts = fw::upload(ex, std::vector<index_t>{1, beyond_32_bits - 3, 2});
  CHECK(fw::expand(ex, counts, bytes, high_and_low{}).size() == beyond_32_bits);
  CHECK(to_vector(ex, bytes.sub(beyond_32_bits - 5, 5)) ==
        std::vector<u8>{107, 110, 111, 200, 201});
}
