// The functions that the workloads apply. All but `costly` leave memory as the limit.
#pragma once

#include <type_traits>

#include "support/elements.cuh"
#include "support/plane.cuh"

namespace bench {

template <class T>
struct constant {
  T value;
  __device__ T operator()() const { return value; }
};

template <class T>
struct ramp {
  __device__ T operator()(index_t i) const { return from_bits<T>(static_cast<u32>(i)); }
};

struct affine {
  template <class T>
  __device__ T operator()(T v) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<T>(3 * v + 1);
    } else if constexpr (sizeof(T) == 3 * sizeof(v.x)) {
      return {(*this)(v.x), (*this)(v.y), (*this)(v.z)};
    } else {
      return {(*this)(v.x), (*this)(v.y), (*this)(v.z), (*this)(v.w)};
    }
  }
};

struct sum {
  template <class T>
  __device__ T operator()(T a, T b) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<T>(a + b);
    } else if constexpr (sizeof(T) == 3 * sizeof(a.x)) {
      return {(*this)(a.x, b.x), (*this)(a.y, b.y), (*this)(a.z, b.z)};
    } else {
      return {(*this)(a.x, b.x), (*this)(a.y, b.y), (*this)(a.z, b.z), (*this)(a.w, b.w)};
    }
  }
};

/// A chain of some 300 dependent instructions.
struct costly {
  template <class T>
  __device__ T operator()(T v) const {
    auto bits = static_cast<u32>(static_cast<int>(v));
    for (int round = 0; round < 100; ++round) bits = (bits ^ bits >> 7U) * 0x9E3779B1U;
    return from_bits<T>(bits >> 24U);
  }
};

struct to_unit_range {
  __device__ f32 operator()(u8 v) const { return static_cast<f32>(v) * (1.0F / 255); }
};

}  // namespace bench
