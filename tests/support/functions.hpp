// Function objects that several suites use.
#pragma once

#include "support/testing.hpp"

struct add {
  template <class T>
  FURROW_HOST_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

/// x -> scale * x + shift. Composing them does not commute.
template <class Word>
struct affine {
  Word scale;
  Word shift;
};

struct compose {
  template <class Word>
  FURROW_HOST_DEVICE affine<Word> operator()(affine<Word> a, affine<Word> b) const {
    return {static_cast<Word>(a.scale * b.scale), static_cast<Word>(a.shift * b.scale + b.shift)};
  }
};

/// Adds any two elements byte by byte.
struct add_bytes {
  template <class T>
  FURROW_HOST_DEVICE T operator()(T const& a, T const& b) const {
    auto sum = __builtin_bit_cast(blob<sizeof(T)>, a);
    auto const other = __builtin_bit_cast(blob<sizeof(T)>, b);
    for (int i = 0; i < bytes_of<T>; ++i)
      sum.bytes[i] = static_cast<u8>(sum.bytes[i] + other.bytes[i]);
    return __builtin_bit_cast(T, sum);
  }
};

/// Keeps `in_256` of every 256 random items.
struct keeps {
  int in_256;

  template <class T>
  FURROW_HOST_DEVICE bool operator()(T const& item) const {
    return first_byte(item) < in_256;
  }
};
