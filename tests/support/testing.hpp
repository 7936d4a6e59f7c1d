// What every suite uses: doctest, a test case over both executors, and checks of refusals.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <furrow/core.hpp>
#include <string>
#include <type_traits>

#include "support/types.hpp"

TYPE_TO_STRING_AS("cpu", fw::cpu);
TYPE_TO_STRING_AS("gpu", fw::gpu);

/// A test case that runs once with each executor as `Ex`, unless the build leaves one out.
#ifdef WITHOUT_KERNELS
#define TEST_ON_BOTH(name) TEST_CASE_TEMPLATE(name " ", Ex, fw::cpu)
#elif defined(WITHOUT_CPU_CASES)
#define TEST_ON_BOTH(name) TEST_CASE_TEMPLATE(name " ", Ex, fw::gpu)
#else
#define TEST_ON_BOTH(name) TEST_CASE_TEMPLATE(name " ", Ex, fw::cpu, fw::gpu)
#endif

/// Checks that an expression throws fw::invalid_argument with `text` in its message.
#define CHECK_REFUSED(text, ...) \
  CHECK_THROWS_WITH_AS((void)(__VA_ARGS__), doctest::Contains(text), fw::invalid_argument)

template <class Ex>
inline constexpr bool on_gpu = std::is_same_v<Ex, fw::gpu>;

/// An element of any size and alignment.
template <int Size, int Align = 1>
struct alignas(Align) blob {
  u8 bytes[Size];
};

/// An element that can be neither default-constructed nor assigned.
struct awkward {
  FURROW_HOST_DEVICE explicit awkward(int value) : id(value) {}
  int const id;
};

template <class T>
inline constexpr index_t bytes_of = sizeof(T);

/// A number from the environment.
inline u64 setting_or(char const* variable, u64 fallback) {
  char const* const text = std::getenv(variable);
  return text == nullptr ? fallback : std::stoull(text);
}

/// For the tests that run calls side by side.
inline u64 host_threads() { return setting_or("FURROW_THREADS", 8); }

constexpr std::size_t as_size(index_t i) { return static_cast<std::size_t>(i); }

template <class T>
FURROW_HOST_DEVICE u8 first_byte(T const& value) {
  return *reinterpret_cast<u8 const*>(&value);
}
