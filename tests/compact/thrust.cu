// Thrust as a second reference, and its vectors as arguments.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/partition.h>

#include <furrow/compact.cuh>
#include <random>

#include "support/cuda.hpp"

namespace compact_thrust_suite {

TEST_CASE("compact and partition equal Thrust's, on its own vectors <gpu> [large]") {
  fw::gpu const ex;
  std::vector<u32> values(10'000'019);
  std::ranges::generate(values,
                        [random = std::mt19937{}]() mutable { return static_cast<u32>(random()); });
  thrust::device_vector<u32> const in(values.begin(), values.end());
  thrust::device_vector<u32> ours(in.size());
  thrust::device_vector<u32> theirs(in.size());

  auto const end = thrust::copy_if(in.begin(), in.end(), theirs.begin(), fw::is_even);
  CHECK(fw::compact(ex, in, ours, fw::is_even).size() == end - theirs.begin());
  CHECK(to_vector(ex, ours) == to_vector(ex, theirs));

  fw::copy(ex, in, theirs);
  thrust::stable_partition(theirs.begin(), theirs.end(), fw::is_even);
  fw::partition(ex, in, ours, fw::is_even);
  CHECK(to_vector(ex, ours) == to_vector(ex, theirs));
}

}  // namespace compact_thrust_suite
