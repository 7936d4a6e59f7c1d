// More than 2^32 items.
#include <furrow/compact.cuh>

#include "support/cuda.hpp"

namespace {

constexpr index_t beyond_32_bits = (index_t{1} << 32) + 5;

struct low_byte {
  __host__ __device__ u8 operator()(index_t i) const { return static_cast<u8>(i); }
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
