// Compiled by the plain C++ compiler, as every .hpp must allow.
#include <cmath>
#include <furrow/core.hpp>
#include <limits>
#include <type_traits>

#include "support/testing.hpp"

static_assert(std::is_same_v<index_t, std::int64_t>);
static_assert(!std::is_convertible_v<int, fw::pitch_bytes>);
static_assert(!std::is_convertible_v<fw::pitch_bytes, index_t>);
static_assert(!std::is_constructible_v<fw::shape2, int> &&
              !std::is_constructible_v<fw::index2, int>);
static_assert(!std::is_constructible_v<fw::rect, int, int, int>);
static_assert(std::is_trivially_copyable_v<fw::index2>);
static_assert(std::is_base_of_v<std::runtime_error, fw::error>);
static_assert(std::is_base_of_v<fw::error, fw::invalid_argument> &&
              std::is_base_of_v<fw::error, fw::cuda_error> &&
              std::is_base_of_v<fw::error, fw::out_of_memory> &&
              std::is_base_of_v<fw::error, fw::output_too_small>);

TEST_CASE("index types take any integer types, rows first") {
  fw::rect const part{u8{1}, short{2}, std::size_t{1} << 40U, 4U};
  CHECK(part.row == 1);
  CHECK(part.col == 2);
  CHECK(part.rows == index_t{1} << 40);
  CHECK(part.cols == 4);
  auto const [rows, cols] = fw::shape2{3, 5LL};
  CHECK(rows == 3);
  CHECK(cols == 5);
  CHECK(fw::index2{1, 2} != fw::index2{2, 1});
}

TEST_CASE("check names the file, the line and the status") {
  CHECK_NOTHROW(fw::check(cudaSuccess));
  std::string const place = "core.cpp:" + std::to_string(__LINE__ + 2);
  try {
    fw::check(cudaErrorInvalidValue);
    FAIL("nothing was thrown");
  } catch (fw::cuda_error const& error) {
    CHECK(error.code() == cudaErrorInvalidValue);
    CHECK(error.what() == doctest::Contains(place.c_str()));
    CHECK(error.what() == doctest::Contains("cudaErrorInvalidValue"));
  }
  CHECK_THROWS_AS(fw::check(cudaErrorMemoryAllocation), fw::out_of_memory);
}

TEST_CASE("a gpu executor can be made exactly where there is a GPU") {
  if (fw::gpu::available()) {
    CHECK_NOTHROW(fw::gpu{}.wait());
  } else {
    CHECK_THROWS_AS(fw::gpu{}, fw::cuda_error);
  }
}
