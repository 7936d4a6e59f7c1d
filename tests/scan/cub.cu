// The same results as CUB, on more tiles than the GPU runs at once.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <furrow/scan.cuh>

#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace scan_cub_suite {
namespace {

constexpr int size = 12'345'678;

struct short_runs {
  __device__ u8 operator()(index_t i) const {
    return static_cast<u8>(static_cast<u64>(i / 2 - i / 5) * 0x9E3779B97F4A7C15U >> 57U);
  }
};

struct as_step {
  __host__ __device__ affine<u32> operator()(u8 x) const { return {2U * x + 1, x}; }
};

class beside_cub {
 protected:
  beside_cub() { fw::tabulate(ex, bytes, short_runs{}); }

  fw::gpu const ex;
  fw::array1d<u8, fw::device> bytes = fw::make_array<u8>(ex, size);
  fw::array1d<char, fw::device> scratch = fw::make_array<char>(ex, 16 << 20);
  std::size_t scratch_bytes = as_size(scratch.size());
};

}  // namespace

TEST_CASE_FIXTURE(beside_cub, "a scan that does not commute agrees with CUB's <gpu>") {
  auto ours = fw::make_array<affine<u32>>(ex, size);
  auto theirs = fw::make_array<affine<u32>>(ex, size);
  fw::inclusive_scan(ex, bytes, ours, compose{}, as_step{});
  fw::transform(ex, bytes, theirs, as_step{});
  fw::check(cub::DeviceScan::InclusiveScan(scratch.data(), scratch_bytes, theirs.data(),
                                           theirs.data(), compose{}, size, ex.stream()));
  auto const as_words = [&](auto const& all) {
    return to_vector(ex, fw::view1d<u32 const>{&all.data()->scale, 2 * size});
  };
  CHECK((as_words(ours) == as_words(theirs)));
}

TEST_CASE_FIXTURE(beside_cub, "run_lengths agrees with CUB's encoding <gpu>") {
  auto values = fw::make_array<u8>(ex, {2, size});
  auto lengths = fw::make_array<int>(ex, {2, size});
  auto total = fw::make_array<index_t>(ex, 1);
  auto const ours = fw::run_lengths(ex, bytes, values.row(0), lengths.row(0));
  fw::check(cub::DeviceRunLengthEncode::Encode(scratch.data(), scratch_bytes, bytes.data(),
                                               values.row(1).data(), lengths.row(1).data(),
                                               total.data(), size, ex.stream()));
  CHECK(ours.first.size() == to_vector(ex, total)[0]);
  CHECK((to_vector(ex, values.row(0)) == to_vector(ex, values.row(1))));
  CHECK((to_vector(ex, lengths.row(0)) == to_vector(ex, lengths.row(1))));
}

TEST_CASE_FIXTURE(beside_cub, "histogram agrees with CUB's <gpu>") {
  auto ours = fw::make_array<int>(ex, 100);
  auto theirs = fw::make_array<int>(ex, 100);
  fw::histogram(ex, bytes, ours);
  fw::check(cub::DeviceHistogram::HistogramEven(scratch.data(), scratch_bytes, bytes.data(),
                                                theirs.data(), 101, 0, 100, size, ex.stream()));
  CHECK((to_vector(ex, ours) == to_vector(ex, theirs)));
}

}  // namespace scan_cub_suite
