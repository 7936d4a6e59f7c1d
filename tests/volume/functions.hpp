// Functions of voxels in which every argument and its place matter. Each takes furrow's windows on
// either executor, and a plain_window3 for the reference.
#pragma once

#include <type_traits>

#include "support/testing.hpp"

template <class T>
FURROW_HOST_DEVICE u32 digest(T const& voxel) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<u32>(voxel ^ voxel >> 4 * sizeof(T));
  } else {
    return voxel.bytes[0] + 257U * voxel.bytes[sizeof(T) - 1];
  }
}

template <class T>
FURROW_HOST_DEVICE T voxel_of(u32 hash) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(hash * u64{0x100000001});
  } else {
    T made{};
    for (u8& byte : made.bytes) byte = static_cast<u8>(hash += 91);
    return made;
  }
}

template <class T>
struct of_position {
  FURROW_HOST_DEVICE T operator()(index_t layer, index_t row, index_t col) const {
    return voxel_of<T>(static_cast<u32>(layer * 100'003 + row * 1009 + col * 17));
  }
};

struct blend {
  template <class T>
  FURROW_HOST_DEVICE T operator()(T const& a, T const& b) const {
    return voxel_of<T>(3 * digest(a) + digest(b) + 1);
  }
};

/// The centre of a window3, its corners, and the middles of its edges and faces.
template <int LayerR, int RowR = LayerR, int ColR = RowR>
struct hash_volume {
  FURROW_EITHER_SIDE
  template <class Window>
  FURROW_HOST_DEVICE typename Window::value_type operator()(Window const& w) const {
    u32 hash = 1;
    FURROW_UNROLL
    for (int i = 0; i < 27; ++i) {
      hash = 3 * hash + digest(w((i / 9 - 1) * LayerR, (i / 3 % 3 - 1) * RowR, (i % 3 - 1) * ColR));
    }
    return voxel_of<typename Window::value_type>(hash);
  }
};

/// The centre of a window, its corners and the middles of its sides.
template <int RowR, int ColR = RowR>
struct hash_layer {
  FURROW_EITHER_SIDE
  template <class Window>
  FURROW_HOST_DEVICE typename Window::value_type operator()(Window const& w) const {
    u32 hash = 1;
    FURROW_UNROLL
    for (int i = 0; i < 9; ++i) hash = 3 * hash + digest(w((i / 3 - 1) * RowR, (i % 3 - 1) * ColR));
    return voxel_of<typename Window::value_type>(hash);
  }
};

struct digest_of {
  template <class T>
  FURROW_HOST_DEVICE u32 operator()(T const& voxel) const {
    return digest(voxel);
  }
};
