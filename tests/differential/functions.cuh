// Functions for any element type, in which every byte and the order of the arguments matter.
#pragma once

#include <cstring>
#include <furrow/core/window.hpp>

#include "support/testing.hpp"

template <class T>
__host__ __device__ T from_number(index_t number) {
  blob<sizeof(T)> made{};
  for (int i = 0; i < bytes_of<T>; ++i) made.bytes[i] = static_cast<u8>(number * (2 * i + 1) / 3);
  return __builtin_bit_cast(T, made);
}

template <class T>
struct from_place {
  __host__ __device__ T operator()(index_t row, index_t col) const {
    return from_number<T>(row * 1009 + col * 17);
  }
};

// The same from narrow parameters, as a pair that refers to them.
template <class T, class Index>
struct from_narrow_place {
  struct result {
    Index const& row;
    Index const& col;
    __host__ __device__ operator T() const { return from_place<T>{}(row, col); }
  };

  __host__ __device__ result operator()(Index const& row, Index const& col) const {
    return {row, col};
  }
};

struct swap_references {
  template <class T>
  struct result {
    T const& first;
    T const& second;
  };

  template <class T>
  __host__ __device__ result<T> operator()(T const& a, T const& b) const {
    return {b, a};
  }
};

struct mix {
  template <class T>
  __host__ __device__ T operator()(T const& a, T const& b) const {
    static_assert(sizeof(blob<sizeof(T)>) == sizeof(T));
    auto mixed = __builtin_bit_cast(blob<sizeof(T)>, a);
    auto const other = __builtin_bit_cast(blob<sizeof(T)>, b);
    for (int i = 0; i < bytes_of<T>; ++i) {
      mixed.bytes[i] = static_cast<u8>(3 * mixed.bytes[i] + other.bytes[i] + 1);
    }
    return __builtin_bit_cast(T, mixed);
  }
};

struct stir {
  template <class T>
  __host__ __device__ T operator()(T const& item) const {
    return mix{}(item, from_number<T>(77));
  }
};

template <int RowR, int ColR>
struct mix_corners {
  template <class T>
  __host__ __device__ T operator()(fw::window<T, RowR, ColR> w) const {
    return mix{}(mix{}(w(-RowR, -ColR), w(RowR, ColR)),
                 mix{}(w(0, 0), mix{}(w(RowR, -ColR), w(-RowR, ColR))));
  }
};

struct mix_samples {
  template <class T>
  __host__ __device__ T operator()(fw::samples<T> s) const {
    T all = s[0];
    for (int k = 1; k < s.size(); ++k) all = mix{}(all, s[k]);
    return all;
  }
};

struct first_byte_of {
  template <class T>
  __host__ __device__ index_t operator()(T const& item) const {
    return first_byte(item);
  }
};

// From -1 to 4 for `in_256` of every 256 random items, and otherwise 0.
struct rare_count {
  int in_256;

  template <class T>
  __host__ __device__ int operator()(T const& item) const {
    return first_byte(item) < in_256 ? (first_byte(item) + 3) % 6 - 1 : 0;
  }
};

template <class T>
struct from_thirds {
  __host__ __device__ T operator()(index_t i, index_t k) const { return from_place<T>{}(i, k / 3); }
};
